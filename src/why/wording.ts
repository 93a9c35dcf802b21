// How a write is put into words, for `-v` and `wherry why` alike.

import { shortUsername } from "../model/kinds/accounts.ts";
import { isDeleting } from "../model/meta/object.ts";
import type { Author, WriteRecord } from "../model/telemetry/records.ts";

/** The API server keeps some records of its own in the store, such as its claims on node ports. */
export const isInternalWrite = ({ object }: WriteRecord) => object.apiVersion.startsWith("internal.wherry/");

/** With impersonation it names both users: "alice (as bob)". */
export function describeAuthor({ user, record }: Author): string {
  const name = shortUsername(user.username);
  return record?.user && record.impersonatedUser ? `${shortUsername(record.user.username)} (as ${name})` : name;
}

/** A deletion has two steps where a grace period or a finalizer holds the object: "deleted", and then "removed". */
export function actionOf({ object, previous, deleted, author }: WriteRecord): string {
  const { subresource, record } = author;
  // An eviction deletes its pod by a nested call, which keeps the record of the request.
  const isEviction = record !== undefined && "subresource" in record.target && record.target.subresource === "eviction";
  const deletion = isEviction ? "evicted" : "deleted";
  if (!previous) return "created";
  if (deleted) return isDeleting(previous) ? "removed" : deletion;
  if (isDeleting(object) && !isDeleting(previous)) return deletion;
  if (subresource === "binding") return "scheduled";
  return subresource === "status" ? "updated the status of" : "changed";
}
