// Plans a DaemonSet's writes, so that each eligible node has one up-to-date pod and other nodes have none.

import type { DaemonSet, Pod } from "../../model/generated/types.ts";
import { backoffMs } from "../../model/interfaces/clock.ts";
import { keyOf } from "../../model/meta/object.ts";
import { own } from "../../model/values/json.ts";
import { timeOf } from "../../model/values/time.ts";
import { type EventDraft, normal, warning } from "../../reconcile/event-recorder.ts";
import { counted } from "../runner/reasons.ts";
import { countOf } from "../shared/lists.ts";
import type { DaemonPod, NodeEligibility } from "./daemon-pod.ts";
import { limitsOf, nodesToSurge, podsOnIneligibleNodes, podsToReplace, type RolloutNode } from "./rollout.ts";

/**
 * This annotation counts the pods that failed in a row on the node before this one. Upstream keeps the count in memory.
 */
export const FAILURES_ANNOTATION = "daemonset.wherry/previous-failures";

const BACKOFF_FIRST_MS = 1_000;
const BACKOFF_MAX_MS = 900_000;

export interface NodePods {
  readonly nodeName: string;
  /** The node's eligibility, or `gone` if the node no longer exists. */
  readonly eligibility: NodeEligibility | "gone";
  /** The node's pods, with bound pods first and then by age. */
  readonly pods: readonly DaemonPod[];
}

export interface NodePlan {
  readonly creations: { readonly nodeName: string; readonly reason: string; readonly previousFailures?: number }[];
  readonly deletions: { readonly pod: Pod; readonly reason: string }[];
  readonly events: EventDraft[];
  wakeAtMs: number;
}

const withReason = (pods: readonly Pod[], reason: string) => pods.map((pod) => ({ pod, reason }));

export function planNodes(set: DaemonSet, allNodePods: readonly NodePods[], nowMs: number): NodePlan {
  const plan: NodePlan = { creations: [], deletions: [], events: [], wakeAtMs: Number.POSITIVE_INFINITY };
  const { updateStrategy } = set.spec;
  const { maxSurge, maxUnavailable } = limitsOf(
    updateStrategy,
    countOf(allNodePods, (nodePods) => nodePods.eligibility === "wanted"),
  );
  const inRollout = (each: DaemonPod | undefined) =>
    each && { pod: each.pod, isAvailable: each.availableAtMs <= nowMs };
  const rolloutNodes: RolloutNode[] = [];

  for (const nodePods of allNodePods) {
    const { nodeName, eligibility, pods } = nodePods;
    if (eligibility === "unwanted" || eligibility === "gone") {
      // The pod garbage collector deletes the pods that were bound to a deleted node.
      const unwanted = pods.filter(
        ({ pod, isTerminating }) => !isTerminating && (eligibility === "unwanted" || !pod.spec.nodeName),
      );
      for (const { pod } of unwanted) {
        const why =
          eligibility === "gone" ? "no longer exists" : "no longer suits the DaemonSet's selector and tolerations";
        plan.deletions.push({ pod, reason: `node ${nodeName} ${why}` });
      }
      if (pods.length > 0) rolloutNodes.push({ nodeName, isWanted: false, outdated: undefined, updated: undefined });
      continue;
    }
    const running = pods.filter(({ isTerminating, isFinished }) => !isTerminating && !isFinished);
    const candidates = maxSurge > 0 || running.length < 2 ? running : running.slice(0, 1);
    const updated = candidates.find(({ isUpdated }) => isUpdated);
    let outdated = candidates.find(({ isUpdated }) => !isUpdated);
    if (outdated && updated && (updated.availableAtMs <= nowMs || !outdated.isReady)) outdated = undefined;
    for (const each of running) {
      if (each !== updated && each !== outdated)
        plan.deletions.push({ pod: each.pod, reason: `another pod takes its place on node ${nodeName}` });
    }

    const finished = pods.filter(({ isFinished }) => isFinished);
    for (const each of finished) replaceFinished(plan, set, nodePods, each, nowMs);
    // Without a surge, a new pod waits until the node's terminating pod has gone.
    const hasNoPod = (maxSurge > 0 ? running.length + finished.length : pods.length) === 0;
    const isWanted = eligibility === "wanted";
    if (isWanted && hasNoPod) plan.creations.push({ nodeName, reason: `node ${nodeName} has no pod of the DaemonSet` });
    if (isWanted || pods.length > 0)
      rolloutNodes.push({ nodeName, isWanted, outdated: inRollout(outdated), updated: inRollout(updated) });
  }

  if (updateStrategy.type === "OnDelete" || plan.creations.length + plan.deletions.length > 0) return plan;
  if (maxSurge === 0) {
    const reason = `rolling update: the pod is outdated, and ${counted(maxUnavailable, "node")} may be unavailable`;
    return { ...plan, deletions: withReason(podsToReplace(rolloutNodes, maxUnavailable), reason) };
  }
  const creations = nodesToSurge(rolloutNodes, maxSurge).map((nodeName) => ({
    nodeName,
    reason: `rolling update: the pod on node ${nodeName} is outdated`,
  }));
  const deletions = withReason(
    podsOnIneligibleNodes(rolloutNodes),
    "rolling update: the pod is outdated, and its node takes no new one",
  );
  return { ...plan, creations, deletions };
}

/**
 * Replaces a finished pod. A node on which every pod fails is tried at once, then after 1 s, 2 s, 4 s and so on, up to
 * 15 minutes.
 */
function replaceFinished(
  plan: NodePlan,
  set: DaemonSet,
  nodePods: NodePods,
  { pod, isUpdated }: DaemonPod,
  nowMs: number,
): void {
  const { nodeName, eligibility, pods } = nodePods;
  const where = `daemon pod ${keyOf(pod.metadata)} on node ${nodeName}`;
  if (pod.status.phase === "Succeeded") {
    plan.events.push(normal(set, "SucceededDaemonPod", `Found succeeded ${where}, will try to delete it`));
    plan.deletions.push({ pod, reason: `the pod on node ${nodeName} has exited` });
    return;
  }
  const createdMs = timeOf(pod.metadata.creationTimestamp);
  const continuesFailures = isUpdated && nowMs - createdMs <= 2 * BACKOFF_MAX_MS;
  const failures = (continuesFailures && Number(own(pod.metadata.annotations, FAILURES_ANNOTATION))) || 0;
  const retryAtMs = failures > 0 ? createdMs + backoffMs(failures, BACKOFF_FIRST_MS, BACKOFF_MAX_MS) : nowMs;
  if (retryAtMs > nowMs) {
    plan.wakeAtMs = Math.min(plan.wakeAtMs, retryAtMs);
    return;
  }
  plan.events.push(warning(set, "FailedDaemonPod", `Found failed ${where}, will try to kill it`));
  const reason = `the pod on node ${nodeName} has failed`;
  plan.deletions.push({ pod, reason });
  if (eligibility === "wanted" && pods.length === 1)
    plan.creations.push({ nodeName, reason, previousFailures: failures + 1 });
}
