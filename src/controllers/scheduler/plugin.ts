import type { View } from "../../informers/view.ts";
import type { PersistentVolume, Pod } from "../../model/generated/types.ts";
import type { CountByNode, NodeInfo, SchedulerCache } from "./cache.ts";

export interface CycleState {
  readonly cache: SchedulerCache;
  readonly view: View;
  /** The volumes that were reserved for other pods earlier in this batch. */
  readonly takenVolumes: Set<PersistentVolume>;
}

/** Why a node is ruled out, in upstream's words. */
export interface FilterFailure {
  readonly reasons: readonly string[];
  /** Whether evicting pods from the node could help. */
  readonly isResolvableByPreemption: boolean;
}

export const unresolvable = (reason: string): FilterFailure => ({ reasons: [reason], isResolvableByPreemption: false });
export const unschedulable = (...reasons: string[]): FilterFailure => ({ reasons, isResolvableByPreemption: true });

export type NodeFilter = (nodeInfo: NodeInfo) => FilterFailure | undefined;

/** Prepares a filter once for a pod. It returns undefined if the plugin does not apply to that pod. */
export type FilterPlugin = (pod: Pod, state: CycleState) => NodeFilter | undefined;

/** Scores each node from 0 to 100, or returns undefined if the plugin has no preference. */
export type ScorePlugin = (
  pod: Pod,
  nodeInfos: readonly NodeInfo[],
  state: CycleState,
) => readonly number[] | undefined;

export const domainOf = ({ labels }: NodeInfo, topologyKey: string) => labels.get(topologyKey);

export function countByDomain(
  counts: CountByNode,
  topologyKey: string,
  includes?: (nodeInfo: NodeInfo) => boolean,
): Map<string, number> {
  const totals = new Map<string, number>();
  for (const [nodeInfo, count] of counts) {
    const domain = domainOf(nodeInfo, topologyKey);
    if (domain !== undefined && (includes?.(nodeInfo) ?? true)) totals.set(domain, (totals.get(domain) ?? 0) + count);
  }
  return totals;
}
