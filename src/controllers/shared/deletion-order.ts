import type { Pod } from "../../model/generated/types.ts";
import { isPodReady, isSidecar } from "../../model/kinds/pods.ts";
import { findCondition } from "../../model/meta/conditions.ts";
import { compareText, own } from "../../model/values/json.ts";
import { timeOf } from "../../model/values/time.ts";
import { maxOf } from "./lists.ts";

/** Scores a pod. A pod with a lower score is deleted earlier. */
type Criterion = (pod: Pod) => number;

const readySince = (pod: Pod) => findCondition(pod.status.conditions, "Ready")?.lastTransitionTime;

const progressCriteria: readonly Criterion[] = [
  ({ spec }) => (spec.nodeName ? 1 : 0),
  ({ status: { phase } }) => (phase === "Running" ? 2 : phase === "Unknown" ? 1 : 0),
  (pod) => (isPodReady(pod) ? 1 : 0),
];

function ageCriteria(ageOf: (time: string | null | undefined) => number): Criterion[] {
  return [
    (pod) => (isPodReady(pod) ? ageOf(readySince(pod)) : 0),
    ({ status }) => -maxOf(status.containerStatuses ?? [], ({ restartCount }) => restartCount),
    ({ spec, status }) =>
      -maxOf(status.initContainerStatuses ?? [], ({ name, restartCount }) =>
        spec.initContainers?.some((each) => each.name === name && isSidecar(each)) ? restartCount : 0,
      ),
    ({ metadata }) => ageOf(metadata.creationTimestamp),
  ];
}

function deletionCost({ metadata }: Pod): number {
  return Number(own(metadata.annotations, "controller.kubernetes.io/pod-deletion-cost")) || 0;
}

function sortedBy(all: readonly Pod[], criteria: readonly Criterion[]): Pod[] {
  const scored = all.map((pod) => ({ pod, scores: criteria.map((criterion) => criterion(pod)) }));
  scored.sort((a, b) => {
    const differs = a.scores.findIndex((score, index) => score !== b.scores[index]);
    if (differs < 0) return compareText(a.pod.metadata.uid, b.pod.metadata.uid);
    return (a.scores[differs] ?? 0) - (b.scores[differs] ?? 0);
  });
  return scored.map(({ pod }) => pod);
}

/** Sorts pods so that those that are furthest from ready come first. */
export function leastProgressFirst(all: readonly Pod[], nowMs: number): Pod[] {
  return sortedBy(all, [...progressCriteria, ...ageCriteria((time) => (time ? nowMs - timeOf(time) : -1))]);
}

/**
 * Sorts pods in a ReplicaSet's order of deletion: by progress, deletion cost, the number of `relatedPods` on the same
 * node, and age. Ages are compared by their power of two in nanoseconds, so pods 70 s and 130 s old tie, and their uids
 * decide.
 */
export function scaleDownOrder(all: readonly Pod[], relatedPods: readonly Pod[], nowMs: number): Pod[] {
  const podsPerNode = new Map<string | undefined, number>();
  for (const { spec } of relatedPods) podsPerNode.set(spec.nodeName, (podsPerNode.get(spec.nodeName) ?? 0) + 1);
  const roughAge = (time: string | null | undefined) =>
    time && timeOf(time) < nowMs ? Math.floor(Math.log2((nowMs - timeOf(time)) * 1e6)) : -1;
  const colocation: Criterion = ({ spec }) => -(podsPerNode.get(spec.nodeName) ?? 0);
  return sortedBy(all, [...progressCriteria, deletionCost, colocation, ...ageCriteria(roughAge)]);
}
