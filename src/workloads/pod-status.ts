import type { ContainerStatus, Pod } from "../model/generated/types.ts";
import { containerStatusesOf, isPodReady } from "../model/kinds/pods.ts";
import { findCondition } from "../model/meta/conditions.ts";
import { isDeleting } from "../model/meta/object.ts";
import { nodeFailureOf } from "./lost-nodes.ts";
import type { ClusterReader } from "./reader.ts";

export type PodDisplayState = "ready" | "starting" | "failing" | "terminating" | "done";

export interface PodSummary {
  readonly state: PodDisplayState;
  /** A word or two, as in kubectl's STATUS column: `Pending`, `ImagePullBackOff`. */
  readonly status: string;
}

const normalWaitingReasons = ["ContainerCreating", "PodInitializing"];

function failureReasonOf({ state: { waiting, terminated } }: ContainerStatus): string | undefined {
  if (terminated?.exitCode) return terminated.reason ?? "Error";
  return normalWaitingReasons.includes(waiting?.reason ?? "") ? undefined : waiting?.reason;
}

export function podSummaryOf(pod: Pod, reader: ClusterReader): PodSummary {
  const { phase, reason, conditions } = pod.status;
  if (isDeleting(pod)) return { state: "terminating", status: "Terminating" };
  if (phase === "Succeeded") return { state: "done", status: "Completed" };
  if (isPodReady(pod)) return { state: "ready", status: "Ready" };
  if (phase !== "Failed" && nodeFailureOf(pod, reader)) return { state: "failing", status: "Node lost" };
  const failure = containerStatusesOf(pod).map(failureReasonOf).find(Boolean);
  if (failure || phase === "Failed") return { state: "failing", status: reason ?? failure ?? "Failed" };
  if (findCondition(conditions, "PodScheduled")?.reason === "Unschedulable")
    return { state: "failing", status: "Unschedulable" };
  return { state: "starting", status: phase === "Running" ? "Not ready" : "Pending" };
}
