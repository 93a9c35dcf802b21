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

/** Conditions that are normally true, and conditions that are true only when something is in the way. */
const healthyConditions = ["Ready", "Available", "Established", "AbleToScale", "ScalingActive", "DisruptionAllowed"];
const blockingConditions = [
  "NamespaceDeletionContentFailure",
  "NamespaceFinalizersRemaining",
  "NamespaceContentRemaining",
];

/** Custom resources may put anything in their status, so nothing about its form is assumed. */
function conditionProblemsOf({ conditions }: CommonStatus): string[] {
  return (isJsonArray(conditions) ? conditions : [])
    .filter(isJsonObject)
    .flatMap(({ type, status, message, reason }) => {
      const wanted = status === "True" ? blockingConditions : healthyConditions;
      if (typeof type !== "string" || !wanted.includes(type)) return [];
      const why = [message, reason].find((text) => text && typeof text === "string");
      return `${type} is ${status}${why ? `: ${why}` : ""}`;
    });
}

export function presentStateOf(object: KubeObject | undefined, reader: ClusterReader): string {
  if (!object) return "It no longer exists.";
  if (isWorkload(object)) {
    const { label, reason, remark } = statusOf(object, reader);
    return `${label}. ${reason ?? remark ?? "It waits for nothing."}`;
  }
  const { finalizers } = object.metadata;
  if (isDeleting(object) && finalizers) return `Its deletion waits for the finalizers ${finalizers.join(", ")}.`;
  const status = (object as { status?: CommonStatus | null }).status ?? {};
  const problems = conditionProblemsOf(status).join("; ");
  if (isDeleting(object)) return `It is being deleted. ${problems}`.trim();
  if (status.phase !== "Pending") return problems || "It reports nothing that it waits for.";
  const latest = reader
    .eventsAbout(object)
    .toSorted((a, b) => revisionOf(a) - revisionOf(b))
    .at(-1);
  return latest?.message ? `Pending: ${latest.message}` : "Pending.";
}
