import { events } from "../../model/generated/resources.ts";
import type { ListMeta } from "../../model/generated/types.ts";
import { badRequest, expired, hasReason, notFound } from "../../model/meta/errors.ts";
import { selectedValue } from "../../model/meta/field-selector.ts";
import { type KubeObject, keyOf } from "../../model/meta/object.ts";
import type { Reply } from "../request.ts";
import { type Call, storedResourceOf, targetOf } from "./call.ts";
import { decodePosition, ExpiredContinuation, encodePosition, hasExpired, type Position } from "./continuation.ts";
import { refuseFutureRevision, requestedRevision, validateListOptions } from "./list-options.ts";
import { selectionOf } from "./selection.ts";

export async function get(call: Call): Promise<Reply> {
  const { kind, storage } = call;
  const target = targetOf(call);
  refuseFutureRevision(call, requestedRevision(call));
  const stored = kind.computeAll
    ? kind.computeAll(call).find(({ metadata }) => metadata.name === target.name)
    : storage.get(storedResourceOf(kind), target);
  if (!stored) throw notFound(kind.resource, target.name);
  return { code: 200, body: kind.storedAs ? await kind.storedAs.fromStored(stored) : stored };
}

function startOf(call: Call): Position {
  const { request, storage, clock } = call;
  const revision = requestedRevision(call);
  if (request.continue && revision) throw badRequest("specifying resource version is not allowed when using continue");
  const position = request.continue ? decodePosition(request.continue) : undefined;
  refuseFutureRevision(call, position?.revision ?? revision);
  const { resourceVersionMatch: match, limit } = request;
  const isExact = revision > 0 && (match === "Exact" || (!match && Boolean(limit)));
  if (position?.revision) return position;
  const latest = request.staleRevision ?? storage.revision;
  return { revision: isExact ? revision : latest, sinceMs: clock.now(), after: position?.after ?? "" };
}

/** Every object that the request could select at a revision, in key order and as it is stored. */
async function storedAt(call: Call, revision: number): Promise<readonly KubeObject[]> {
  const { kind, storage, request } = call;
  if (kind.computeAll) return kind.computeAll(call);
  const { namespace } = request;
  const resource = storedResourceOf(kind);
  const name = selectedValue(request.fieldSelector, "metadata.name");
  const isLookup = name !== undefined && revision === storage.revision && (namespace || !resource.namespaced);
  return isLookup
    ? [storage.get(resource, { namespace, name }) ?? []].flat()
    : storage.listAt(resource, namespace, revision);
}

async function inRequestedVersion({ kind: { storedAs } }: Call, stored: readonly KubeObject[]) {
  return storedAs ? Promise.all(stored.map((object) => storedAs.fromStored(object))) : stored;
}

export async function snapshotAt(call: Call, revision: number): Promise<readonly KubeObject[]> {
  return inRequestedVersion(call, await storedAt(call, revision));
}

function firstIndexAfter(objects: readonly KubeObject[], key: string): number {
  let low = 0;
  let high = objects.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (keyOf((objects[middle] as KubeObject).metadata) <= key) low = middle + 1;
    else high = middle;
  }
  return low;
}

export async function list(call: Call) {
  const { kind, request } = call;
  // Events are written when there is time, but `kubectl describe` must show those of what it has just seen happen.
  if (storedResourceOf(kind).id === events.id && !request.continue) await call.clock.catchUpOnIdleWork?.();
  validateListOptions(call);
  const selects = selectionOf(kind, request);
  const start = startOf(call);
  const { revision, after } = start;
  if (hasExpired(start, call.clock.now())) throw new ExpiredContinuation(start);
  const objects = await storedAt(call, revision).catch((error) => {
    if (!hasReason(error, "Expired")) throw error;
    throw request.continue
      ? new ExpiredContinuation(start)
      : expired("The resourceVersion for the provided list is too old.");
  });

  // Upstream serves "any version" from its cache in one piece, whatever the limit.
  const limit = request.limit && request.limit > 0 && request.resourceVersion !== "0" ? request.limit : objects.length;
  const items: KubeObject[] = [];
  let index = after ? firstIndexAfter(objects, after) : 0;
  // Only the page is converted, which may take a webhook. Selectors see the converted objects.
  while (index < objects.length && items.length < limit) {
    const batch = await inRequestedVersion(call, objects.slice(index, index + limit - items.length));
    index += batch.length;
    for (const object of batch) if (!selects || selects(object)) items.push(object);
  }
  const last = index < objects.length ? items.at(-1) : undefined;
  const metadata: ListMeta = {
    resourceVersion: kind.computeAll ? undefined : String(revision),
    continue: last && encodePosition({ ...start, after: keyOf(last.metadata) }),
    remainingItemCount: last && !selects ? objects.length - index : undefined,
  };
  const { apiVersion, listKind = `${kind.resource.kind}List` } = kind.resource;
  const hold = (giveUp: () => void) =>
    call.storage.holdList(storedResourceOf(kind), request.namespace, revision, giveUp);
  return { code: 200, body: { kind: listKind, apiVersion, metadata, items }, hold };
}
