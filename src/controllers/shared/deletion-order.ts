import type { Pod } from "../../model/generated/types.ts";
import { isPodReady, isSidecar } from "../../model/kinds/pods.ts";
import { findCondition } from "../../model/meta/conditions.ts";
import { compareText, own } from "../../model/values/json.ts";
import { timeOf } from "../../model/values/time.ts";
import { maxOf } from "./lists.ts";

/** Lower goes first. */
type Criterion = (pod: Pod) => number;

const readySince = (pod: Pod) => findCondition(pod.status.conditions, "Ready")?.lastTransitionTime;

const progress: readonly Criterion[] = [
  ({ spec }) => (spec.nodeName ? 1 : 0),
  ({ status: { phase } }) => (phase === "Running" ? 2 : phase === "Unknown" ? 1 : 0),
  (pod) => (isPodReady(pod) ? 1 : 0),
];

function seniority(ageOf: (time: string | null | undefined) => number): Criterion[] {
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

/** The pods that have got least far come first. */
export function leastProgressFirst(all: readonly Pod[], nowMs: number): Pod[] {
  return sortedBy(all, [...progress, ...seniority((time) => (time ? nowMs - timeOf(time) : -1))]);
}

/**
 * A ReplicaSet's order: progress, deletion cost, nodes crowded with `relatives`, then age. Ages count by their power
 * of two in nanoseconds, so that pods 70 s and 130 s old tie and chance picks between them.
 */
export function scaleDownOrder(all: readonly Pod[], relatives: readonly Pod[], nowMs: number): Pod[] {
  const crowds = new Map<string | undefined, number>();
  for (const { spec } of relatives) crowds.set(spec.nodeName, (crowds.get(spec.nodeName) ?? 0) + 1);
  const roughAge = (time: string | null | undefined) =>
    time && timeOf(time) < nowMs ? Math.floor(Math.log2((nowMs - timeOf(time)) * 1e6)) : -1;
  const crowding: Criterion = ({ spec }) => -(crowds.get(spec.nodeName) ?? 0);
  return sortedBy(all, [...progress, deletionCost, crowding, ...seniority(roughAge)]);
}
