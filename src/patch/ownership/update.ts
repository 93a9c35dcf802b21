import type { ManagedFieldsEntry } from "../../model/generated/types.ts";
import { StatusError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { reuseList } from "../edit.ts";
import { type ChangedFields, changesBetween, noChanges } from "./changes.ts";
import {
  asksForReset,
  capUpdaters,
  compareEntries,
  entryOf,
  fieldsOf,
  isSameOwner,
  type ManagedEntries,
  readEntries,
  withoutChanged,
} from "./entries.ts";
import { difference, union } from "./field-set.ts";
import { type Convert, changesByVersion, inVersionsOf } from "./versions.ts";
import { emptyObjectOf, type ManagedWrite, ownerOf, unownedBy } from "./write.ts";

const none: ManagedEntries = [];

/**
 * Returns the managed fields after any write but an apply: the writer takes every field that it changed. Both objects
 * must be canonical and defaulted, and `live` is undefined on create. If nothing changes, live's own array is returned.
 * The result is a promise only if some entry is of another version.
 */
export function trackUpdate(
  live: KubeObject | undefined,
  next: KubeObject,
  write: ManagedWrite,
  convert: Convert,
): ManagedEntries | undefined | Promise<ManagedEntries | undefined> {
  const entries = startingEntries(live?.metadata.managedFields ?? none, next.metadata.managedFields, write);
  // An object with no entries stays untracked until it is applied.
  if (live && entries.length === 0) return undefined;
  if (entries.some(({ apiVersion }) => apiVersion !== write.apiVersion)) {
    return trackAcrossVersions(entries, live, next, write, convert);
  }
  if (next === live) return entries;
  const result = recordUpdate(entries, live ?? emptyObjectOf(write.schema), next, write);
  return result.length > 0 ? result : undefined;
}

async function trackAcrossVersions(
  entries: ManagedEntries,
  live: KubeObject | undefined,
  next: KubeObject,
  write: ManagedWrite,
  convert: Convert,
): Promise<ManagedEntries | undefined> {
  try {
    const before = live ? await inVersionsOf(entries, live, write, convert) : new Map();
    const changes = await changesByVersion(entries, before, next, write, convert);
    const known = entries.filter(({ apiVersion }) => changes.has(apiVersion));
    const result = withChanges(known, (apiVersion) => changes.get(apiVersion) ?? noChanges, write);
    return result.length > 0 ? reuseList(entries, [...result]) : undefined;
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    return untrackedEntries(live, write);
  }
}

/** The entries after a write whose changes cannot be worked out. Upstream lets such a write through. */
export function untrackedEntries(live: KubeObject | undefined, write: ManagedWrite): ManagedEntries | undefined {
  return write.keepsEntriesOnFailure ? live?.metadata.managedFields : undefined;
}

/** A client may replace the entries, except through a subresource. If it sends none, the stored ones are kept. */
function startingEntries(
  stored: ManagedEntries,
  sent: ManagedEntries | undefined,
  { subresource }: ManagedWrite,
): ManagedEntries {
  if (!sent || sent === stored || subresource) return stored;
  return asksForReset(sent) ? none : (readEntries(sent) ?? stored);
}

export function recordUpdate(
  entries: ManagedEntries,
  before: JsonObject,
  after: JsonObject,
  write: ManagedWrite,
): ManagedEntries {
  const changes = changesBetween(before, after, write.schema, unownedBy(write));
  return withChanges(entries, () => changes, write);
}

function withChanges(
  entries: ManagedEntries,
  changesIn: (apiVersion: string | undefined) => ChangedFields,
  write: ManagedWrite,
): ManagedEntries {
  const { written, removed } = changesIn(write.apiVersion);
  const owner = ownerOf(write, "Update");
  const result: ManagedFieldsEntry[] = [];
  let own: ManagedFieldsEntry | undefined;
  for (const entry of entries) {
    if (written && isSameOwner(entry, owner)) own = entry;
    else {
      const rest = withoutChanged(entry, changesIn(entry.apiVersion));
      if (rest) result.push(rest);
    }
  }
  if (written) {
    const fields = union(difference(fieldsOf(own), removed), written) ?? written;
    result.push(own?.fieldsV1 === fields && own.time === write.time ? own : entryOf(owner, write.time, fields));
  }
  return reuseList(entries, capUpdaters(result).sort(compareEntries));
}
