// Which nodes change their pod next. These rules apply once no node lacks a pod or has one too many.
import type { DaemonSetUpdateStrategy, Pod } from "../../model/generated/types.ts";
import { resolveCount } from "../../model/meta/object.ts";
import { countOf } from "../shared/lists.ts";

interface RolloutPod {
  readonly pod: Pod;
  readonly isAvailable: boolean;
}

/** A node with its running pods, of which there are two only during a surge. */
export interface RolloutNode {
  readonly nodeName: string;
  /** Whether a new pod may be put on the node. */
  readonly isWanted: boolean;
  readonly outdated: RolloutPod | undefined;
  readonly updated: RolloutPod | undefined;
}

export interface DaemonSetRolloutLimits {
  readonly maxSurge: number;
  readonly maxUnavailable: number;
}

/** Resolves `maxSurge` and `maxUnavailable`. Unlike a Deployment's, both round up: 10% of 3 nodes is 1. */
export function limitsOf(
  { type, rollingUpdate = {} }: DaemonSetUpdateStrategy,
  desired: number,
): DaemonSetRolloutLimits {
  if (type === "OnDelete") return { maxSurge: 0, maxUnavailable: 0 };
  const maxSurge = resolveCount(rollingUpdate.maxSurge ?? 0, desired, "up");
  const maxUnavailable = resolveCount(rollingUpdate.maxUnavailable ?? 0, desired, "up");
  return { maxSurge, maxUnavailable: desired > 0 && maxSurge + maxUnavailable === 0 ? 1 : maxUnavailable };
}

/**
 * The outdated pods to delete: all that are unavailable, and available ones while the limit allows. With a limit of 2,
 * one unavailable pod and three available, the unavailable pod and one other go.
 */
export function podsToReplace(rolloutNodes: readonly RolloutNode[], maxUnavailable: number): Pod[] {
  const down = countOf(rolloutNodes, ({ outdated, updated }) => !(outdated ?? updated)?.isAvailable);
  const outdated = rolloutNodes.map((node) => node.outdated).filter((pod) => pod !== undefined);
  const working = outdated.filter(({ isAvailable }) => isAvailable).slice(0, Math.max(maxUnavailable - down, 0));
  return [...outdated.filter(({ isAvailable }) => !isAvailable), ...working].map(({ pod }) => pod);
}

/**
 * The nodes that get a second pod: all whose old pod is unavailable, and others while fewer than `maxSurge` have two.
 */
export function nodesToSurge(rolloutNodes: readonly RolloutNode[], maxSurge: number): string[] {
  const surging = countOf(rolloutNodes, ({ outdated, updated }) => Boolean(outdated && updated));
  const waiting = rolloutNodes.filter(({ isWanted, outdated, updated }) => isWanted && outdated && !updated);
  const working = waiting.filter(({ outdated }) => outdated?.isAvailable).slice(0, Math.max(maxSurge - surging, 0));
  return [...waiting.filter(({ outdated }) => !outdated?.isAvailable), ...working].map(({ nodeName }) => nodeName);
}

/** The old pods to delete from nodes that can take no new pod. They go once enough pods are available elsewhere. */
export function podsOnIneligibleNodes(rolloutNodes: readonly RolloutNode[]): Pod[] {
  const serving = countOf(rolloutNodes, ({ outdated, updated }) =>
    Boolean(outdated?.isAvailable || updated?.isAvailable),
  );
  const spare = serving - countOf(rolloutNodes, ({ isWanted }) => isWanted);
  return rolloutNodes
    .flatMap(({ isWanted, outdated, updated }) =>
      !isWanted && !updated && outdated?.isAvailable ? [outdated.pod] : [],
    )
    .slice(0, Math.max(spare, 0));
}
