import type { ManagedFieldsEntry } from "../../model/generated/types.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { reuseList } from "../edit.ts";
import { changesBetween } from "./changes.ts";
import {
  asksForReset,
  capUpdaters,
  compareEntries,
  entryOf,
  fieldsOf,
  isSameOwner,
  type ManagedEntries,
  readEntries,
  withFields,
} from "./entries.ts";
import { difference, union } from "./field-set.ts";
import { emptyObjectOf, type ManagedWrite, ownerOf, unownedBy } from "./write.ts";

const none: ManagedEntries = [];

/**
 * Returns the managed fields after any write but an apply: the writer takes every field that it changed. Both objects
 * must be canonical and defaulted, and `live` is undefined on create. If nothing changes, live's own array is returned.
 */
export function trackUpdate(
  live: KubeObject | undefined,
  next: KubeObject,
  write: ManagedWrite,
): ManagedEntries | undefined {
  const entries = startingEntries(live?.metadata.managedFields ?? none, next.metadata.managedFields, write);
  // An object with no entries stays untracked until it is applied.
  if (live && entries.length === 0) return undefined;
  const result = recordUpdate(entries, live ?? emptyObjectOf(write.schema), next, write);
  return result.length > 0 ? result : undefined;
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
  const { written, removed } = changesBetween(before, after, write.schema, unownedBy(write));
  const owner = ownerOf(write, "Update");
  const result: ManagedFieldsEntry[] = [];
  let own: ManagedFieldsEntry | undefined;
  for (const entry of entries) {
    if (written && isSameOwner(entry, owner)) own = entry;
    else {
      const rest = withFields(entry, difference(difference(fieldsOf(entry), removed), written));
      if (rest) result.push(rest);
    }
  }
  if (written) {
    const fields = union(difference(fieldsOf(own), removed), written) ?? written;
    result.push(own?.fieldsV1 === fields && own.time === write.time ? own : entryOf(owner, write.time, fields));
  }
  return reuseList(entries, capUpdaters(result).sort(compareEntries));
}
