// The entries of `metadata.managedFields`: the owner of each, their order, and the limit on their number.
import type { ManagedFieldsEntry } from "../../model/generated/types.ts";
import { compareText, deepEqual, isEmptyObject, isJsonObject } from "../../model/values/json.ts";
import type { ChangedFields } from "./changes.ts";
import { difference, type FieldSet, readFieldSet, union } from "./field-set.ts";

export type ManagedEntries = readonly ManagedFieldsEntry[];
export type FieldOwner = Pick<ManagedFieldsEntry, "manager" | "operation" | "apiVersion" | "subresource">;

const UPDATERS_MAX = 10;
const OLDEST_UPDATERS = "ancient-changes";

export const fieldsOf = (entry: ManagedFieldsEntry | undefined) => entry?.fieldsV1 as FieldSet | undefined;

export function entryOf(owner: FieldOwner, time: string | null | undefined, fields: FieldSet): ManagedFieldsEntry {
  const entry: { -readonly [Key in keyof ManagedFieldsEntry]: ManagedFieldsEntry[Key] } = {};
  if (owner.manager) entry.manager = owner.manager;
  entry.operation = owner.operation;
  entry.apiVersion = owner.apiVersion;
  if (time) entry.time = time;
  entry.fieldsType = "FieldsV1";
  entry.fieldsV1 = fields;
  if (owner.subresource) entry.subresource = owner.subresource;
  return entry;
}

/** A manager that applies is the same owner in all API versions, so it can remove in one what it set in another. */
export function isSameOwner(a: FieldOwner, b: FieldOwner): boolean {
  return (
    (a.manager ?? "") === (b.manager ?? "") &&
    a.operation === b.operation &&
    (a.subresource ?? "") === (b.subresource ?? "") &&
    (a.operation === "Apply" || a.apiVersion === b.apiVersion)
  );
}

/** Returns a sort key for an owner. Two keys are equal exactly when `isSameOwner` holds. */
export function idOf({ manager, operation, apiVersion, subresource }: FieldOwner): string {
  return JSON.stringify({
    manager,
    operation,
    apiVersion: operation === "Apply" ? undefined : apiVersion,
    subresource,
  });
}

/** Returns an entry with these fields: the same entry if they are unchanged, and undefined if there are none. */
export function withFields(entry: ManagedFieldsEntry, fields: FieldSet | undefined): ManagedFieldsEntry | undefined {
  return fields === entry.fieldsV1 ? entry : fields && entryOf(entry, entry.time, fields);
}

/** Returns an entry without the fields that somebody else has changed. */
export function withoutChanged(entry: ManagedFieldsEntry, { written, removed }: ChangedFields) {
  return withFields(entry, difference(difference(fieldsOf(entry), removed), written));
}

export function compareEntries(a: ManagedFieldsEntry, b: ManagedFieldsEntry): number {
  return (
    compareText(a.operation ?? "", b.operation ?? "") ||
    compareText(a.time ?? "", b.time ?? "") ||
    compareText(a.manager ?? "", b.manager ?? "") ||
    compareText(a.apiVersion ?? "", b.apiVersion ?? "") ||
    compareText(a.subresource ?? "", b.subresource ?? "")
  );
}

/** Merges the oldest Update entries of each API version into one, until their number is within the limit. */
export function capUpdaters(entries: ManagedFieldsEntry[]): ManagedFieldsEntry[] {
  if (entries.length <= UPDATERS_MAX) return entries;
  const updaters = entries.filter(({ operation }) => operation === "Update").sort(compareEntries);
  const kept = new Map(entries.map((entry) => [idOf(entry), entry]));
  const oldestByVersion = new Map<string | undefined, ManagedFieldsEntry>();
  let surplus = updaters.length - UPDATERS_MAX;
  for (const entry of updaters) {
    if (surplus <= 0) break;
    const oldest = oldestByVersion.get(entry.apiVersion);
    if (!oldest) {
      oldestByVersion.set(entry.apiVersion, entry);
      continue;
    }
    const owner = { manager: OLDEST_UPDATERS, operation: "Update", apiVersion: entry.apiVersion };
    const folded = isSameOwner(entry, owner) ? oldest : (kept.get(idOf(owner)) ?? oldest);
    kept.delete(idOf(folded));
    kept.delete(idOf(entry));
    kept.set(idOf(owner), entryOf(owner, entry.time, union(fieldsOf(folded), fieldsOf(entry)) ?? {}));
    surplus--;
  }
  return [...kept.values()];
}

/**
 * Returns the entries that a client sent in canonical form. If any is malformed, it returns undefined and all are
 * ignored.
 */
export function readEntries(sent: ManagedEntries): ManagedEntries | undefined {
  const byOwner = new Map<string, ManagedFieldsEntry>();
  for (const entry of sent) {
    const { operation, apiVersion, fieldsType, fieldsV1 } = entry;
    if ((operation !== "Apply" && operation !== "Update") || !apiVersion || fieldsType !== "FieldsV1") return undefined;
    const fields = readFieldSet(fieldsV1 ?? {});
    if (!fields) return undefined;
    if (!isEmptyObject(fields)) byOwner.set(idOf(entry), entryOf(entry, entry.time, fields));
  }
  return [...byOwner.values()];
}

/** Whether a client asks for all entries to be dropped, which it does by sending `[]` or `[{}]`. */
export function asksForReset(sent: ManagedEntries): boolean {
  return sent.length === 0 || (sent.length === 1 && isJsonObject(sent[0]) && isEmptyObject(sent[0]));
}

/** Whether two lists of entries differ only in their times. A write that changes nothing else is not stored. */
export function differOnlyInTimes(a: ManagedEntries = [], b: ManagedEntries = []): boolean {
  const matches = (entry: ManagedFieldsEntry) =>
    b.some((other) => deepEqual({ ...entry, time: undefined }, { ...other, time: undefined }));
  return a === b || (a.length === b.length && a.every(matches));
}
