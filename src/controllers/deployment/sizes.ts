// How many pods each ReplicaSet of a Deployment should have next. Numbers in, numbers out.
import type { DeploymentSpec } from "../../model/generated/types.ts";
import { resolveCount } from "../../model/meta/object.ts";
import { sumOf } from "../shared/lists.ts";

export interface Limits {
  readonly replicas: number;
  readonly maxSurge: number;
  readonly maxUnavailable: number;
}

export interface Size {
  readonly replicas: number;
  /** At most `replicas`: pods beyond that are about to go. */
  readonly available: number;
}

/** Surge rounds up and unavailability down: 25% of 10 is 3 and 2. If both come to nothing, one pod may be down. */
export function limitsOf({ replicas = 1, strategy }: Pick<DeploymentSpec, "replicas" | "strategy">): Limits {
  if (strategy.type === "Recreate") return { replicas, maxSurge: 0, maxUnavailable: 0 };
  const maxSurge = resolveCount(strategy.rollingUpdate?.maxSurge ?? 0, replicas, "up");
  const maxUnavailable = resolveCount(strategy.rollingUpdate?.maxUnavailable ?? 0, replicas, "down");
  return {
    replicas,
    maxSurge,
    maxUnavailable: Math.min(maxSurge + maxUnavailable === 0 ? 1 : maxUnavailable, replicas),
  };
}

const totalOf = (sizes: readonly Pick<Size, "replicas">[]) => sumOf(sizes, ({ replicas }) => replicas);

/** The new set takes what room the surge leaves. Of 10 + 3, with 8 old and 3 new, it grows to 5. */
export function grownSize({ replicas, maxSurge }: Limits, current: number, old: readonly Size[]): number {
  const room = Math.max(replicas + maxSurge - totalOf(old) - current, 0);
  return Math.min(current + room, replicas);
}

/**
 * Old sets, oldest first, give up as many pods as can go if the new set's unavailable ones never come up. Unavailable
 * pods go first. With 10 replicas of which 2 may be down, 10 old pods and 3 new of which 1 is available, 10 + 1 − 8 = 3
 * can go.
 */
export function shrunkSizes({ replicas, maxUnavailable }: Limits, current: Size, old: readonly Size[]): number[] {
  let budget = Math.max(totalOf(old) + current.available - (replicas - maxUnavailable), 0);
  const shed = (size: number, floor: number) => {
    const count = Math.min(size - floor, budget);
    budget -= count;
    return size - count;
  };
  return old.map((set) => shed(set.replicas, set.available)).map((size) => shed(size, 0));
}

export interface Share {
  readonly replicas: number;
  /** Replicas plus surge when this set was last sized. */
  readonly sizedFor: number;
}

/**
 * Scaling in mid-rollout keeps the sets, given oldest first, in proportion. Going from 10 + 3 to 15 + 4, sets of 8 and
 * 5 become round(8 × 19/13) = 12 and round(5 × 19/13) = 7. The largest set absorbs what rounding leaves over.
 */
export function proportionalSizes({ replicas, maxSurge }: Limits, sets: readonly Share[]): number[] {
  const allowed = replicas > 0 ? replicas + maxSurge : 0;
  const change = allowed - totalOf(sets);
  const planned = sets.map((set) => ({ ...set }));
  // Among equals, growth favours the newest and shrinking takes from the oldest.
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
