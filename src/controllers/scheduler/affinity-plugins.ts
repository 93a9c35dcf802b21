// Pod affinity and anti-affinity: the incoming pod's own terms, and the terms of scheduled pods that match it.
import type { Pod } from "../../model/generated/types.ts";
import type { NodeInfo } from "./cache.ts";
import {
  type CycleState,
  countByDomain,
  domainOf,
  type FilterPlugin,
  type ScorePlugin,
  unresolvable,
  unschedulable,
} from "./plugin.ts";
import { type AffinityTerm, affinityTermsOf, groupOfTerm, isInGroup } from "./pod-groups.ts";

/** An affinity term, with the number of pods in each topology domain that match it or hold it. */
interface CountedTerm extends AffinityTerm {
  readonly counts: ReadonlyMap<string, number>;
}

const affinityMismatch = unresolvable("node(s) didn't match pod affinity rules");
const antiAffinityMismatch = unschedulable("node(s) didn't match pod anti-affinity rules");
const existingAntiAffinityMismatch = unschedulable("node(s) didn't satisfy existing pods anti-affinity rules");

const countAt = (nodeInfo: NodeInfo, { term, counts }: CountedTerm) => {
  const domain = domainOf(nodeInfo, term.topologyKey);
  return domain === undefined ? 0 : (counts.get(domain) ?? 0);
};

function incomingPodTerms(
  pod: Pod,
  { cache, view }: CycleState,
  wants: (affinityTerm: AffinityTerm) => boolean,
): CountedTerm[] {
  return affinityTermsOf(pod)
    .filter(wants)
    .map((affinityTerm) => {
      const groupCount = cache.groupCount(groupOfTerm(affinityTerm.term, pod.metadata.namespace ?? "", view), view);
      return { ...affinityTerm, counts: countByDomain(groupCount, affinityTerm.term.topologyKey) };
    });
}

function existingPodTerms(
  pod: Pod,
  { cache, view }: CycleState,
  wants: (affinityTerm: AffinityTerm) => boolean,
): CountedTerm[] {
  return cache
    .affinityTermsFor(pod)
    .filter(
      (placedTerm) => wants(placedTerm) && isInGroup(pod, groupOfTerm(placedTerm.term, placedTerm.namespace, view)),
    )
    .map((placedTerm) => ({ ...placedTerm, counts: countByDomain(placedTerm.podCounts, placedTerm.term.topologyKey) }));
}

const isRequiredAffinity = ({ isRequired, weight }: AffinityTerm) => isRequired && weight > 0;
const isRequiredAntiAffinity = ({ isRequired, weight }: AffinityTerm) => isRequired && weight < 0;

export const podAffinityFilter: FilterPlugin = (pod, state) => {
  const affinity = incomingPodTerms(pod, state, isRequiredAffinity);
  const antiAffinity = incomingPodTerms(pod, state, isRequiredAntiAffinity);
  const existingAntiAffinity = existingPodTerms(pod, state, isRequiredAntiAffinity);
  if (affinity.length + antiAffinity.length + existingAntiAffinity.length === 0) return undefined;
  // The first pod of a group that has affinity to itself has no pod to join yet, so any domain will do.
  const isFirst = affinity.every(
    ({ term, counts }) =>
      counts.size === 0 && isInGroup(pod, groupOfTerm(term, pod.metadata.namespace ?? "", state.view)),
  );
  return (nodeInfo) => {
    const isSatisfied = (countedTerm: CountedTerm) =>
      isFirst ? domainOf(nodeInfo, countedTerm.term.topologyKey) !== undefined : countAt(nodeInfo, countedTerm) > 0;
    if (!affinity.every(isSatisfied)) return affinityMismatch;
    if (antiAffinity.some((countedTerm) => countAt(nodeInfo, countedTerm) > 0)) return antiAffinityMismatch;
    return existingAntiAffinity.some((countedTerm) => countAt(nodeInfo, countedTerm) > 0)
      ? existingAntiAffinityMismatch
      : undefined;
  };
};

export const podAffinityScore: ScorePlugin = (pod, nodeInfos, state) => {
  const countedTerms = [
    ...incomingPodTerms(pod, state, ({ isRequired }) => !isRequired),
    ...existingPodTerms(pod, state, (affinityTerm) => !isRequiredAntiAffinity(affinityTerm)),
  ];
  if (countedTerms.length === 0) return undefined;
  const sums = nodeInfos.map((nodeInfo) =>
    countedTerms.reduce((sum, countedTerm) => sum + countedTerm.weight * countAt(nodeInfo, countedTerm), 0),
  );
  const least = Math.min(...sums);
  const most = Math.max(...sums);
  return most > least ? sums.map((sum) => (100 * (sum - least)) / (most - least)) : undefined;
};
