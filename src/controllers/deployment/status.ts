import type { Deployment, DeploymentCondition, DeploymentStatus } from "../../model/generated/types.ts";
import { findCondition, withoutCondition } from "../../model/meta/conditions.ts";
import { formatTime, timeOf } from "../../model/values/time.ts";
import { sumOf } from "../shared/lists.ts";
import { limitsOf } from "./sizes.ts";
import { sizeOf, type Versions } from "./versions.ts";

/** Upstream's way to say "no deadline". */
const NO_DEADLINE = 2 ** 31 - 1;

type ConditionState = Pick<DeploymentCondition, "status" | "reason" | "message">;

const hasDeadline = ({ spec }: Deployment) => (spec.progressDeadlineSeconds ?? NO_DEADLINE) !== NO_DEADLINE;
const progressOf = ({ conditions }: DeploymentStatus) => findCondition(conditions, "Progressing");

/** A Deployment's conditions are in the order that they last changed. */
function stamped(status: DeploymentStatus, type: string, verdict: ConditionState, nowMs: number): DeploymentStatus {
  const previous = findCondition(status.conditions, type);
  const lastUpdateTime = formatTime(nowMs);
  const lastTransitionTime = previous?.status === verdict.status ? previous.lastTransitionTime : lastUpdateTime;
  const condition = { ...verdict, type, lastUpdateTime, lastTransitionTime };
  return { ...status, conditions: [...withoutCondition(status.conditions, type), condition] };
}

/** A new message alone is no change. */
function judged(status: DeploymentStatus, type: string, verdict: ConditionState, nowMs: number): DeploymentStatus {
  const previous = findCondition(status.conditions, type);
  const isSame = previous?.status === verdict.status && previous.reason === verdict.reason;
  return isSame ? status : stamped(status, type, verdict, nowMs);
}

/** Only a Deployment with a deadline reports on its progress. */
export function withProgress(deployment: Deployment, verdict: ConditionState, nowMs: number): Deployment {
  if (!hasDeadline(deployment)) return deployment;
  return { ...deployment, status: judged(deployment.status, "Progressing", verdict, nowMs) };
}

/** Resuming restarts the deadline, so that time spent paused does not count. One already missed stays missed. */
export function withPauseNoted(deployment: Deployment, nowMs: number): Deployment {
  const reason = progressOf(deployment.status)?.reason;
  const { paused = false } = deployment.spec;
  if (reason === "ProgressDeadlineExceeded" || paused === (reason === "DeploymentPaused")) return deployment;
  const verdict = paused
    ? { status: "Unknown", reason: "DeploymentPaused", message: "Deployment is paused" }
    : { status: "Unknown", reason: "DeploymentResumed", message: "Deployment is resumed" };
  return withProgress(deployment, verdict, nowMs);
}

export function withVersionFound(deployment: Deployment, name: string, nowMs: number): Deployment {
  if (progressOf(deployment.status)) return deployment;
  const verdict = { status: "True", reason: "FoundNewReplicaSet", message: `Found new replica set "${name}"` };
  return withProgress(deployment, verdict, nowMs);
}

/** The counts and the `Available` condition. */
export function countedStatus(deployment: Deployment, { current, old }: Versions, nowMs: number): DeploymentStatus {
  const sets = current ? [...old, current] : old;
  const availableReplicas = sumOf(sets, ({ status }) => status.availableReplicas);
  const { replicas, maxUnavailable } = limitsOf(deployment.spec);
  const status = {
    observedGeneration: deployment.metadata.generation,
    replicas: sumOf(sets, ({ status }) => status.replicas),
    updatedReplicas: current?.status.replicas ?? 0,
    readyReplicas: sumOf(sets, ({ status }) => status.readyReplicas),
    availableReplicas,
    unavailableReplicas: Math.min(Math.max(sumOf(sets, sizeOf) - availableReplicas, 0), 2 ** 31 - 1),
    conditions: deployment.status.conditions,
    collisionCount: deployment.status.collisionCount,
  };
  const verdict =
    availableReplicas >= replicas - maxUnavailable
      ? { status: "True", reason: "MinimumReplicasAvailable", message: "Deployment has minimum availability." }
      : {
          status: "False",
          reason: "MinimumReplicasUnavailable",
          message: "Deployment does not have minimum availability.",
        };
  return judged(status, "Available", verdict, nowMs);
}

/** `countedStatus`, with the `Progressing` and `ReplicaFailure` conditions. */
export function rolloutStatus(deployment: Deployment, versions: Versions, nowMs: number): DeploymentStatus {
  const status = judgeProgress(deployment, countedStatus(deployment, versions, nowMs), versions, nowMs);
  const failure = [versions.current, ...versions.old]
    .map((set) => findCondition(set?.status.conditions, "ReplicaFailure"))
    .find((condition) => condition !== undefined);
  if (!failure) return { ...status, conditions: withoutCondition(status.conditions, "ReplicaFailure") };
  return judged(status, "ReplicaFailure", failure, timeOf(failure.lastTransitionTime));
}

export function isComplete({ spec: { replicas = 1 } }: Deployment, status: DeploymentStatus): boolean {
  return [status.replicas, status.updatedReplicas, status.availableReplicas].every((count = 0) => count === replicas);
}

function judgeProgress(deployment: Deployment, status: DeploymentStatus, { current }: Versions, nowMs: number) {
  if (!hasDeadline(deployment)) return { ...status, conditions: withoutCondition(status.conditions, "Progressing") };
  const { reason } = progressOf(status) ?? {};
  // Once a rollout has ended, scaling and lost pods do not reopen it.
  if (reason === "NewReplicaSetAvailable" && status.replicas === status.updatedReplicas) return status;
  const { kind, metadata } = current ?? deployment;
  const verdict = (holds: string, why: string, news: string) => ({
    status: holds,
    reason: why,
    message: `${kind} "${metadata.name}" ${news}.`,
  });
  if (isComplete(deployment, status)) {
    return judged(
      status,
      "Progressing",
      verdict("True", "NewReplicaSetAvailable", "has successfully progressed"),
      nowMs,
    );
  }
  if (hasAdvanced(deployment.status, status)) {
    return stamped(status, "Progressing", verdict("True", "ReplicaSetUpdated", "is progressing"), nowMs);
  }
  if (nowMs <= progressDeadlineMs(deployment, status)) return status;
  return judged(
    status,
    "Progressing",
    verdict("False", "ProgressDeadlineExceeded", "has timed out progressing"),
    nowMs,
  );
}

function hasAdvanced(before: DeploymentStatus, after: DeploymentStatus): boolean {
  const outdated = ({ replicas = 0, updatedReplicas = 0 }: DeploymentStatus) => replicas - updatedReplicas;
  const counts = ["updatedReplicas", "readyReplicas", "availableReplicas"] as const;
  return outdated(after) < outdated(before) || counts.some((count) => (after[count] ?? 0) > (before[count] ?? 0));
}

/** Infinity unless a rollout is under way. */
export function progressDeadlineMs({ spec }: Deployment, status: DeploymentStatus): number {
  const progress = progressOf(status);
  if (!progress || progress.reason === "NewReplicaSetAvailable" || progress.reason === "ProgressDeadlineExceeded") {
    return Number.POSITIVE_INFINITY;
  }
  return timeOf(progress.lastUpdateTime) + (spec.progressDeadlineSeconds ?? NO_DEADLINE) * 1000;
}
