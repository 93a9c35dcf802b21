// What an object is waiting for now. It is read off the objects, so it needs no history.

import type { KubeObject } from "../model/meta/object.ts";
import { isDeleting, revisionOf } from "../model/meta/object.ts";
import type { Json } from "../model/values/json.ts";
import { isJsonArray, isJsonObject } from "../model/values/json.ts";
import type { ClusterReader } from "../workloads/reader.ts";
import { statusOf } from "../workloads/status.ts";
import { isWorkload } from "../workloads/workload.ts";

interface CommonStatus {
  readonly phase?: Json;
  readonly conditions?: Json;
}

const readinessConditions = ["Ready", "Available", "Established"];

/** Custom resources may put anything in their status, so nothing about its form is assumed. */
function unreadyConditionOf({ conditions }: CommonStatus): string | undefined {
  for (const condition of isJsonArray(conditions) ? conditions : []) {
    if (!isJsonObject(condition) || condition.status === "True") continue;
    const { type, message, reason } = condition;
    const why = [message, reason].find((text) => text && typeof text === "string");
    if (typeof type === "string" && readinessConditions.includes(type))
      return `It is not ${type}${why ? `: ${why}` : "."}`;
  }
  return undefined;
}

export function presentStateOf(object: KubeObject | undefined, reader: ClusterReader): string {
  if (!object) return "It no longer exists.";
  if (isWorkload(object)) {
    const { label, reason } = statusOf(object, reader);
    return reason ? `${label}. ${reason}` : `${label}. It waits for nothing.`;
  }
  const { finalizers } = object.metadata;
  if (isDeleting(object))
    return finalizers ? `Its deletion waits for the finalizers ${finalizers.join(", ")}.` : "It is being deleted.";
  const status = (object as { status?: CommonStatus | null }).status ?? {};
  if (status.phase !== "Pending") return unreadyConditionOf(status) ?? "It reports nothing that it waits for.";
  const latest = reader
    .eventsAbout(object)
    .toSorted((a, b) => revisionOf(a) - revisionOf(b))
    .at(-1);
  return latest?.message ? `Pending: ${latest.message}` : "Pending.";
}
