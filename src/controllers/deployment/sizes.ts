// The arithmetic of how many pods each ReplicaSet of a Deployment should have next.
import type { DeploymentSpec } from "../../model/generated/types.ts";
import { resolveCount } from "../../model/meta/object.ts";
import { sumOf } from "../shared/lists.ts";

export interface DeploymentRolloutLimits {
  readonly replicas: number;
  readonly maxSurge: number;
  readonly maxUnavailable: number;
}

export interface ReplicaSetSize {
  readonly replicas: number;
  /** The available pods, capped at `replicas` because any beyond that are about to be deleted. */
  readonly available: number;
}

/**
 * Resolves the limits of a rollout. `maxSurge` rounds up and `maxUnavailable` down, so 25% of 10 is 3 and 2. If both
 * are 0, one pod may be unavailable.
 */
export function limitsOf({
  replicas = 1,
  strategy,
}: Pick<DeploymentSpec, "replicas" | "strategy">): DeploymentRolloutLimits {
  if (strategy.type === "Recreate") return { replicas, maxSurge: 0, maxUnavailable: 0 };
  const maxSurge = resolveCount(strategy.rollingUpdate?.maxSurge ?? 0, replicas, "up");
  const maxUnavailable = resolveCount(strategy.rollingUpdate?.maxUnavailable ?? 0, replicas, "down");
  return {
    replicas,
    maxSurge,
    maxUnavailable: Math.min(maxSurge + maxUnavailable === 0 ? 1 : maxUnavailable, replicas),
  };
}

const totalOf = (sizes: readonly Pick<ReplicaSetSize, "replicas">[]) => sumOf(sizes, ({ replicas }) => replicas);

/** The next size of the new ReplicaSet. With 10 replicas, a surge of 3 and 8 old pods, it grows to 5. */
export function grownSize(
  { replicas, maxSurge }: DeploymentRolloutLimits,
  current: number,
  old: readonly ReplicaSetSize[],
): number {
  const room = Math.max(replicas + maxSurge - totalOf(old) - current, 0);
  return Math.min(current + room, replicas);
}

/**
 * The next sizes of the old ReplicaSets, oldest first. They lose as many pods as is safe even if no unavailable new pod
 * ever starts, and lose unavailable pods first. With 10 replicas of which 2 may be unavailable, 10 old pods and 3 new
 * of which 1 is available, 10 + 1 − 8 = 3 can go.
 */
export function shrunkSizes(
  { replicas, maxUnavailable }: DeploymentRolloutLimits,
  current: ReplicaSetSize,
  old: readonly ReplicaSetSize[],
): number[] {
  let budget = Math.max(totalOf(old) + current.available - (replicas - maxUnavailable), 0);
  const scaleDown = (size: number, floor: number) => {
    const count = Math.min(size - floor, budget);
    budget -= count;
    return size - count;
  };
  return old.map((set) => scaleDown(set.replicas, set.available)).map((size) => scaleDown(size, 0));
}

export interface ProportionalSize {
  readonly replicas: number;
  /** Replicas plus surge when this set was last sized. */
  readonly sizedFor: number;
}

/**
 * Scaling in mid-rollout keeps the sets, given oldest first, in proportion. Going from 10 + 3 to 15 + 4, sets of 8 and
 * 5 become round(8 × 19/13) = 12 and round(5 × 19/13) = 7. The largest set absorbs what rounding leaves over.
 */
export function proportionalSizes(
  { replicas, maxSurge }: DeploymentRolloutLimits,
  sets: readonly ProportionalSize[],
): number[] {
  const allowed = replicas > 0 ? replicas + maxSurge : 0;
  const change = allowed - totalOf(sets);
  const planned = sets.map((set) => ({ ...set }));
  // Among ReplicaSets of equal size, the newest grows first and the oldest shrinks first.
  const largestFirst = (change > 0 ? planned.toReversed() : planned).toSorted((a, b) => b.replicas - a.replicas);
  let remaining = change;
  for (const set of largestFirst) {
    if (remaining === 0) break;
    const fair = set.sizedFor > 0 ? Math.round((set.replicas * allowed) / set.sizedFor) - set.replicas : 0;
    const step = change > 0 ? Math.min(fair, remaining) : Math.max(allowed === 0 ? -set.replicas : fair, remaining);
    set.replicas += step;
    remaining -= step;
  }
  const [largest] = largestFirst;
  if (largest) largest.replicas = Math.max(largest.replicas + remaining, 0);
  return planned.map((set) => set.replicas);
}
