// An entry names its fields as its own API version spells them, so an object is compared in each version that has one.
import { messageOf } from "../../model/meta/errors.ts";
import type { StructSchema } from "../../model/schema/schema.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { unclassified } from "../errors.ts";
import { type ChangedFields, changesBetween } from "./changes.ts";
import { describeMismatches } from "./configuration.ts";
import type { ManagedEntries } from "./entries.ts";
import { emptyObjectOf, type ManagedWrite, unownedBy } from "./write.ts";

/** An object as one API version shows it. */
export interface Versioned {
  readonly object: JsonObject;
  readonly schema: StructSchema;
}

/** Converts an object to another version. It gives undefined for a version whose entries are to be dropped. */
export type Convert = (object: JsonObject, apiVersion: string) => Promise<Versioned | undefined>;

export type ByVersion<T> = ReadonlyMap<string | undefined, T>;

/** Conversion does not prune, so a field that the other version lacks is an error. */
export async function inVersion(object: JsonObject, apiVersion: string, convert: Convert) {
  const converted = await convert(object, apiVersion);
  if (!converted || converted.object === object) return converted;
  const report = describeMismatches(converted.object, converted.schema, { allowsDuplicates: true });
  if (report) throw unclassified(report.message);
  return converted;
}

/** A handler that says at which step a conversion failed. */
export const failedTo = (step: string) => (error: unknown) =>
  Promise.reject(unclassified(`failed to ${step}: ${messageOf(error)}`));

/** The object in the write's version, and in each known version that an entry names. */
export async function inVersionsOf(
  entries: ManagedEntries,
  object: JsonObject,
  { apiVersion: own, schema }: ManagedWrite,
  convert: Convert,
): Promise<ByVersion<Versioned>> {
  const versions = new Map([[own, { object, schema }]]);
  for (const { apiVersion = own } of entries) {
    const converted = !versions.has(apiVersion) && (await inVersion(object, apiVersion, convert));
    if (converted) versions.set(apiVersion, converted);
  }
  return versions;
}

/** What a write changes, in its own version and in those of the entries. */
export async function changesByVersion(
  entries: ManagedEntries,
  before: ByVersion<Versioned>,
  after: JsonObject,
  write: ManagedWrite,
  convert: Convert,
): Promise<ByVersion<ChangedFields>> {
  const versions = await inVersionsOf(entries, after, write, convert).catch(failedTo("convert new object"));
  const changes = new Map<string | undefined, ChangedFields>();
  for (const [apiVersion, { object, schema }] of versions) {
    const earlier = before.get(apiVersion)?.object ?? emptyObjectOf(schema);
    changes.set(apiVersion, changesBetween(earlier, object, schema, unownedBy(write)));
  }
  return changes;
}
