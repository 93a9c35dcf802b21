import type { Pod, PodStatus } from "../generated/types.ts";
import { withCondition } from "../meta/conditions.ts";

/** The pod's status with a `DisruptionTarget` condition, which says that the cluster is about to end the pod. */
export function disruptedStatus({ metadata, status }: Pod, reason: string, message: string, nowMs: number): PodStatus {
  const condition = {
    type: "DisruptionTarget",
    observedGeneration: metadata.generation,
    status: "True",
    reason,
    message,
  };
  return { ...status, conditions: withCondition(status.conditions, condition, nowMs) };
}
