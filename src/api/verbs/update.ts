import { conflict, ignoring, notFound, StatusError } from "../../model/meta/errors.ts";
import type { Guard } from "../../model/meta/guard.ts";
import { isDeleting, type KubeObject, revisionOf, withMetadata } from "../../model/meta/object.ts";
import { deepEqual, type Json } from "../../model/values/json.ts";
import { differOnlyInTimes } from "../../patch/ownership/index.ts";
import { mayBeTooLarge } from "../../store/upstream-size.ts";
import type { Awaitable, Kind, PartSubresource } from "../kind.ts";
import type { Reply } from "../request.ts";
import { Report } from "../validation/report.ts";
import {
  admissionOf,
  asReadBack,
  type Call,
  refuseIfInvalid,
  storageConflict,
  storedResourceOf,
  targetOf,
} from "./call.ts";
import { admit, validate } from "./checks.ts";
import { insert } from "./create.ts";
import { decode, normalize, renormalize } from "./decode.ts";
import { withOwnership } from "./ownership.ts";
import { fitSizeLimit } from "./size-limit.ts";

/** What a request wants an object to become. It is asked again whenever another write comes first. */
export interface UpdateProposal {
  /** The object as the request would have it: canonical, defaulted, and with its field ownership. */
  propose(live: KubeObject | undefined): Awaitable<KubeObject>;
  readonly mayCreate: boolean;
  /** May refuse the request in another way than as not found. */
  checkAbsent?(): void;
  /** Admission has already run, as for `scale`, where it sees the Scale and not the object. */
  readonly isAdmitted?: boolean;
}

export function update(call: Call): Promise<Reply> {
  const { kind, request } = call;
  return modify(call, {
    mayCreate: kind.createsOnUpdate ?? false,
    checkAbsent() {
      if (call.release.minor < 34) checkUid(call, decode(kind, request.body, undefined, call));
    },
    propose(live) {
      const next = decode(kind, request.body, live, call);
      checkUid(call, next, live);
      return withOwnership(next, live, call);
    },
  });
}

export function checkUid({ kind }: Call, { metadata: { uid, namespace, name } }: KubeObject, live?: KubeObject): void {
  const found = live?.metadata.uid ?? "";
  if (!uid || uid === found) return;
  const why = `Precondition failed: UID in precondition: ${uid}, UID in object meta: ${found}`;
  throw storageConflict(kind.resource, { namespace, name }, why);
}

/** Read, change, compare and swap, until the swap succeeds or the request is refused. */
export async function modify(call: Call, intent: UpdateProposal): Promise<Reply> {
  const { kind, storage, request } = call;
  const target = targetOf(call);
  for (;;) {
    const stored = storage.get(storedResourceOf(kind), target);
    const live = stored && kind.storedAs ? await kind.storedAs.fromStored(stored) : stored;
    if (stored && live) {
      const result = await tryModify(call, intent, live, stored);
      if (result) return { code: 200, body: result };
    } else {
      if (!intent.mayCreate || request.subresource) {
        intent.checkAbsent?.();
        throw notFound(kind.resource, target.name);
      }
      const created = await tryCreate(call, await intent.propose(undefined));
      if (created) return { code: 201, body: created };
    }
  }
}

async function tryCreate(call: Call, proposed: KubeObject): Promise<KubeObject | undefined> {
  const { uid, name } = proposed.metadata;
  if (uid) {
    const why = `uid mismatch: the provided object specified uid ${uid}, and no existing object was found`;
    throw conflict(call.kind.resource, name, why);
  }
  call.authorizer.require({ ...call.request, verb: "create" });
  const fresh = call.request.dryRun ? proposed : withMetadata(proposed, { resourceVersion: undefined });
  return insert(call, fresh).catch(ignoring("AlreadyExists"));
}

async function tryModify(call: Call, intent: UpdateProposal, live: KubeObject, stored: KubeObject) {
  const { kind, request } = call;
  const subresource = kind.subresources?.[request.subresource ?? ""];
  const part = subresource?.type === "part" ? subresource : undefined;

  let proposed = await intent.propose(live);
  if (!intent.isAdmitted) {
    const admission = admissionOf(call, "UPDATE", proposed, live, (changed) => normalize(kind, changed, live));
    proposed = (await call.admission.mutate(admission, call)) ?? proposed;
  }
  checkVersion(kind, proposed, live);
  const prepared = prepare(call, proposed, live, part);
  const reservation = kind.reserve && !part ? await kind.reserve(prepared, live, call) : undefined;
  let result: KubeObject | undefined;
  try {
    const next = reservation ? normalize(kind, reservation.object, live) : prepared;
    validate(call, next, live, part);
    if (!intent.isAdmitted) await admit(call, next, live);
    const isUnchanged = changesNothing(next, live);
    if (request.dryRun) return isUnchanged ? live : asReadBack(kind, next, stored);
    if (isUnchanged && !kind.storedAs && !isReleased(kind, next)) return live;
    const guards = reservation ? [...call.guards, ...reservation.guards] : call.guards;
    result = await commit(call, isUnchanged ? live : next, live, stored, guards);
    return result;
  } finally {
    if (reservation && !result) await reservation.undo();
  }
}

function checkVersion({ resource, requiresResourceVersion }: Kind, proposed: KubeObject, live: KubeObject): void {
  const { resourceVersion = "0", name } = proposed.metadata;
  if (resourceVersion === live.metadata.resourceVersion) return;
  if (!/^\d+$/.test(resourceVersion)) {
    throw new StatusError(500, "", `strconv.ParseUint: parsing ${JSON.stringify(resourceVersion)}: invalid syntax`);
  }
  if (revisionOf(proposed) !== 0) throw conflict(resource, name);
  if (!requiresResourceVersion) return;
  const report = new Report();
  report.at("metadata.resourceVersion").invalid(0, "must be specified for an update");
  refuseIfInvalid(report, { group: resource.group, kind: resource.plural }, name);
}

function withServerMetadata(proposed: KubeObject, live: KubeObject): KubeObject {
  if (proposed.metadata === live.metadata) return proposed;
  const { uid, resourceVersion, generation, creationTimestamp, deletionTimestamp } = live.metadata;
  return withMetadata(proposed, {
    selfLink: undefined,
    uid: proposed.metadata.uid ?? uid,
    resourceVersion,
    generation,
    creationTimestamp,
    deletionTimestamp: deletionTimestamp ?? proposed.metadata.deletionTimestamp,
    deletionGracePeriodSeconds:
      proposed.metadata.deletionGracePeriodSeconds ?? live.metadata.deletionGracePeriodSeconds,
  });
}

function withStatusOf(next: KubeObject & { status?: Json }, { status }: KubeObject & { status?: Json }): KubeObject {
  const kept = { ...next, status };
  return next.status === status ? next : kept;
}

function prepare(call: Call, proposed: KubeObject, live: KubeObject, part?: PartSubresource<KubeObject>): KubeObject {
  const { kind } = call;
  let next = withServerMetadata(proposed, live);
  if (part) {
    next = part.prepare(next, live, call);
  } else {
    if (kind.subresources?.status) next = withStatusOf(next, live);
    next = kind.prepare?.(next, live, call) ?? next;
  }
  next = renormalize(kind, next, live, proposed);
  if (call.request.subresource === "status" || next === live || !kind.isNewGeneration?.(next, live)) return next;
  return withMetadata(next, { generation: (live.metadata.generation ?? 0) + 1 });
}

/** A write that would only move the times in managedFields is no write. */
function changesNothing(next: KubeObject, live: KubeObject): boolean {
  if (next === live) return true;
  const ours: Record<string, unknown> = next;
  const theirs: Record<string, unknown> = live;
  for (const key in ours) if (key !== "metadata" && ours[key] !== theirs[key]) return false;
  const bare = (object: KubeObject) => withMetadata(object, { managedFields: undefined });
  return (
    deepEqual(bare(next), bare(live)) && differOnlyInTimes(next.metadata.managedFields, live.metadata.managedFields)
  );
}

/** Whether a deleted object can be removed, which it is as soon as no finalizer or grace period holds it. */
export function isReleased(kind: Kind, object: KubeObject): boolean {
  const { finalizers, deletionGracePeriodSeconds } = object.metadata;
  return isDeleting(object) && !finalizers && !deletionGracePeriodSeconds && !kind.holdsDeletion?.(object);
}

async function commit(call: Call, next: KubeObject, live: KubeObject, stored: KubeObject, guards: readonly Guard[]) {
  const { kind, storage, request } = call;
  const resource = storedResourceOf(kind);
  if (isReleased(kind, next)) {
    if (!(await storage.remove(resource, stored, request))) return undefined;
    await kind.afterWrite?.(undefined, live, call);
    return next;
  }
  const converted = kind.storedAs ? await kind.storedAs.toStored(next, stored) : next;
  // Writing an object back as it was read stores whatever the read had defaulted, pruned or converted.
  if (next === live && deepEqual(converted, stored)) return live;
  const fitting = mayBeTooLarge(converted) ? await fitSizeLimit(call, converted, stored) : converted;
  const written = await storage.put(resource, fitting, stored, request, guards);
  if (!written) return undefined;
  const result = kind.storedAs ? await kind.storedAs.fromStored(written) : written;
  if (kind.afterWrite) await kind.afterWrite(result, live, call);
  return result;
}
