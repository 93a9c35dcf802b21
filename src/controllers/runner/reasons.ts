// Helpers for the causes that controllers attach to their writes.

import type { KubeObject } from "../../model/meta/object.ts";
import { revisionOf } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Cause } from "../../model/telemetry/cause.ts";

/** A count with its noun, such as "1 pod" or "2 pods". */
export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function subjectOf(resource: Resource, { metadata: { namespace, name } }: KubeObject): Cause["subject"] {
  return { resource, namespace, name };
}

/** A cause for a controller whose one key covers many objects: this object's latest write is what asked for the work. */
export function causedBy(resource: Resource, object: KubeObject, reason: string): Cause {
  return { reason, subject: subjectOf(resource, object), trigger: revisionOf(object) };
}
