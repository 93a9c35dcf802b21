// Which nodes change their pod next. These rules apply once no node lacks a pod or has one too many.
import type { DaemonSetUpdateStrategy, Pod } from "../../model/generated/types.ts";
import { resolveCount } from "../../model/meta/object.ts";
import { countOf } from "../shared/lists.ts";

export interface Daemon {
  readonly pod: Pod;
  readonly isAvailable: boolean;
}

/** A node with its running pods, of which there are two only during a surge. */
export interface Slot {
  readonly nodeName: string;
  /** Whether a new pod may be put here. */
  readonly isWanted: boolean;
  readonly outdated: Daemon | undefined;
  readonly updated: Daemon | undefined;
}

export interface Limits {
  readonly maxSurge: number;
  readonly maxUnavailable: number;
}

/** Unlike a Deployment's, both round up: 10% of 3 nodes is 1. */
export function limitsOf({ type, rollingUpdate = {} }: DaemonSetUpdateStrategy, desired: number): Limits {
  if (type === "OnDelete") return { maxSurge: 0, maxUnavailable: 0 };
  const maxSurge = resolveCount(rollingUpdate.maxSurge ?? 0, desired, "up");
  const maxUnavailable = resolveCount(rollingUpdate.maxUnavailable ?? 0, desired, "up");
  return { maxSurge, maxUnavailable: desired > 0 && maxSurge + maxUnavailable === 0 ? 1 : maxUnavailable };
}

/**
 * Outdated pods that are down go at once, and working ones while the limit allows. With a limit of 2, one node down
 * and three working, the broken pod and one other go.
 */
export function podsToReplace(slots: readonly Slot[], maxUnavailable: number): Pod[] {
  const down = countOf(slots, ({ outdated, updated }) => !(outdated ?? updated)?.isAvailable);
  const outdated = slots.flatMap((slot) => slot.outdated ?? []);
  const working = outdated.filter(({ isAvailable }) => isAvailable).slice(0, Math.max(maxUnavailable - down, 0));
  return [...outdated.filter(({ isAvailable }) => !isAvailable), ...working].map(({ pod }) => pod);
}

/** Nodes whose old pod is down get a second pod at once, and others while fewer than `maxSurge` have two. */
export function nodesToSurge(slots: readonly Slot[], maxSurge: number): string[] {
  const surging = countOf(slots, ({ outdated, updated }) => Boolean(outdated && updated));
  const waiting = slots.filter(({ isWanted, outdated, updated }) => isWanted && outdated && !updated);
  const working = waiting.filter(({ outdated }) => outdated?.isAvailable).slice(0, Math.max(maxSurge - surging, 0));
  return [...waiting.filter(({ outdated }) => !outdated?.isAvailable), ...working].map(({ nodeName }) => nodeName);
}

/** Under a surge, an old pod on a node that can take no new one goes only once the wanted nodes make up for it. */
export function strandedPods(slots: readonly Slot[]): Pod[] {
  const serving = countOf(slots, ({ outdated, updated }) => Boolean(outdated?.isAvailable || updated?.isAvailable));
  const spare = serving - countOf(slots, ({ isWanted }) => isWanted);
  return slots
    .flatMap(({ isWanted, outdated, updated }) =>
      !isWanted && !updated && outdated?.isAvailable ? [outdated.pod] : [],
    )
    .slice(0, Math.max(spare, 0));
}
