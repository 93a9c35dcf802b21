// Topology spread: the pod's constraints, or else a mild default that spreads a workload over hosts and zones.

import type { View } from "../../informers/view.ts";
import { replicaSets, replicationControllers, statefulSets } from "../../model/generated/resources.ts";
import type { LabelSelector, Pod, TopologySpreadConstraint } from "../../model/generated/types.ts";
import { findUntoleratedTaint, selectsNode } from "../../model/kinds/placement.ts";
import { isEmptySelector, matchesSelector } from "../../model/meta/label-selector.ts";
import { controllerOf } from "../../model/meta/object.ts";
import { refersTo } from "../shared/ownership.ts";
import { servicesSelecting } from "../shared/services.ts";
import type { NodeInfo } from "./cache.ts";
import { filteringEffects } from "./node-plugins.ts";
import {
  type CycleState,
  countByDomain,
  domainOf,
  type FilterPlugin,
  type ScorePlugin,
  unresolvable,
  unschedulable,
} from "./plugin.ts";

const HOSTNAME = "kubernetes.io/hostname";
const MISMATCH = "node(s) didn't match pod topology spread constraints";
const tooSkewed = unschedulable(MISMATCH);
const unlabelled = unresolvable(`${MISMATCH} (missing required label)`);

function selectorOf({ metadata: { labels } }: Pod, { labelSelector, matchLabelKeys }: TopologySpreadConstraint) {
  if (!labelSelector || !matchLabelKeys) return labelSelector;
  const ownValues = Object.entries(labels ?? {}).filter(([key]) => matchLabelKeys.includes(key));
  return { ...labelSelector, matchLabels: { ...labelSelector.matchLabels, ...Object.fromEntries(ownValues) } };
}

function matchingPodCounts(pod: Pod, constraint: TopologySpreadConstraint, { cache, view }: CycleState) {
  const selector = selectorOf(pod, constraint);
  // In a spread constraint an empty selector matches no pods, unlike everywhere else.
  if (!selector || isEmptySelector(selector)) return new Map<NodeInfo, number>();
  return cache.groupCount({ namespaces: [pod.metadata.namespace ?? ""], selector, countsTerminating: false }, view);
}

/**
 * Whether a node counts toward the skew. By default a node that the pod does not select is left out, and a tainted one
 * is not.
 */
function isCounted(
  { spec }: Pod,
  { nodeAffinityPolicy, nodeTaintsPolicy }: TopologySpreadConstraint,
  { node }: NodeInfo,
): boolean {
  if (nodeAffinityPolicy !== "Ignore" && !selectsNode(spec, node)) return false;
  return nodeTaintsPolicy !== "Honor" || !findUntoleratedTaint(spec, node, filteringEffects);
}

const hasAllKeys = (nodeInfo: NodeInfo, constraints: readonly TopologySpreadConstraint[]) =>
  constraints.every(({ topologyKey }) => domainOf(nodeInfo, topologyKey) !== undefined);

export const spreadFilter: FilterPlugin = (pod, state) => {
  const constraints = pod.spec.topologySpreadConstraints?.filter((each) => each.whenUnsatisfiable === "DoNotSchedule");
  if (!constraints?.length) return undefined;
  const limits = constraints.map((constraint) => {
    const { topologyKey, maxSkew, minDomains = 1 } = constraint;
    const groupCount = matchingPodCounts(pod, constraint, state);
    const counts = new Map<string, number>();
    for (const nodeInfo of state.cache.nodeInfos) {
      if (!hasAllKeys(nodeInfo, constraints) || !isCounted(pod, constraint, nodeInfo)) continue;
      const domain = domainOf(nodeInfo, topologyKey) ?? "";
      counts.set(domain, (counts.get(domain) ?? 0) + (groupCount.get(nodeInfo) ?? 0));
    }
    const least = counts.size < minDomains ? 0 : Math.min(...counts.values());
    // With 2, 1 and 1 pods in three zones and a skew of 1, a zone may have at most 1 + 1 - 1 = 1 before this pod.
    const countMax = least + maxSkew - Number(matchesSelector(pod.metadata.labels, selectorOf(pod, constraint)));
    return { topologyKey, counts, countMax };
  });
  return (nodeInfo) => {
    for (const { topologyKey, counts, countMax } of limits) {
      const domain = domainOf(nodeInfo, topologyKey);
      if (domain === undefined) return unlabelled;
      if ((counts.get(domain) ?? 0) > countMax) return tooSkewed;
    }
    return undefined;
  };
};

/** A selector for the pods that have the same controller and Services as this pod. */
function siblingSelector(pod: Pod, view: View): LabelSelector {
  const { namespace } = pod.metadata;
  const reference = controllerOf(pod);
  const owner = { namespace, name: reference?.name ?? "" };
  let selector: LabelSelector | undefined;
  if (refersTo(reference, replicaSets)) selector = view.get(replicaSets, owner)?.spec.selector;
  if (refersTo(reference, statefulSets)) selector = view.get(statefulSets, owner)?.spec.selector;
  if (refersTo(reference, replicationControllers))
    selector = { matchLabels: view.get(replicationControllers, owner)?.spec.selector };
  const serving = servicesSelecting(pod, view);
  return {
    ...selector,
    matchLabels: Object.assign({}, selector?.matchLabels, ...serving.map(({ spec }) => spec.selector)),
  };
}

function defaultConstraints(pod: Pod, view: View): TopologySpreadConstraint[] {
  const labelSelector = siblingSelector(pod, view);
  if (isEmptySelector(labelSelector)) return [];
  const soft = { labelSelector, whenUnsatisfiable: "ScheduleAnyway" } as const;
  return [
    { ...soft, topologyKey: HOSTNAME, maxSkew: 3 },
    { ...soft, topologyKey: "topology.kubernetes.io/zone", maxSkew: 5 },
  ];
}

export const spreadScore: ScorePlugin = (pod, nodeInfos, state) => {
  const stated = pod.spec.topologySpreadConstraints;
  const constraints =
    stated?.filter((each) => each.whenUnsatisfiable === "ScheduleAnyway") ?? defaultConstraints(pod, state.view);
  if (constraints.length === 0) return undefined;
  const isRated = (nodeInfo: NodeInfo) => !stated || hasAllKeys(nodeInfo, constraints);
  const rated = nodeInfos.filter(isRated);
  const rawScores = nodeInfos.map((nodeInfo) => (isRated(nodeInfo) ? 0 : Number.NaN));
  for (const constraint of constraints) {
    const { topologyKey, maxSkew } = constraint;
    if (!nodeInfos.some((nodeInfo) => domainOf(nodeInfo, topologyKey) !== undefined)) continue;
    const groupCount = matchingPodCounts(pod, constraint, state);
    const isByHostname = topologyKey === HOSTNAME;
    const counts = isByHostname
      ? undefined
      : countByDomain(groupCount, topologyKey, (nodeInfo) => isRated(nodeInfo) && isCounted(pod, constraint, nodeInfo));
    // As upstream, each pod in a domain weighs more when there are more domains to choose from.
    const weight = Math.log(
      (isByHostname ? rated.length : new Set(rated.map((nodeInfo) => domainOf(nodeInfo, topologyKey))).size) + 2,
    );
    nodeInfos.forEach((nodeInfo, index) => {
      const domain = domainOf(nodeInfo, topologyKey);
      if (domain === undefined) return;
      (rawScores[index] as number) +=
        ((counts ? counts.get(domain) : groupCount.get(nodeInfo)) ?? 0) * weight + maxSkew - 1;
    });
  }
  const known = rawScores.filter((value) => value >= 0);
  const least = Math.min(...known);
  const most = Math.max(...known);
  return rawScores.map((value) => (Number.isNaN(value) ? 0 : most === 0 ? 100 : (100 * (most + least - value)) / most));
};
