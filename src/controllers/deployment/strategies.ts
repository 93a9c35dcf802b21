// The next step of a Deployment. Each function gives the new sizes of the ReplicaSets that the step changes.
import type { Deployment, ReplicaSet } from "../../model/generated/types.ts";
import {
  type DeploymentRolloutLimits,
  grownSize,
  proportionalSizes,
  type ReplicaSetSize,
  shrunkSizes,
} from "./sizes.ts";
import { compareAge, DESIRED_REPLICAS, MAX_REPLICAS, numberIn, resized, sizeOf, type Versions } from "./versions.ts";

/** The new size of each ReplicaSet that a step changes, in the order in which to write them. */
export type Resizes = ReadonlyMap<ReplicaSet, number>;

const isActive = (set: ReplicaSet) => sizeOf(set) > 0;

function measure(set: ReplicaSet): ReplicaSetSize {
  return { replicas: sizeOf(set), available: Math.min(set.status.availableReplicas ?? 0, sizeOf(set)) };
}

function changes(sets: readonly ReplicaSet[], sizes: readonly number[]): Resizes {
  const pairs = sets.map((set, index) => [set, sizes[index] ?? 0] as const);
  return new Map(pairs.filter(([set, size]) => size !== sizeOf(set)));
}

export function scaledToZero(sets: readonly ReplicaSet[]): Resizes {
  return new Map(sets.filter(isActive).map((set) => [set, 0]));
}

/** One step of a rolling update. If the new ReplicaSet is being created, the old ones shrink in the same step. */
export function rollingStep(
  limits: DeploymentRolloutLimits,
  current: ReplicaSet,
  old: readonly ReplicaSet[],
  isNew: boolean,
): Resizes {
  const oldSizes = old.map(measure);
  const growth = changes([current], [grownSize(limits, sizeOf(current), oldSizes)]);
  if (growth.size > 0 && !isNew) return growth;
  return new Map([...growth, ...changes(old, shrunkSizes(limits, measure(current), oldSizes))]);
}

function activeSets({ current, old }: Versions): ReplicaSet[] {
  return [...old, ...(current ? [current] : [])].filter(isActive).sort(compareAge);
}

/** Whether `spec.replicas` has changed since some set that has pods was sized. */
export function isRescaling({ spec }: Deployment, limits: DeploymentRolloutLimits, versions: Versions): boolean {
  const active = activeSets(versions);
  // Recreate has no proportions to keep, and is about to empty the old sets anyway.
  if (spec.strategy.type === "Recreate" && active.length > 1) return false;
  return active.some((set) => (numberIn(set, DESIRED_REPLICAS) ?? limits.replicas) !== limits.replicas);
}

/** A step that follows `spec.replicas` without advancing the rollout. */
export function rescalingStep(
  { spec, status }: Deployment,
  limits: DeploymentRolloutLimits,
  versions: Versions,
): Resizes {
  const { current, old } = versions;
  const active = activeSets(versions);
  if (active.length <= 1) {
    const only = active[0] ?? current ?? old.at(-1);
    if (!only || (sizeOf(only) === 0 && limits.replicas === 0)) return new Map();
    return new Map([[only, limits.replicas]]);
  }
  if (current && isSaturated(current, limits)) return scaledToZero(old);
  if (spec.strategy.type === "Recreate") return new Map();
  const shares = active.map((set) => ({
    replicas: sizeOf(set),
    sizedFor: numberIn(set, MAX_REPLICAS) || (status.replicas ?? 0),
  }));
  const sizes = proportionalSizes(limits, shares);
  const pairs = active.map((set, index) => [set, sizes[index] ?? 0] as const);
  return new Map(
    pairs.filter(([set, size]) => resized(set, size, limits) !== set).sort(([a], [b]) => sizeOf(b) - sizeOf(a)),
  );
}

function isSaturated(set: ReplicaSet, { replicas }: DeploymentRolloutLimits): boolean {
  const counts = [sizeOf(set), numberIn(set, DESIRED_REPLICAS), set.status.availableReplicas ?? 0];
  return counts.every((count) => count === replicas);
}
