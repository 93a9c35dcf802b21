// Deletes many objects under one key, such as the contents of a namespace.

import type { DeleteOptions } from "../../model/generated/types.ts";
import type { StatusError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { isDeleting } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Action } from "../runner/actions.ts";
import { isolated, remove } from "../runner/actions.ts";
import type { Observation } from "../runner/controller.ts";

const DELETIONS_PER_PASS_MAX = 1_000;

export interface ObjectsOfResource {
  readonly resource: Resource;
  readonly objects: readonly KubeObject[];
}

export interface BulkDeletion {
  readonly deletions: readonly Action[];
  /** The first refusal among the objects that remain. The caller shows it in a status. */
  readonly refusal: StatusError | undefined;
  /** When the first object that is backing off may be tried again. */
  readonly wakeAtMs: number;
}

/** The next batch of deletions. Objects that are backing off are left out, so that they cannot fill every batch. */
export function nextDeletions(
  contents: readonly ObjectsOfResource[],
  { nowMs, backoffOf }: Observation,
  options?: DeleteOptions,
): BulkDeletion {
  const deletions: Action[] = [];
  let refusal: StatusError | undefined;
  let wakeAtMs = Number.POSITIVE_INFINITY;
  for (const { resource, objects } of contents) {
    for (const object of objects) {
      if (isDeleting(object)) continue;
      const backoff = backoffOf(object);
      refusal ??= backoff?.refusal;
      if (backoff && backoff.retryAtMs > nowMs) wakeAtMs = Math.min(wakeAtMs, backoff.retryAtMs);
      else if (deletions.length < DELETIONS_PER_PASS_MAX) {
        deletions.push(isolated(object, [remove(resource, object, options)], () => []));
      }
    }
  }
  return { deletions, refusal, wakeAtMs };
}
