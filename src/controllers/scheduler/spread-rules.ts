// Topology spread: the pod's constraints, or else a mild default that spreads a workload over hosts and zones.

import type { View } from "../../informers/view.ts";
import { replicaSets, replicationControllers, services, statefulSets } from "../../model/generated/resources.ts";
import type { LabelSelector, Pod, TopologySpreadConstraint } from "../../model/generated/types.ts";
import { findUntoleratedTaint, selectsNode } from "../../model/kinds/placement.ts";
import { hasLabels, isEmptySelector, matchesSelector } from "../../model/meta/label-selector.ts";
import { controllerOf } from "../../model/meta/object.ts";
import { refersTo } from "../shared/ownership.ts";
import type { Host } from "./ledger.ts";
import { repellingEffects } from "./node-rules.ts";
import { countByDomain, crowded, domainOf, type FilterRule, type ScoreRule, type Situation, unfit } from "./rule.ts";

const HOSTNAME = "kubernetes.io/hostname";
const MISMATCH = "node(s) didn't match pod topology spread constraints";
const tooSkewed = crowded(MISMATCH);
const unlabelled = unfit(`${MISMATCH} (missing required label)`);

function selectorOf({ metadata: { labels } }: Pod, { labelSelector, matchLabelKeys }: TopologySpreadConstraint) {
  if (!labelSelector || !matchLabelKeys) return labelSelector;
  const ownValues = Object.entries(labels ?? {}).filter(([key]) => matchLabelKeys.includes(key));
  return { ...labelSelector, matchLabels: { ...labelSelector.matchLabels, ...Object.fromEntries(ownValues) } };
}

function tallyOf(pod: Pod, constraint: TopologySpreadConstraint, { ledger, view }: Situation) {
  const selector = selectorOf(pod, constraint);
  // An empty selector counts no pods here, unlike everywhere else.
  if (!selector || isEmptySelector(selector)) return new Map<Host, number>();
  return ledger.tally({ namespaces: [pod.metadata.namespace ?? ""], selector, countsTerminating: false }, view);
}

/** By default a node that the pod could not select is left out of the count, and a tainted one is not. */
function isCounted(
  { spec }: Pod,
  { nodeAffinityPolicy, nodeTaintsPolicy }: TopologySpreadConstraint,
  { node }: Host,
): boolean {
  if (nodeAffinityPolicy !== "Ignore" && !selectsNode(spec, node)) return false;
  return nodeTaintsPolicy !== "Honor" || !findUntoleratedTaint(spec, node, repellingEffects);
}

const hasAllKeys = (host: Host, constraints: readonly TopologySpreadConstraint[]) =>
  constraints.every(({ topologyKey }) => domainOf(host, topologyKey) !== undefined);

export const spreadFilter: FilterRule = (pod, situation) => {
  const constraints = pod.spec.topologySpreadConstraints?.filter((each) => each.whenUnsatisfiable === "DoNotSchedule");
  if (!constraints?.length) return undefined;
  const limits = constraints.map((constraint) => {
    const { topologyKey, maxSkew, minDomains = 1 } = constraint;
    const tally = tallyOf(pod, constraint, situation);
    const counts = new Map<string, number>();
    for (const host of situation.ledger.hosts) {
      if (!hasAllKeys(host, constraints) || !isCounted(pod, constraint, host)) continue;
      const domain = domainOf(host, topologyKey) ?? "";
      counts.set(domain, (counts.get(domain) ?? 0) + (tally.get(host) ?? 0));
    }
    const least = counts.size < minDomains ? 0 : Math.min(...counts.values());
    // With 2, 1 and 1 pods in three zones and a skew of 1, a zone may have at most 1 + 1 - 1 = 1 before this pod.
    const countMax = least + maxSkew - Number(matchesSelector(pod.metadata.labels, selectorOf(pod, constraint)));
    return { topologyKey, counts, countMax };
  });
  return (host) => {
    for (const { topologyKey, counts, countMax } of limits) {
      const domain = domainOf(host, topologyKey);
      if (domain === undefined) return unlabelled;
      if ((counts.get(domain) ?? 0) > countMax) return tooSkewed;
    }
    return undefined;
  };
};

/** The pods that share this one's controller and Services. */
function siblingSelector(pod: Pod, view: View): LabelSelector {
  const { namespace, labels } = pod.metadata;
  const reference = controllerOf(pod);
  const owner = { namespace, name: reference?.name ?? "" };
  let selector: LabelSelector | undefined;
  if (refersTo(reference, replicaSets)) selector = view.get(replicaSets, owner)?.spec.selector;
  if (refersTo(reference, statefulSets)) selector = view.get(statefulSets, owner)?.spec.selector;
  if (refersTo(reference, replicationControllers))
    selector = { matchLabels: view.get(replicationControllers, owner)?.spec.selector };
  const serving = view
    .inNamespace(services, namespace)
    .filter(({ spec }) => spec.selector && hasLabels(labels, spec.selector));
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

export const spreadScore: ScoreRule = (pod, hosts, situation) => {
  const stated = pod.spec.topologySpreadConstraints;
  const constraints =
    stated?.filter((each) => each.whenUnsatisfiable === "ScheduleAnyway") ?? defaultConstraints(pod, situation.view);
  if (constraints.length === 0) return undefined;
  const isRated = (host: Host) => !stated || hasAllKeys(host, constraints);
  const rated = hosts.filter(isRated);
  const crowding = hosts.map((host) => (isRated(host) ? 0 : Number.NaN));
  for (const constraint of constraints) {
    const { topologyKey, maxSkew } = constraint;
    if (!hosts.some((host) => domainOf(host, topologyKey) !== undefined)) continue;
    const tally = tallyOf(pod, constraint, situation);
    const isByHost = topologyKey === HOSTNAME;
    const counts = isByHost
      ? undefined
      : countByDomain(tally, topologyKey, (host) => isRated(host) && isCounted(pod, constraint, host));
    // A pod more in a domain matters more when there are many others to choose from.
    const weight = Math.log(
      (isByHost ? rated.length : new Set(rated.map((host) => domainOf(host, topologyKey))).size) + 2,
    );
    hosts.forEach((host, index) => {
      const domain = domainOf(host, topologyKey);
      if (domain === undefined) return;
      (crowding[index] as number) += ((counts ? counts.get(domain) : tally.get(host)) ?? 0) * weight + maxSkew - 1;
    });
  }
  const known = crowding.filter((value) => value >= 0);
  const least = Math.min(...known);
  const most = Math.max(...known);
  return crowding.map((value) => (Number.isNaN(value) ? 0 : most === 0 ? 100 : (100 * (most + least - value)) / most));
};
