// Why a Deployment writes its ReplicaSets and its status, in words for `-v` and `wherry why`.
import type { Deployment, DeploymentStatus, ReplicaSet } from "../../model/generated/types.ts";
import { findCondition } from "../../model/meta/conditions.ts";
import { counted } from "../runner/reasons.ts";
import type { DeploymentRolloutLimits } from "./sizes.ts";
import type { Versions } from "./versions.ts";
import { sizeOf } from "./versions.ts";

export const TEMPLATE_CHANGED = "the pod template changed";
export const METADATA_OUTDATED =
  "the ReplicaSet must carry the Deployment's latest revision, annotations and minReadySeconds";

/** Why a step of a rollout takes `set` to `size` pods. */
export function rolloutReason(
  { spec }: Deployment,
  { replicas, maxSurge, maxUnavailable }: DeploymentRolloutLimits,
  { current, old }: Versions,
  set: ReplicaSet,
  size: number,
): string {
  const change = size - sizeOf(set);
  if (set !== current) {
    if (spec.strategy.type === "Recreate") return "recreate: every old pod must go before a new one starts";
    if (size >= (set.status.availableReplicas ?? 0))
      return `rolling update: ${counted(-change, "unavailable old pod")} can go`;
    const available = current?.status.availableReplicas ?? 0;
    const canGo = `so ${counted(-change, "old pod")} can go`;
    if (available === 0) return `rolling update: up to ${counted(maxUnavailable, "pod")} may be unavailable, ${canGo}`;
    return `rolling update: ${counted(available, "new pod")} ${available === 1 ? "is" : "are"} available, ${canGo}`;
  }

  if (change < 0 || old.every((each) => sizeOf(each) === 0)) {
    return `no old pod is wanted, and the Deployment asks for ${counted(replicas, "pod")}`;
  }
  return `rolling update: the limit of ${counted(replicas + maxSurge, "pod")} leaves room for ${change} more`;
}

export function rolloutStatusReason({ spec: { replicas = 1 } }: Deployment, status: DeploymentStatus): string {
  const isOverdue = findCondition(status.conditions, "Progressing")?.reason === "ProgressDeadlineExceeded";
  const counts = `${status.updatedReplicas ?? 0} of ${counted(replicas, "pod")} updated, ${status.availableReplicas ?? 0} available`;
  return isOverdue ? `the progress deadline has passed with ${counts}` : `Deployment has ${counts}`;
}
