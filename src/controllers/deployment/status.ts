import type { Deployment, DeploymentCondition, DeploymentStatus, ReplicaSet } from "../../model/generated/types.ts";
import { findCondition, withoutCondition } from "../../model/meta/conditions.ts";
import { formatTime, timeOf } from "../../model/values/time.ts";
import { sumOf } from "../shared/lists.ts";
import { limitsOf } from "./sizes.ts";
import { sizeOf, type Versions } from "./versions.ts";

/** Upstream takes this value of `progressDeadlineSeconds` to mean that there is no deadline. */
const NO_DEADLINE = 2 ** 31 - 1;

type ConditionState = Pick<DeploymentCondition, "status" | "reason" | "message">;

const hasDeadline = ({ spec }: Deployment) => (spec.progressDeadlineSeconds ?? NO_DEADLINE) !== NO_DEADLINE;
const progressOf = ({ conditions }: DeploymentStatus) => findCondition(conditions, "Progressing");

/** Sets a condition and moves it to the end, since a Deployment lists its conditions in the order that they changed. */
function withUpdatedCondition(
  status: DeploymentStatus,
  type: string,
  state: ConditionState,
  nowMs: number,
): DeploymentStatus {
  const previous = findCondition(status.conditions, type);
  const lastUpdateTime = formatTime(nowMs);
  const lastTransitionTime = previous?.status === state.status ? previous.lastTransitionTime : lastUpdateTime;
  const condition = { ...state, type, lastUpdateTime, lastTransitionTime };
  return { ...status, conditions: [...withoutCondition(status.conditions, type), condition] };
}

/** Sets a condition only if its status or reason differs. A new message alone is not written. */
function withChangedCondition(
  status: DeploymentStatus,
  type: string,
  state: ConditionState,
  nowMs: number,
): DeploymentStatus {
  const previous = findCondition(status.conditions, type);
  const isSame = previous?.status === state.status && previous.reason === state.reason;
  return isSame ? status : withUpdatedCondition(status, type, state, nowMs);
}

/** Sets the `Progressing` condition, which only a Deployment with a deadline has. */
export function withProgress(deployment: Deployment, state: ConditionState, nowMs: number): Deployment {
  if (!hasDeadline(deployment)) return deployment;
  return { ...deployment, status: withChangedCondition(deployment.status, "Progressing", state, nowMs) };
}

/** Records a pause or a resumption. Resuming restarts the deadline, unless the deadline had already passed. */
export function withPausedCondition(deployment: Deployment, nowMs: number): Deployment {
  const reason = progressOf(deployment.status)?.reason;
  const { paused = false } = deployment.spec;
  if (reason === "ProgressDeadlineExceeded" || paused === (reason === "DeploymentPaused")) return deployment;
  const state = paused
    ? { status: "Unknown", reason: "DeploymentPaused", message: "Deployment is paused" }
    : { status: "Unknown", reason: "DeploymentResumed", message: "Deployment is resumed" };
  return withProgress(deployment, state, nowMs);
}

export function withVersionFound(deployment: Deployment, name: string, nowMs: number): Deployment {
  if (progressOf(deployment.status)) return deployment;
  const state = { status: "True", reason: "FoundNewReplicaSet", message: `Found new replica set "${name}"` };
  return withProgress(deployment, state, nowMs);
}

/** Undefined while some ReplicaSet that has been reconciled does not give the count. */
function terminatingPodsOf(sets: readonly ReplicaSet[]): number | undefined {
  if (sets.some(({ status }) => status.observedGeneration && status.terminatingReplicas === undefined))
    return undefined;
  return sumOf(sets, ({ status }) => status.terminatingReplicas);
}

/** A status with the pod counts and the `Available` condition. */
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
    terminatingReplicas: terminatingPodsOf(sets),
    conditions: deployment.status.conditions,
    collisionCount: deployment.status.collisionCount,
  };
  const state =
    availableReplicas >= replicas - maxUnavailable
      ? { status: "True", reason: "MinimumReplicasAvailable", message: "Deployment has minimum availability." }
      : {
          status: "False",
          reason: "MinimumReplicasUnavailable",
          message: "Deployment does not have minimum availability.",
        };
  return withChangedCondition(status, "Available", state, nowMs);
}

/** The status of `countedStatus`, plus the `Progressing` and `ReplicaFailure` conditions. */
export function rolloutStatus(deployment: Deployment, versions: Versions, nowMs: number): DeploymentStatus {
  const status = withProgressCondition(deployment, countedStatus(deployment, versions, nowMs), versions, nowMs);
  const failure = [versions.current, ...versions.old]
    .map((set) => findCondition(set?.status.conditions, "ReplicaFailure"))
    .find((condition) => condition !== undefined);
  if (!failure) return { ...status, conditions: withoutCondition(status.conditions, "ReplicaFailure") };
  return withChangedCondition(status, "ReplicaFailure", failure, timeOf(failure.lastTransitionTime));
}

export function isComplete({ spec: { replicas = 1 } }: Deployment, status: DeploymentStatus): boolean {
  return [status.replicas, status.updatedReplicas, status.availableReplicas].every((count = 0) => count === replicas);
}

function withProgressCondition(deployment: Deployment, status: DeploymentStatus, { current }: Versions, nowMs: number) {
  if (!hasDeadline(deployment)) return { ...status, conditions: withoutCondition(status.conditions, "Progressing") };
  const { reason } = progressOf(status) ?? {};
  // Once a rollout is complete, neither scaling nor a lost pod makes it progress again.
  if (reason === "NewReplicaSetAvailable" && status.replicas === status.updatedReplicas) return status;
  const { kind, metadata } = current ?? deployment;
  const state = (holds: string, why: string, text: string) => ({
    status: holds,
    reason: why,
    message: `${kind} "${metadata.name}" ${text}.`,
  });
  if (isComplete(deployment, status)) {
    return withChangedCondition(
      status,
      "Progressing",
      state("True", "NewReplicaSetAvailable", "has successfully progressed"),
      nowMs,
    );
  }
  if (hasAdvanced(deployment.status, status)) {
    return withUpdatedCondition(status, "Progressing", state("True", "ReplicaSetUpdated", "is progressing"), nowMs);
  }
  if (nowMs <= progressDeadlineMs(deployment, status)) return status;
  return withChangedCondition(
    status,
    "Progressing",
    state("False", "ProgressDeadlineExceeded", "has timed out progressing"),
    nowMs,
  );
}

function hasAdvanced(before: DeploymentStatus, after: DeploymentStatus): boolean {
  const outdated = ({ replicas = 0, updatedReplicas = 0 }: DeploymentStatus) => replicas - updatedReplicas;
  const counts = ["updatedReplicas", "readyReplicas", "availableReplicas"] as const;
  return outdated(after) < outdated(before) || counts.some((count) => (after[count] ?? 0) > (before[count] ?? 0));
}

/** When the rollout times out, or infinity if no rollout is under way. */
export function progressDeadlineMs({ spec }: Deployment, status: DeploymentStatus): number {
  const progress = progressOf(status);
  if (!progress || progress.reason === "NewReplicaSetAvailable" || progress.reason === "ProgressDeadlineExceeded") {
    return Number.POSITIVE_INFINITY;
  }
  return timeOf(progress.lastUpdateTime) + (spec.progressDeadlineSeconds ?? NO_DEADLINE) * 1000;
}
