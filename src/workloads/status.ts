// Is a workload done, and if not, why? Plan, the dashboard, the CLI and the library all take their answer from here.

import type { Pod } from "../model/generated/types.ts";
import { isPodActive, isPodFinished, isPodReady } from "../model/kinds/pods.ts";
import { findCondition, isConditionTrue } from "../model/meta/conditions.ts";
import { isDeleting } from "../model/meta/object.ts";
import { timeOf } from "../model/values/time.ts";
import { counted } from "../model/values/wording.ts";
import { type Blocker, findBlocker, terminationBlocker } from "./blockers.ts";
import { nodeFailureOf } from "./lost-nodes.ts";
import { podSummaryOf } from "./pod-status.ts";
import type { ClusterReader } from "./reader.ts";
import { remedyFor } from "./remedies.ts";
import { needsManualUpdate, upToDatePredicate } from "./revisions.ts";
import {
  desiredPodsOf,
  isAvailable,
  isPaused,
  minReadySecondsOf,
  podsOf,
  runsToCompletion,
  templateOf,
  type Workload,
} from "./workload.ts";

export type WorkloadState = "healthy" | "complete" | "progressing" | "paused" | "stuck" | "failed";

export interface WorkloadStatus {
  readonly state: WorkloadState;
  /** The state in a word that suits the kind, such as `Suspended` for a paused Job. */
  readonly label: string;
  /** What the workload waits for now, or why it failed, in a sentence. Absent exactly when it is healthy or complete. */
  readonly reason?: string;
  /** What is amiss with the pods of a healthy workload, in a sentence. */
  readonly remark?: string | undefined;
  /** The pod whose deletion lets a stuck rollout go on. */
  readonly podToDelete?: Pod | undefined;
}

/** How long a pod may take to start or to stop before its workload counts as stuck. */
const SLOW_POD_MS = 30_000;

function hasUnobservedSpec(workload: Workload): boolean {
  if (workload.kind === "Pod" || workload.kind === "Job" || workload.kind === "CronJob") return false;
  return (workload.status.observedGeneration ?? 0) < (workload.metadata.generation ?? 0);
}

/** A pod whose termination has stalled. Like `kubectl rollout status`, a workload does not wait for it. */
function isLeftBehind(pod: Pod, reader: ClusterReader): boolean {
  if (!isDeleting(pod)) return false;
  return (
    reader.nowMs - timeOf(pod.metadata.deletionTimestamp) > SLOW_POD_MS || nodeFailureOf(pod, reader) !== undefined
  );
}

/** Whether the workload has all that its spec asks for, so that its controller has nothing left to do. */
export function isRolledOut(workload: Workload, reader: ClusterReader): boolean {
  if (workload.kind === "CronJob") return true;
  if (workload.kind === "Job") return isPaused(workload) || isConditionTrue(workload.status.conditions, "Complete");
  if (workload.kind === "Pod" && runsToCompletion(workload)) return workload.status.phase === "Succeeded";
  if (isDeleting(workload) || hasUnobservedSpec(workload)) return false;
  if (workload.kind === "DaemonSet" && workload.status.numberMisscheduled > 0) {
    // Only the controller knows which pods are on nodes that no longer count, such as unreachable ones.
    const { desiredNumberScheduled, updatedNumberScheduled = 0, numberAvailable = 0 } = workload.status;
    return Math.min(updatedNumberScheduled, numberAvailable) >= desiredNumberScheduled;
  }
  const unfinished = podsOf(workload, reader).filter((pod) => !isPodFinished(pod) && !isLeftBehind(pod, reader));
  const isUpToDate = upToDatePredicate(workload, reader);
  return (
    unfinished.length === desiredPodsOf(workload) &&
    unfinished.every((pod) => isUpToDate(pod) && isAvailable(pod, workload, reader.nowMs))
  );
}

/** Every rollout has pods that are starting or stopping. Such a pod makes it stuck only by taking too long. */
function isStuckOn({ type, pod }: Blocker, reader: ClusterReader): boolean {
  if (!pod || type === "config" || podSummaryOf(pod, reader).state === "failing") return true;
  if (isDeleting(pod)) return isLeftBehind(pod, reader);
  return reader.nowMs - timeOf(pod.metadata.creationTimestamp) > SLOW_POD_MS;
}

function stuckStatusOf(workload: Workload, blocker: Blocker, reader: ClusterReader): WorkloadStatus {
  const remedy = remedyFor(workload, blocker, reader);
  const reason = remedy ? `${blocker.message} ${remedy.advice}` : blocker.message;
  return { state: "stuck", label: "Stuck", reason, podToDelete: remedy?.podToDelete };
}

/** A pod that is left behind holds up a workload only if its replacement is missing. */
function isReplaced({ type, pod }: Blocker, workload: Workload, reader: ClusterReader): boolean {
  if (type !== "terminating" || !pod || !isLeftBehind(pod, reader)) return false;
  return podsOf(workload, reader).filter(isPodActive).length >= desiredPodsOf(workload);
}

function exceededDeadlineOf(workload: Workload): string | undefined {
  if (workload.kind !== "Deployment" || hasUnobservedSpec(workload)) return undefined;
  const progressing = findCondition(workload.status.conditions, "Progressing");
  return progressing?.reason === "ProgressDeadlineExceeded" ? progressing.message : undefined;
}

function deletionReasonOf(workload: Workload, reader: ClusterReader): string {
  const { finalizers } = workload.metadata;
  if (workload.kind === "Pod" && nodeFailureOf(workload, reader)) return terminationBlocker(workload, reader).message;
  return finalizers?.length ? `Its deletion waits for the finalizers ${finalizers.join(", ")}.` : "It is terminating.";
}

/** The status of a workload that is not rolled out, although none of its pods is in the way. */
function unblockedStatusOf(workload: Workload, reader: ClusterReader): WorkloadStatus {
  if (runsToCompletion(workload)) return { state: "progressing", label: "Running", reason: "It has not finished yet." };
  const progressing = (reason: string): WorkloadStatus => ({ state: "progressing", label: "Progressing", reason });
  if (hasUnobservedSpec(workload)) return progressing("Its controller has not yet acted on the latest spec.");

  const pods = podsOf(workload, reader).filter(isPodActive);
  const desired = desiredPodsOf(workload);
  const isUpToDate = upToDatePredicate(workload, reader);
  const outdated = pods.filter((pod) => !isUpToDate(pod));
  if (pods.length === desired && outdated.length > 0 && needsManualUpdate(workload, outdated)) {
    const reason = `Its update strategy leaves ${counted(outdated.length, "pod")} on an older revision.`;
    return { state: "paused", label: "Waiting", reason };
  }
  const recent = pods.find((pod) => isPodReady(pod) && !isAvailable(pod, workload, reader.nowMs));
  if (recent) {
    const seconds = minReadySecondsOf(workload);
    return progressing(`Pod ${recent.metadata.name} has not yet been ready for minReadySeconds (${seconds}).`);
  }
  if (outdated.length > 0) return progressing(`It still has ${counted(outdated.length, "pod")} of an older revision.`);
  return progressing(`It has ${counted(pods.length, "pod")}, and wants ${desired}.`);
}

/** A ReplicaSet replaces no pod, so its template may name images that none of them runs. */
function imageRemarkOn(workload: Workload, reader: ClusterReader): string | undefined {
  if (workload.kind !== "ReplicaSet" && workload.kind !== "ReplicationController") return undefined;
  const images = new Map(templateOf(workload)?.spec.containers.map(({ name, image }) => [name, image]));
  const hasOtherImage = ({ spec }: Pod) =>
    spec.containers.some(({ name, image }) => images.has(name) && images.get(name) !== image);
  const { length } = podsOf(workload, reader).filter(isPodActive).filter(hasOtherImage);
  return length > 0 ? `It keeps ${counted(length, "pod")} with another image than its template has.` : undefined;
}

function remarkOn(workload: Workload, reader: ClusterReader): string | undefined {
  const blocker = findBlocker(workload, reader);
  return blocker?.pod ? blocker.message : imageRemarkOn(workload, reader);
}

export function statusOf(workload: Workload, reader: ClusterReader): WorkloadStatus {
  const { kind } = workload;
  if (isDeleting(workload)) {
    const state = kind === "Pod" && isLeftBehind(workload, reader) ? "stuck" : "progressing";
    return { state, label: "Deleting", reason: deletionReasonOf(workload, reader) };
  }
  if (kind === "Job" && isConditionTrue(workload.status.conditions, "Complete"))
    return { state: "complete", label: "Complete" };
  if (isPaused(workload)) {
    const label = kind === "Deployment" ? "Paused" : "Suspended";
    return { state: "paused", label, reason: `It is ${label.toLowerCase()}, and waits to be resumed.` };
  }
  if (kind !== "CronJob" && isRolledOut(workload, reader))
    return runsToCompletion(workload)
      ? { state: "complete", label: "Complete" }
      : { state: "healthy", label: "Healthy", remark: remarkOn(workload, reader) };

  const found = findBlocker(workload, reader);
  const blocker = found && !isReplaced(found, workload, reader) ? found : undefined;
  if (blocker?.type === "failed") return { state: "failed", label: "Failed", reason: blocker.message };
  if (blocker && isStuckOn(blocker, reader)) return stuckStatusOf(workload, blocker, reader);
  if (kind === "CronJob") return { state: "healthy", label: "Scheduled" };
  const exceededDeadline = exceededDeadlineOf(workload);
  if (exceededDeadline) return { state: "stuck", label: "Stuck", reason: exceededDeadline };
  if (!blocker) return unblockedStatusOf(workload, reader);
  const label = runsToCompletion(workload) ? "Running" : "Progressing";
  return { state: "progressing", label, reason: blocker.message };
}

/** How far the workload is, in a few words: `3/4 available`, `1/2 completed`, a CronJob's schedule or a pod's status. */
export function progressOf(workload: Workload, reader: ClusterReader): string {
  if (workload.kind === "Pod") return podSummaryOf(workload, reader).status;
  if (workload.kind === "CronJob") return workload.spec.schedule;
  if (workload.kind === "Job") return `${workload.status.succeeded ?? 0}/${workload.spec.completions ?? 1} completed`;
  const available = podsOf(workload, reader).filter((pod) => isAvailable(pod, workload, reader.nowMs));
  return `${available.length}/${desiredPodsOf(workload)} available`;
}
