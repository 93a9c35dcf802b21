// Which of a StatefulSet's pods to create and delete next: first the missing, then the surplus, and only then the
// outdated.

import type { RollingUpdateStatefulSetStrategy, StatefulSetSpec } from "../../model/generated/types.ts";
import { resolveCount } from "../../model/meta/object.ts";
import { countOf } from "../shared/lists.ts";
import { BURST_MAX } from "../shared/pods.ts";

export interface ReplicaState {
  readonly isFinished: boolean;
  readonly isTerminating: boolean;
  /** When the pod will have been running and ready for `minReadySeconds`. Infinity if it is not ready. */
  readonly availableAtMs: number;
  readonly isUpdated: boolean;
}

/** The ordinals of the pods to create and to delete. */
export interface PodOperations {
  readonly create: readonly number[];
  readonly remove: readonly number[];
  /** The ordinals outside the wanted range, once it is their turn to be deleted. */
  readonly condemned: readonly number[];
}

type Spec = Pick<StatefulSetSpec, "replicas" | "ordinals" | "podManagementPolicy" | "updateStrategy">;
type ReplicaStates = ReadonlyMap<number, ReplicaState>;

const isAvailable = (replica: ReplicaState | undefined, nowMs: number) =>
  replica?.isTerminating === false && replica.availableAtMs <= nowMs;

/** The wanted ordinals, from `start` up to but not including `end`. */
export function rangeOf({ ordinals, replicas = 1 }: Spec): { start: number; end: number } {
  const start = ordinals?.start ?? 0;
  return { start, end: start + replicas };
}

export function nextOperations(spec: Spec, byOrdinal: ReplicaStates, nowMs: number): PodOperations {
  const { start, end } = rangeOf(spec);
  const surplus = [...byOrdinal.keys()].filter((ordinal) => ordinal < start || ordinal >= end).sort((a, b) => b - a);
  const operationsOf = spec.podManagementPolicy === "Parallel" ? parallelOperations : orderedOperations;
  return operationsOf(spec, byOrdinal, surplus, nowMs);
}

const none: PodOperations = { create: [], remove: [], condemned: [] };

/**
 * OrderedReady changes one pod at a time, and none while an earlier pod is unavailable. So, as upstream, a pod of a bad
 * revision blocks its own replacement even after the template is fixed, until someone deletes it.
 */
function orderedOperations(
  spec: Spec,
  byOrdinal: ReplicaStates,
  condemned: readonly number[],
  nowMs: number,
): PodOperations {
  const { start, end } = rangeOf(spec);
  for (let ordinal = start; ordinal < end; ordinal++) {
    const replica = byOrdinal.get(ordinal);
    if (!replica) return { ...none, create: [ordinal] };
    if (replica.isFinished && !replica.isTerminating) return { ...none, remove: [ordinal] };
    if (!isAvailable(replica, nowMs)) return none;
  }
  const [highest] = condemned;
  if (highest === undefined) return { ...none, remove: nextToUpdate(spec, byOrdinal, nowMs) };
  // An unavailable condemned pod may be deleted only if no lower condemned pod is unavailable.
  const lowestUnavailable = condemned.findLast((ordinal) => !isAvailable(byOrdinal.get(ordinal), nowMs));
  const replica = byOrdinal.get(highest);
  const mayGo = !replica?.isTerminating && (isAvailable(replica, nowMs) || highest === lowestUnavailable);
  return { create: [], remove: mayGo ? [highest] : [], condemned };
}

function parallelOperations(
  spec: Spec,
  byOrdinal: ReplicaStates,
  condemned: readonly number[],
  nowMs: number,
): PodOperations {
  const { start, end } = rangeOf(spec);
  const create: number[] = [];
  const finished: number[] = [];
  for (let ordinal = start; ordinal < end && create.length < BURST_MAX; ordinal++) {
    const replica = byOrdinal.get(ordinal);
    if (!replica) create.push(ordinal);
    else if (replica.isFinished) finished.push(ordinal);
  }
  const leaving = new Set([...finished, ...condemned, ...nextToUpdate(spec, byOrdinal, nowMs)]);
  const remove = [...leaving].filter((ordinal) => !byOrdinal.get(ordinal)?.isTerminating).slice(0, BURST_MAX);
  return { create, remove, condemned };
}

/** The highest outdated ordinal at or above the partition, if all the pods above it are updated and available. */
function nextToUpdate(spec: Spec, byOrdinal: ReplicaStates, nowMs: number): number[] {
  const { type, rollingUpdate } = spec.updateStrategy;
  if (type === "OnDelete") return [];
  if (rollingUpdate?.maxUnavailable !== undefined) return nextBatchToUpdate(spec, rollingUpdate, byOrdinal, nowMs);
  const { start, end } = rangeOf(spec);
  for (let ordinal = end - 1; ordinal >= start + (rollingUpdate?.partition ?? 0); ordinal--) {
    const replica = byOrdinal.get(ordinal);
    if (replica && !replica.isUpdated && !replica.isTerminating) return [ordinal];
    if (!isAvailable(replica, nowMs)) break;
  }
  return [];
}

/** The highest outdated ordinals that `maxUnavailable` has room for. One that is unavailable already takes no room. */
function nextBatchToUpdate(
  spec: Spec,
  { partition = 0, maxUnavailable = 1 }: RollingUpdateStatefulSetStrategy,
  byOrdinal: ReplicaStates,
  nowMs: number,
): number[] {
  const { start, end } = rangeOf(spec);
  const wanted = [...byOrdinal].filter(([ordinal]) => ordinal >= start && ordinal < end);
  const unavailable = end - start - countOf(wanted, ([, replica]) => isAvailable(replica, nowMs));
  let room = Math.max(resolveCount(maxUnavailable, end - start, "down"), 1) - unavailable;
  return wanted
    .filter(([ordinal, { isUpdated, isTerminating }]) => ordinal >= start + partition && !isUpdated && !isTerminating)
    .sort(([a], [b]) => b - a)
    .filter(([, replica]) => !isAvailable(replica, nowMs) || room-- > 0)
    .map(([ordinal]) => ordinal);
}
