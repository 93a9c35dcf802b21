import { events, leases, secrets } from "../model/generated/resources.ts";
import { controllerOf, isDeleting, revisionOf } from "../model/meta/object.ts";
import type { ResourceId } from "../model/meta/resource.ts";
import type { Cause } from "../model/telemetry/cause.ts";
import type { WriteRecord } from "../model/telemetry/records.ts";
import { changedFields } from "./changed-fields.ts";
import { actionOf, describeAuthor, isInternalWrite } from "./wording.ts";

export const WRITES_KEPT_MAX = 20_000;

/** What is kept of a write. It refers to no object, so its size does not depend on the object's. */
export interface PastWrite {
  readonly revision: number;
  readonly atMs: number;
  readonly requestId: string | undefined;
  readonly author: string;
  readonly action: string;
  readonly resource: ResourceId;
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string;
  readonly uid: string;
  /** The uid of the object's controller, on the write that created it. */
  readonly ownerUid: string | undefined;
  readonly isCreation: boolean;
  /** A grace period or a finalizer puts time between the request for a deletion and the removal. */
  readonly deletionStep: "request" | "removal" | undefined;
  /** The write created or deleted the object, or changed its spec: something that a controller acts on. */
  readonly changesIntent: boolean;
  readonly fields: readonly string[] | undefined;
  readonly cause: Cause | undefined;
}

/** Status, Events and Leases are most of a cluster's writes, and they report on a change but do not make one. */
function isKept(write: WriteRecord): boolean {
  const { resource, author } = write;
  return author.subresource !== "status" && resource !== events.id && resource !== leases.id && !isInternalWrite(write);
}

function deletionStepOf({ object, previous, deleted }: WriteRecord): PastWrite["deletionStep"] {
  if (previous && isDeleting(previous)) return deleted ? "removal" : undefined;
  return deleted || isDeleting(object) ? "request" : undefined;
}

/** The latest writes that this server has made, with their causes. */
export class WriteHistory {
  readonly #sizeMax: number;
  /** A ring: once it is full, `#next` is the place of the oldest write. */
  readonly #writes: PastWrite[] = [];
  #next = 0;

  constructor(sizeMax = WRITES_KEPT_MAX) {
    this.#sizeMax = sizeMax;
  }

  add(write: WriteRecord): void {
    if (!isKept(write)) return;
    const { resource, object, previous, author } = write;
    const { namespace, name, uid, generation } = object.metadata;
    const deletionStep = deletionStepOf(write);
    const fields = previous && !deletionStep ? changedFields(previous, object, resource !== secrets.id) : undefined;
    // Such a write changed only bookkeeping, like managedFields, or status on the way to an eviction.
    if (fields?.length === 0) return;
    this.#writes[this.#next] = {
      revision: revisionOf(object),
      atMs: write.atMs,
      requestId: author.record?.id,
      author: describeAuthor(author),
      action: actionOf(write),
      resource,
      apiVersion: object.apiVersion,
      kind: object.kind,
      namespace,
      name,
      uid,
      ownerUid: previous ? undefined : controllerOf(object)?.uid,
      isCreation: !previous,
      deletionStep,
      changesIntent:
        !previous || deletionStep !== undefined || !generation || generation !== previous.metadata.generation,
      fields,
      cause: author.record?.cause,
    };
    this.#next = (this.#next + 1) % this.#sizeMax;
  }

  /** Oldest first. */
  all(): PastWrite[] {
    return this.#writes.toSorted((a, b) => a.revision - b.revision);
  }
}
