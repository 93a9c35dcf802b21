// What each node needs: one pod where it is wanted, none where it is not, and in time the latest one.

import type { DaemonSet, Pod } from "../../model/generated/types.ts";
import { backoffMs } from "../../model/interfaces/clock.ts";
import { isPodActive, isPodFinished, isPodReady, podAvailableAtMs } from "../../model/kinds/pods.ts";
import { isDeleting, keyOf } from "../../model/meta/object.ts";
import { own } from "../../model/values/json.ts";
import { timeOf } from "../../model/values/time.ts";
import { type EventDraft, normal, warning } from "../../reconcile/event-recorder.ts";
import { counted } from "../runner/reasons.ts";
import { countOf } from "../shared/lists.ts";
import { isPodUpdated, type Placement } from "./daemon-pod.ts";
import { limitsOf, nodesToSurge, podsToReplace, type Slot, strandedPods } from "./rollout.ts";

/** How many pods in a row failed on the node before this one. Upstream keeps this in memory; we keep nothing there. */
export const FAILURES_ANNOTATION = "daemonset.wherry/previous-failures";

const BACKOFF_FIRST_MS = 1_000;
const BACKOFF_MAX_MS = 900_000;

export interface Site {
  readonly nodeName: string;
  /** `gone`: the node no longer exists. */
  readonly placement: Placement | "gone";
  /** Bound ones first, then the oldest. */
  readonly pods: readonly Pod[];
}

export interface NodePlan {
  readonly creations: { readonly nodeName: string; readonly reason: string; readonly previousFailures?: number }[];
  readonly deletions: { readonly pod: Pod; readonly reason: string }[];
  readonly notes: EventDraft[];
  wakeAtMs: number;
}

const withReason = (pods: readonly Pod[], reason: string) => pods.map((pod) => ({ pod, reason }));

export function planNodes(set: DaemonSet, hash: string, sites: readonly Site[], nowMs: number): NodePlan {
  const plan: NodePlan = { creations: [], deletions: [], notes: [], wakeAtMs: Number.POSITIVE_INFINITY };
  const { updateStrategy, minReadySeconds } = set.spec;
  const { maxSurge, maxUnavailable } = limitsOf(
    updateStrategy,
    countOf(sites, (site) => site.placement === "wanted"),
  );
  const daemon = (pod: Pod | undefined) => pod && { pod, isAvailable: podAvailableAtMs(pod, minReadySeconds) <= nowMs };
  const isUpdated = (pod: Pod) => isPodUpdated(pod, set, hash);
  const slots: Slot[] = [];

  for (const site of sites) {
    const { nodeName, placement, pods } = site;
    if (placement === "unwanted" || placement === "gone") {
      // Pods that were bound to a deleted node are the pod garbage collector's.
      const unwanted = pods.filter((pod) => !isDeleting(pod) && (placement === "unwanted" || !pod.spec.nodeName));
      for (const pod of unwanted) {
        const why =
          placement === "gone" ? "no longer exists" : "no longer suits the DaemonSet's selector and tolerations";
        plan.deletions.push({ pod, reason: `node ${nodeName} ${why}` });
      }
      if (pods.length > 0) slots.push({ nodeName, isWanted: false, outdated: undefined, updated: undefined });
      continue;
    }
    const running = pods.filter(isPodActive);
    const candidates = maxSurge > 0 ? running : running.slice(0, 1);
    const updated = daemon(candidates.find(isUpdated));
    let outdated = daemon(candidates.find((pod) => !isUpdated(pod)));
    if (outdated && updated && (updated.isAvailable || !isPodReady(outdated.pod))) outdated = undefined;
    for (const pod of running) {
      if (pod !== updated?.pod && pod !== outdated?.pod)
        plan.deletions.push({ pod, reason: `another pod takes its place on node ${nodeName}` });
    }

    const finished = pods.filter(isPodFinished);
    for (const pod of finished) clearFinished(plan, set, site, pod, isUpdated(pod), nowMs);
    // Without a surge, a terminating pod holds the node until it has gone.
    const isVacant = (maxSurge > 0 ? running.length + finished.length : pods.length) === 0;
    const isWanted = placement === "wanted";
    if (isWanted && isVacant) plan.creations.push({ nodeName, reason: `node ${nodeName} has no pod of the DaemonSet` });
    if (isWanted || pods.length > 0) slots.push({ nodeName, isWanted, outdated, updated });
  }

  if (updateStrategy.type === "OnDelete" || plan.creations.length + plan.deletions.length > 0) return plan;
  if (maxSurge === 0) {
    const reason = `rolling update: the pod is outdated, and ${counted(maxUnavailable, "node")} may be unavailable`;
    return { ...plan, deletions: withReason(podsToReplace(slots, maxUnavailable), reason) };
  }
  const creations = nodesToSurge(slots, maxSurge).map((nodeName) => ({
    nodeName,
    reason: `rolling update: the pod on node ${nodeName} is outdated`,
  }));
  const deletions = withReason(
    strandedPods(slots),
    "rolling update: the pod is outdated, and its node takes no new one",
  );
  return { ...plan, creations, deletions };
}

/** A node that rejects every pod is tried at once, then after 1 s, 2 s, 4 s and so on, up to 15 minutes. */
function clearFinished(plan: NodePlan, set: DaemonSet, site: Site, pod: Pod, isUpdated: boolean, nowMs: number): void {
  const { nodeName, placement, pods } = site;
  const where = `daemon pod ${keyOf(pod.metadata)} on node ${nodeName}`;
  if (pod.status.phase === "Succeeded") {
    plan.notes.push(normal(set, "SucceededDaemonPod", `Found succeeded ${where}, will try to delete it`));
    plan.deletions.push({ pod, reason: `the pod on node ${nodeName} has exited` });
    return;
  }
  const createdMs = timeOf(pod.metadata.creationTimestamp);
  const continuesStreak = isUpdated && nowMs - createdMs <= 2 * BACKOFF_MAX_MS;
  const failures = (continuesStreak && Number(own(pod.metadata.annotations, FAILURES_ANNOTATION))) || 0;
  const retryAtMs = failures > 0 ? createdMs + backoffMs(failures, BACKOFF_FIRST_MS, BACKOFF_MAX_MS) : nowMs;
  if (retryAtMs > nowMs) {
    plan.wakeAtMs = Math.min(plan.wakeAtMs, retryAtMs);
    return;
  }
  plan.notes.push(warning(set, "FailedDaemonPod", `Found failed ${where}, will try to kill it`));
  const reason = `the pod on node ${nodeName} has failed`;
  plan.deletions.push({ pod, reason });
  if (placement === "wanted" && pods.length === 1)
    plan.creations.push({ nodeName, reason, previousFailures: failures + 1 });
}
