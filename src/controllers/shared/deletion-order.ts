import type { Pod } from "../../model/generated/types.ts";
import { isSidecar } from "../../model/kinds/pods.ts";
import { findCondition } from "../../model/meta/conditions.ts";
import { compareText, own } from "../../model/values/json.ts";
import { timeOf } from "../../model/values/time.ts";
import { maxOf } from "./lists.ts";

/** What decides how early a pod is deleted. */
export interface DeletionTraits {
  readonly pod: Pod;
  /** Ranks by being bound, then by phase, then by being ready. */
  readonly progress: number;
  readonly cost: number;
  readonly nodeName: string | undefined;
  readonly isReady: boolean;
  readonly readySinceMs: number | undefined;
  readonly restarts: number;
  readonly sidecarRestarts: number;
  readonly createdAtMs: number | undefined;
}

const optionalTimeOf = (time: string | null | undefined) => (time ? timeOf(time) : undefined);

export function deletionTraitsOf(pod: Pod): DeletionTraits {
  const { metadata, spec, status } = pod;
  const ready = findCondition(status.conditions, "Ready");
  const isReady = ready?.status === "True";
  const phaseRank = status.phase === "Running" ? 2 : status.phase === "Unknown" ? 1 : 0;
  return {
    pod,
    progress: (spec.nodeName ? 100 : 0) + 10 * phaseRank + Number(isReady),
    cost: Number(own(metadata.annotations, "controller.kubernetes.io/pod-deletion-cost")) || 0,
    nodeName: spec.nodeName,
    isReady,
    readySinceMs: optionalTimeOf(ready?.lastTransitionTime),
    restarts: maxOf(status.containerStatuses ?? [], ({ restartCount }) => restartCount),
    sidecarRestarts: maxOf(status.initContainerStatuses ?? [], ({ name, restartCount }) =>
      spec.initContainers?.some((each) => each.name === name && isSidecar(each)) ? restartCount : 0,
    ),
    createdAtMs: optionalTimeOf(metadata.creationTimestamp),
  };
}

/** Scores a pod. A pod with a lower score is deleted earlier. */
type Criterion = (traits: DeletionTraits) => number;

const progress: Criterion = (traits) => traits.progress;
const cost: Criterion = (traits) => traits.cost;

function ageCriteria(ageOf: (atMs: number | undefined) => number): Criterion[] {
  return [
    ({ isReady, readySinceMs }) => (isReady ? ageOf(readySinceMs) : 0),
    ({ restarts }) => -restarts,
    ({ sidecarRestarts }) => -sidecarRestarts,
    ({ createdAtMs }) => ageOf(createdAtMs),
  ];
}

/** The first `count` pods by the criteria. Each is asked only about the pods that tie for a place among those. */
function firstBy(all: readonly DeletionTraits[], [criterion, ...later]: readonly Criterion[], count: number): Pod[] {
  if (!criterion || all.length < 2) {
    const byUid = all.map(({ pod }) => pod).sort((a, b) => compareText(a.metadata.uid, b.metadata.uid));
    return byUid.slice(0, count);
  }
  const byScore = new Map<number, DeletionTraits[]>();
  for (const traits of all) {
    const score = criterion(traits);
    if (!byScore.get(score)?.push(traits)) byScore.set(score, [traits]);
  }
  const first: Pod[] = [];
  for (const [, tied] of [...byScore].sort(([a], [b]) => a - b)) {
    if (first.length === count) break;
    for (const pod of firstBy(tied, later, count - first.length)) first.push(pod);
  }
  return first;
}

/** Sorts pods so that those that are furthest from ready come first. */
export function leastProgressFirst(all: readonly Pod[], nowMs: number): Pod[] {
  const age = (atMs: number | undefined) => (atMs === undefined ? -1 : nowMs - atMs);
  return firstBy(all.map(deletionTraitsOf), [progress, ...ageCriteria(age)], all.length);
}

/**
 * The pods that a ReplicaSet deletes first: by progress, deletion cost, the number of `related` pods on the same node,
 * and age. Ages are compared by their power of two in nanoseconds, so pods 70 s and 130 s old tie, and their uids decide.
 */
export function firstToScaleDown(
  all: readonly DeletionTraits[],
  related: readonly DeletionTraits[],
  count: number,
  nowMs: number,
): Pod[] {
  const podsPerNode = new Map<string | undefined, number>();
  for (const { nodeName } of related) podsPerNode.set(nodeName, (podsPerNode.get(nodeName) ?? 0) + 1);
  const roughAge = (atMs = nowMs) => (atMs < nowMs ? Math.floor(Math.log2((nowMs - atMs) * 1e6)) : -1);
  const colocation: Criterion = ({ nodeName }) => -(podsPerNode.get(nodeName) ?? 0);
  return firstBy(all, [progress, cost, colocation, ...ageCriteria(roughAge)], count);
}
