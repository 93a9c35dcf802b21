import { byNamespace } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { daemonSets, nodes, pods } from "../../model/generated/resources.ts";
import type { ControllerRevision, DaemonSet, DaemonSetStatus, Pod } from "../../model/generated/types.ts";
import { isDeleting, keyOf } from "../../model/meta/object.ts";
import type { Release } from "../../model/release/release.ts";
import { deepEqual, own } from "../../model/values/json.ts";
import { type Action, because, recordEvent, updateStatus } from "../runner/actions.ts";
import { type Decision, type Observation, objectController, trigger } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";
import { deleteOldest, historyOf, REVISION_LABEL, revisionOwnership } from "../shared/history.ts";
import { compareCreation, compareNames, countOf } from "../shared/lists.ts";
import { childTrigger, claimDescribed, type Ownership } from "../shared/ownership.ts";
import { changesCountedState, createPod, deletePod, nextAvailableAtMs, withAnnotations } from "../shared/pods.ts";
import { type DaemonPod, daemonPods, describeDaemonPods, eligibilityOf, type NodeEligibility } from "./daemon-pod.ts";
import { FAILURES_ANNOTATION, type NodePods, planNodes } from "./node-plan.ts";

const BURST_MAX = 250;

const ownership: Ownership<DaemonSet, Pod> = {
  owners: daemonSets,
  children: pods,
  selectorOf: ({ spec }) => spec.selector,
};
const ownedRevisions = revisionOwnership(daemonSets, REVISION_LABEL);

/** From 1.33, a new `NoSchedule` taint shows in the status only when something else wakes the set. */
const wakesSet = (before: NodeEligibility, after: NodeEligibility, { minor }: Release) =>
  before !== after && (after !== "tolerated" || minor < 33);

const nodeChanges = trigger(nodes, ({ previous, next }, view) => {
  const isHeartbeat =
    previous &&
    next &&
    deepEqual(previous.metadata.labels, next.metadata.labels) &&
    deepEqual(previous.spec, next.spec);
  if (isHeartbeat) return undefined;
  return view
    .all(daemonSets)
    .filter(
      (set) => !previous || !next || wakesSet(eligibilityOf(previous, set), eligibilityOf(next, set), view.release),
    )
    .map(({ metadata }) => keyOf(metadata));
});

export const daemonSetController = objectController({
  name: "daemonset",
  component: "daemonset-controller",
  resource: daemonSets,
  triggers: [childTrigger(ownership, changesCountedState), childTrigger(ownedRevisions), nodeChanges],
  decide,
});

const hashOf = ({ metadata }: ControllerRevision) => own(metadata.labels, REVISION_LABEL) ?? metadata.name;

function decide(set: DaemonSet, { view, nowMs }: Observation): Decision {
  if (isDeleting(set)) return {};
  const history = historyOf(ownedRevisions, set, view);
  if (history.state === "changing") return history.decision;
  const hash = hashOf(history.latest);
  const { owned, changes } = claimDescribed(ownership, set, view, describeDaemonPods(set, hash));
  if (changes) return changes;

  const allNodePods = podsByNode(set, owned, view);
  const plan = planNodes(set, allNodePods, nowMs);
  const podFor = daemonPods(set, hash);
  const planned = plan.creations.slice(0, BURST_MAX);
  const creations = planned.map(({ nodeName, previousFailures, reason }) => {
    const pod = podFor(nodeName);
    const annotated = previousFailures
      ? withAnnotations(pod, { [FAILURES_ANNOTATION]: String(previousFailures) })
      : pod;
    return because(reason, createPod(set, annotated));
  });
  const deletions = plan.deletions.slice(0, BURST_MAX).map(({ pod, reason }) => because(reason, deletePod(set, pod)));
  const status = statusOf(set, allNodePods, nowMs);
  const report = updateStatus(daemonSets, set, status);
  return {
    reason: `DaemonSet has a ready pod on ${status.numberReady} of ${counted(status.desiredNumberScheduled, "node")}`,
    steps: [
      plan.events.map(recordEvent),
      deletions,
      creations,
      pruneHistory(set, history.revisions.slice(0, -1), owned),
      report,
    ],
    onFailure(_, action) {
      if (action === report) return [];
      if (!deletions.includes(action)) return [report];
      // A pod that cannot be deleted from one node does not keep other nodes from getting theirs.
      return [report, creations.filter((_, index) => !planned[index]?.previousFailures)];
    },
    wakeAtMs: Math.min(plan.wakeAtMs, nextAvailableAtMs(owned, nowMs)),
  };
}

function podsByNode(set: DaemonSet, owned: readonly DaemonPod[], view: View): NodePods[] {
  const allNodePods = new Map<string, NodePods & { pods: DaemonPod[] }>();
  const allNodes = view.describe(nodes, byNamespace, "", [set.spec.template.spec], (node) => ({
    nodeName: node.metadata.name,
    eligibility: eligibilityOf(node, set),
  }));
  for (const { nodeName, eligibility } of allNodes) allNodePods.set(nodeName, { nodeName, eligibility, pods: [] });
  for (const each of owned) {
    const { nodeName } = each;
    if (nodeName === undefined || (each.isTerminating && each.isFinished)) continue;
    const nodePods = allNodePods.get(nodeName);
    if (!nodePods) allNodePods.set(nodeName, { nodeName, eligibility: "gone", pods: [each] });
    else if (nodePods.pods.push(each) > 1) nodePods.pods.sort(boundThenOldest);
  }
  return [...allNodePods.values()];
}

function boundThenOldest({ pod: a }: DaemonPod, { pod: b }: DaemonPod): number {
  return Number(!a.spec.nodeName) - Number(!b.spec.nodeName) || compareCreation(a, b) || compareNames(a, b);
}

/** The DaemonSet's status. A node with several pods counts once, by the first of them. */
function statusOf(set: DaemonSet, allNodePods: readonly NodePods[], nowMs: number): DaemonSetStatus {
  const wanted = allNodePods.filter(({ eligibility }) => eligibility === "wanted");
  const firstPods = wanted.map((nodePods) => nodePods.pods[0]).filter((first) => first !== undefined);
  const numberAvailable = countOf(firstPods, ({ availableAtMs }) => availableAtMs <= nowMs);
  return {
    ...set.status,
    currentNumberScheduled: firstPods.length,
    numberMisscheduled:
      countOf(allNodePods, (nodePods) => nodePods.eligibility !== "gone" && nodePods.pods.length > 0) -
      firstPods.length,
    desiredNumberScheduled: wanted.length,
    numberReady: countOf(firstPods, ({ isReady }) => isReady),
    observedGeneration: set.metadata.generation,
    updatedNumberScheduled: countOf(firstPods, ({ isUpdated }) => isUpdated),
    numberAvailable,
    numberUnavailable: wanted.length - numberAvailable,
  };
}

/** Deletes old revisions. Those that still have pods count toward the limit, but are kept. */
function pruneHistory({ spec }: DaemonSet, old: readonly ControllerRevision[], owned: readonly DaemonPod[]): Action[] {
  const excess = old.length - (spec.revisionHistoryLimit ?? old.length);
  if (excess <= 0) return [];
  const inUse = new Set(owned.map(({ pod }) => own(pod.metadata.labels, REVISION_LABEL)));
  return deleteOldest(
    old.filter((revision) => !inUse.has(hashOf(revision))),
    excess,
  );
}
