// What a plan keeps of the sandbox's stream of records.

import { events, pods } from "../../model/generated/resources.ts";
import type { Pod } from "../../model/generated/types.ts";
import type { StatusError } from "../../model/meta/errors.ts";
import { isDeleting, type KubeObject } from "../../model/meta/object.ts";
import { resourceIdOf } from "../../model/meta/resource.ts";
import type { Cause } from "../../model/telemetry/cause.ts";
import type { ClusterRecord, WriteRecord } from "../../model/telemetry/records.ts";
import type { RequestRecord } from "../../model/telemetry/request-record.ts";
import { objectIdOf } from "../object-id.ts";

/** The user behind `cluster.client`, through which a plan applies its manifests. */
const APPLYING_USER = "wherry-admin";

export interface SandboxWrite extends Pick<WriteRecord, "atMs" | "resource" | "object" | "deleted"> {
  /** Whether the plan made the write itself, and not a controller. */
  readonly isApplied: boolean;
  /** Whether the write created the object, began its deletion or changed its spec. Undefined for any other write. */
  readonly intent: "create" | "update" | "delete" | undefined;
  readonly cause: Cause | undefined;
}

/** A pod that a controller was not allowed to create. */
export interface PodRefusal {
  /** The pod as it was sent, before admission changed it. */
  readonly pod: Pod;
  readonly error: StatusError;
  readonly cause: Cause;
}

function intentOf({ object, previous, deleted }: WriteRecord): SandboxWrite["intent"] {
  if (!previous) return "create";
  if (isDeleting(previous)) return undefined;
  if (deleted || isDeleting(object)) return "delete";
  return object.metadata.generation === previous.metadata.generation ? undefined : "update";
}

export class Recording {
  readonly writes: SandboxWrite[] = [];
  /** The latest refusal for each owner of pods, by its `objectIdOf`. */
  readonly #refusals = new Map<string, PodRefusal>();

  add(record: ClusterRecord): void {
    if (record.type === "write") this.#addWrite(record);
    else if (record.stage === "ResponseComplete") this.#addResponse(record.request);
  }

  refusalFor(owner: KubeObject): PodRefusal | undefined {
    return this.#refusals.get(objectIdOf(owner, owner.metadata));
  }

  #addWrite(write: WriteRecord): void {
    const { atMs, resource, object, deleted, author } = write;
    if (resource === events.id) return;
    const isApplied = author.user.username === APPLYING_USER;
    this.writes.push({
      atMs,
      resource,
      object,
      deleted,
      isApplied,
      intent: intentOf(write),
      cause: author.record?.cause,
    });
  }

  #addResponse({ target, cause, error, requestObject }: RequestRecord): void {
    if ("path" in target || !cause?.subject) return;
    if (target.verb !== "create" || target.subresource || resourceIdOf(target) !== pods.id) return;
    const ownerId = objectIdOf(cause.subject.resource, cause.subject);
    if (error && requestObject) this.#refusals.set(ownerId, { pod: requestObject as Pod, error, cause });
  }
}
