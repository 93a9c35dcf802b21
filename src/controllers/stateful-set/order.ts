// Which members to make and remove next: first the missing ones, then the surplus, and only then an update.
import type { StatefulSetSpec } from "../../model/generated/types.ts";
import { BURST_MAX } from "../shared/pods.ts";

export interface Member {
  readonly isFinished: boolean;
  readonly isTerminating: boolean;
  /** Running, ready for `minReadySeconds`, and not terminating. */
  readonly isAvailable: boolean;
  readonly isUpdated: boolean;
}

/** Ordinals. */
export interface Moves {
  readonly create: readonly number[];
  readonly remove: readonly number[];
  /** The surplus members, once it is their turn to go. */
  readonly condemned: readonly number[];
}

type Spec = Pick<StatefulSetSpec, "replicas" | "ordinals" | "podManagementPolicy" | "updateStrategy">;
type Members = ReadonlyMap<number, Member>;

/** From `start` up to, but not including, `end`. */
export function rangeOf({ ordinals, replicas = 1 }: Spec): { start: number; end: number } {
  const start = ordinals?.start ?? 0;
  return { start, end: start + replicas };
}

export function nextMoves(spec: Spec, members: Members): Moves {
  const { start, end } = rangeOf(spec);
  const surplus = [...members.keys()].filter((ordinal) => ordinal < start || ordinal >= end).sort((a, b) => b - a);
  return (spec.podManagementPolicy === "Parallel" ? parallelMoves : orderedMoves)(spec, members, surplus);
}

const none: Moves = { create: [], remove: [], condemned: [] };

/**
 * One move at a time, and none while an earlier member is unavailable. So a pod of a bad revision blocks its own
 * replacement even after the template is mended, as it does upstream, until someone deletes it.
 */
function orderedMoves(spec: Spec, members: Members, condemned: readonly number[]): Moves {
  const { start, end } = rangeOf(spec);
  for (let ordinal = start; ordinal < end; ordinal++) {
    const member = members.get(ordinal);
    if (!member) return { ...none, create: [ordinal] };
    if (member.isFinished && !member.isTerminating) return { ...none, remove: [ordinal] };
    if (!member.isAvailable) return none;
  }
  const [highest] = condemned;
  if (highest === undefined) return { ...none, remove: nextToUpdate(spec, members) };
  // An unavailable member may go only if it is the lowest such.
  const lowestUnavailable = condemned.findLast((ordinal) => !members.get(ordinal)?.isAvailable);
  const member = members.get(highest);
  const mayGo = !member?.isTerminating && (member?.isAvailable || highest === lowestUnavailable);
  return { create: [], remove: mayGo ? [highest] : [], condemned };
}

function parallelMoves(spec: Spec, members: Members, condemned: readonly number[]): Moves {
  const { start, end } = rangeOf(spec);
  const create: number[] = [];
  const finished: number[] = [];
  for (let ordinal = start; ordinal < end && create.length < BURST_MAX; ordinal++) {
    const member = members.get(ordinal);
    if (!member) create.push(ordinal);
    else if (member.isFinished) finished.push(ordinal);
  }
  const leaving = new Set([...finished, ...condemned, ...nextToUpdate(spec, members)]);
  const remove = [...leaving].filter((ordinal) => !members.get(ordinal)?.isTerminating).slice(0, BURST_MAX);
  return { create, remove, condemned };
}

/** The highest outdated member at or above the partition, if all above it are updated and available. */
function nextToUpdate(spec: Spec, members: Members): number[] {
  const { type, rollingUpdate } = spec.updateStrategy;
  if (type === "OnDelete") return [];
  const { start, end } = rangeOf(spec);
  for (let ordinal = end - 1; ordinal >= start + (rollingUpdate?.partition ?? 0); ordinal--) {
    const member = members.get(ordinal);
    if (member && !member.isUpdated && !member.isTerminating) return [ordinal];
    if (!member?.isAvailable) break;
  }
  return [];
}
