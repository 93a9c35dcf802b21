import { events } from "../../model/generated/resources.ts";
import type { DeleteOptions } from "../../model/generated/types.ts";
import { conflict, ignoring, notFound } from "../../model/meta/errors.ts";
import { isDeleting, type KubeObject, withMetadata } from "../../model/meta/object.ts";
import { formatTime, timeOf } from "../../model/values/time.ts";
import type { Kind } from "../kind.ts";
import type { Reply } from "../request.ts";
import { Report } from "../validation/report.ts";
import { admissionOf, type Call, refuseIfInvalid, storageConflict, storedResourceOf, targetOf } from "./call.ts";
import { admit } from "./checks.ts";
import { normalize } from "./decode.ts";
import { list } from "./read.ts";
import { isReleased } from "./update.ts";

/** The finalizers through which the garbage collector learns of a policy. */
const policyFinalizers = new Map([
  ["Orphan", "orphan"],
  ["Foreground", "foregroundDeletion"],
]);
const COLLECTION_BATCH_SIZE = 256;
/** The longest grace period is a century, since more would overflow a timestamp. */
const GRACE_SECONDS_MAX = 3_153_600_000;

const UNSAFE_OPTION = "ignoreStoreReadErrorWithClusterBreakingPotential";
const optionsKind = { group: "meta.k8s.io", kind: "DeleteOptions" };

export async function remove(call: Call): Promise<Reply> {
  const { kind, storage, request } = call;
  const { deleteOptions: options = {} } = request;
  const resource = storedResourceOf(kind);
  const target = targetOf(call);
  validateOptions(options);
  if (isUnsafe(call)) return removeUnreadable(call);
  for (;;) {
    let stored = storage.get(resource, target);
    const live = stored && kind.storedAs ? await kind.storedAs.fromStored(stored) : stored;
    await call.admission.mutate(
      admissionOf(call, "DELETE", undefined, live, (each) => each as KubeObject),
      call,
    );
    if (!stored || !live) throw notFound(kind.resource, target.name);
    kind.checkDeletion?.(live, call);
    checkPreconditions(kind, live, options);
    await admit(call, undefined, live);

    const isPlain = isRemovedAtOnce(kind, live, options);
    const marked = isPlain ? live : normalize(kind, withDeletionTimestamp(call, live, options), live);
    const goes = isPlain || isReleased(kind, marked);
    if (request.dryRun)
      return goes ? deletedReply(kind, kind.gracePeriodSeconds ? marked : live) : pendingDeletionReply(marked, options);
    const toStored = (object: KubeObject) => kind.storedAs?.toStored(object, stored) ?? object;
    // Watchers see a pod's deletion timestamp before it is removed, even when it has no grace period.
    if (!goes || (kind.gracePeriodSeconds && !isDeleting(live))) {
      if (marked !== live) stored = await storage.put(resource, await toStored(marked), stored, request);
      if (!stored) continue;
      if (!goes)
        return pendingDeletionReply(
          withMetadata(marked, { resourceVersion: stored.metadata.resourceVersion }),
          options,
        );
    }
    const last = kind.gracePeriodSeconds ? marked : live;
    const removed = await storage.remove(resource, stored, request, [], last === live ? stored : await toStored(last));
    if (!removed && !isDeleting(live) && kind.gracePeriodSeconds && !storage.get(resource, target)) {
      // The pod's node saw the deletion timestamp, and removed the pod first.
      return deletedReply(kind, last);
    }
    if (!removed) continue;
    await kind.afterWrite?.(undefined, live, call);
    return deletedReply(kind, withMetadata(last, { resourceVersion: removed.metadata.resourceVersion }));
  }
}

export async function removeCollection(call: Call): Promise<Reply> {
  validateOptions(call.request.deleteOptions ?? {});
  if (isUnsafe(call)) {
    const report = new Report();
    report.at(UNSAFE_OPTION).invalid(true, "is not allowed with DELETECOLLECTION, try again after removing the option");
    refuseIfInvalid(report, optionsKind);
  }
  const reply = await list(call);
  const { items } = reply.body;
  for (let start = 0; start < items.length; start += COLLECTION_BATCH_SIZE) {
    const deletions = items
      .slice(start, start + COLLECTION_BATCH_SIZE)
      .map(({ metadata: { name, namespace } }) =>
        call.call({ ...call.request, verb: "delete", name, namespace }).catch(ignoring("NotFound")),
      );
    await Promise.all(deletions);
  }
  return reply;
}

const isUnsafe = ({ request, release }: Call) =>
  request.deleteOptions?.[UNSAFE_OPTION] && release.isOn("AllowUnsafeMalformedObjectDeletion");

/** Removes an object that cannot be read, such as one stored in a version that has gone, whatever its finalizers. */
async function removeUnreadable(call: Call): Promise<Reply> {
  const { kind, storage, request, authorizer } = call;
  const resource = storedResourceOf(kind);
  const target = targetOf(call);
  authorizer.require({ ...request, verb: "unsafe-delete-ignore-read-errors" });
  for (;;) {
    const stored = storage.get(resource, target);
    if (!stored) throw notFound(kind.resource, target.name);
    if (kind.storedAs?.isReadable?.(stored) ?? true)
      throw storageConflict(
        kind.resource,
        target,
        "unsafe deletion is not allowed because the object is decodable from storage",
      );
    if (request.dryRun || (await storage.remove(resource, stored, request, [], stored)))
      return deletedReply(kind, stored);
  }
}

function validateOptions({ propagationPolicy, orphanDependents }: DeleteOptions): void {
  if (propagationPolicy === undefined) return;
  const report = new Report();
  const at = report.at("propagationPolicy");
  if (orphanDependents !== undefined) at.invalid(propagationPolicy, "cannot be set together with orphanDependents");
  at.oneOf(propagationPolicy, ["Foreground", "Background", "Orphan"]);
  refuseIfInvalid(report, optionsKind);
}

function checkPreconditions({ resource }: Kind, { metadata }: KubeObject, { preconditions }: DeleteOptions): void {
  const refuse = (field: string, wanted: string, found: string, hint: string) => {
    const why = `the ${field} in the precondition (${wanted}) does not match the ${field} in record (${found})`;
    const collection = { group: resource.group, plural: resource.kind };
    return conflict(collection, metadata.name, `${why}. The object might have been ${hint}`);
  };
  const { uid = metadata.uid, resourceVersion = metadata.resourceVersion } = preconditions ?? {};
  if (uid !== metadata.uid) throw refuse("UID", uid, metadata.uid, "deleted and then recreated");
  if (resourceVersion !== metadata.resourceVersion) {
    throw refuse("ResourceVersion", resourceVersion, metadata.resourceVersion, "modified");
  }
}

/** The finalizers under the request's policy, or else the one that they already name, or else the kind's default. */
function finalizersFor(kind: Kind, live: KubeObject, options: DeleteOptions): readonly string[] {
  const { finalizers = [] } = live.metadata;
  const { orphanDependents, propagationPolicy } = options;
  const requested = orphanDependents === undefined ? propagationPolicy : orphanDependents ? "Orphan" : "Background";
  const named =
    finalizers.length > 0 ? [...policyFinalizers].find(([, each]) => finalizers.includes(each))?.[0] : undefined;
  const policy = requested ?? named ?? kind.defaultPropagation ?? "Background";
  // Nothing can depend on an event, so the collector does not watch them.
  if (policy === (named ?? "Background") || storedResourceOf(kind).id === events.id) return finalizers;
  const others = finalizers.filter((finalizer) => finalizer !== policyFinalizers.get(named ?? ""));
  return others.concat(policyFinalizers.get(policy) ?? []);
}

/** Whether the object can be removed at once, without first getting a deletion timestamp. */
function isRemovedAtOnce(kind: Kind, live: KubeObject, options: DeleteOptions): boolean {
  const hasOwnRules = kind.gracePeriodSeconds ?? kind.beginDeletion ?? kind.holdsDeletion;
  return !hasOwnRules && !isDeleting(live) && finalizersFor(kind, live, options).length === 0;
}

/** The object as it is once its deletion has begun. A second deletion can only bring the deadline forward. */
function withDeletionTimestamp(call: Call, live: KubeObject, options: DeleteOptions): KubeObject {
  const { kind, clock } = call;
  const asked = options.gracePeriodSeconds;
  const requested = asked === undefined ? undefined : asked < 0 ? 1 : Number(asked);
  const { deletionTimestamp, deletionGracePeriodSeconds, generation } = live.metadata;
  const finalizers = finalizersFor(kind, live, options);
  if (deletionTimestamp) {
    const allowed = Number(deletionGracePeriodSeconds ?? 0);
    if (allowed === 0) return withMetadata(live, { finalizers });
    if (requested === undefined || requested >= allowed) return live;
    const deadline = formatTime(timeOf(deletionTimestamp) - (allowed - requested) * 1000);
    return withMetadata(live, { deletionTimestamp: deadline, deletionGracePeriodSeconds: requested, finalizers });
  }
  const graceSeconds = Math.min(kind.gracePeriodSeconds?.(live, requested) ?? 0, GRACE_SECONDS_MAX);
  const marked = withMetadata(live, { deletionTimestamp: formatTime(clock.now() + graceSeconds * 1000), finalizers });
  if (kind.beginDeletion) return kind.beginDeletion(marked, call);
  return withMetadata(marked, { generation: generation && generation + 1, deletionGracePeriodSeconds: graceSeconds });
}

function pendingDeletionReply(object: KubeObject, { orphanDependents }: DeleteOptions): Reply {
  return { code: orphanDependents === false ? 202 : 200, body: object };
}

function deletedReply({ resource, returnsDeleted }: Kind, object: KubeObject): Reply {
  if (returnsDeleted) return { code: 200, body: object };
  const { name, uid } = object.metadata;
  const details = { name, group: resource.group || undefined, kind: resource.plural, uid };
  return { code: 200, body: { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success", details } };
}
