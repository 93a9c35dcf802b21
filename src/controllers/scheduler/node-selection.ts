import type { Pod } from "../../model/generated/types.ts";
import type { Random } from "../../model/interfaces/random.ts";
import { podAffinityFilter, podAffinityScore } from "./affinity-plugins.ts";
import type { NodeInfo } from "./cache.ts";
import {
  balancedAllocationScore,
  hostPortFilter,
  leastAllocatedScore,
  nodeAffinityScore,
  nodeFilter,
  resourceFilter,
  taintScore,
} from "./node-plugins.ts";
import {
  type CycleState,
  type FilterFailure,
  type FilterPlugin,
  type NodeFilter,
  type ScorePlugin,
  unresolvable,
} from "./plugin.ts";
import { spreadFilter, spreadScore } from "./spread-plugins.ts";
import { volumeLimitFilter } from "./volume-limits.ts";
import { volumeFilter } from "./volume-plugins.ts";

/** The filters in upstream's order, which matters because a node is reported under the first filter that it fails. */
const filterPlugins: readonly FilterPlugin[] = [
  nodeFilter,
  hostPortFilter,
  resourceFilter,
  volumeLimitFilter,
  volumeFilter,
  spreadFilter,
  podAffinityFilter,
];

/** The score plugins, with upstream's weights. */
const scorePlugins: readonly (readonly [ScorePlugin, number])[] = [
  [taintScore, 3],
  [nodeAffinityScore, 2],
  [spreadScore, 2],
  [podAffinityScore, 2],
  [leastAllocatedScore, 1],
  [balancedAllocationScore, 1],
];

/** Filtering stops at this many feasible nodes. In a large cluster, the best of them is good enough. */
const CANDIDATES_MAX = 100;
const notNamed = unresolvable("node(s) didn't satisfy plugin(s) [NodeAffinity]");

export type ScheduleResult =
  { readonly nodeInfo: NodeInfo } | { readonly failures: ReadonlyMap<NodeInfo, FilterFailure> };

export function filterFor(pod: Pod, state: CycleState): NodeFilter {
  const filters = filterPlugins.flatMap((plugin) => plugin(pod, state) ?? []);
  return (nodeInfo) => {
    for (const filter of filters) {
      const failure = filter(nodeInfo);
      if (failure) return failure;
    }
    return undefined;
  };
}

/**
 * The nodes that a pod requires by name, as a DaemonSet's pods do. The list is empty if its terms contradict each
 * other, and undefined if it names no node.
 */
export function namedNodes({ spec }: Pod): string[] | undefined {
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const named = terms?.map(({ matchFields = [] }) => matchFields.filter(({ operator }) => operator === "In"));
  if (!named?.length || named.some((fields) => fields.length === 0)) return undefined;
  const agreed = named.flatMap(
    (fields) => fields[0]?.values?.filter((name) => fields.every(({ values }) => values?.includes(name))) ?? [],
  );
  return [...new Set(agreed)];
}

export function findNode(pod: Pod, state: CycleState, random: Random): ScheduleResult {
  const { cache } = state;
  const filter = filterFor(pod, state);
  const nominated = cache.nodeInfo(cache.pendingVolumeNodes.get(pod.metadata.uid) ?? pod.status.nominatedNodeName);
  if (nominated && !filter(nominated)) return { nodeInfo: nominated };

  const nodeInfos = namedNodes(pod)?.flatMap((name) => cache.nodeInfo(name) ?? []) ?? cache.nodeInfos;
  const candidates: NodeInfo[] = [];
  // A random start samples a large cluster evenly, and breaks ties between equal nodes.
  const start = random.below(nodeInfos.length);
  for (let step = 0; step < nodeInfos.length && candidates.length < CANDIDATES_MAX; step++) {
    const nodeInfo = nodeInfos[(start + step) % nodeInfos.length];
    if (nodeInfo && !filter(nodeInfo)) candidates.push(nodeInfo);
  }
  const nodeInfo = candidates.length > 1 ? bestOf(pod, candidates, state) : candidates[0];
  if (nodeInfo) return { nodeInfo };
  const failureAt = (each: NodeInfo) =>
    (nodeInfos === cache.nodeInfos || nodeInfos.includes(each) ? filter(each) : undefined) ?? notNamed;
  return { failures: new Map(cache.nodeInfos.map((each) => [each, failureAt(each)])) };
}

function bestOf(pod: Pod, nodeInfos: readonly NodeInfo[], state: CycleState): NodeInfo | undefined {
  let totals = nodeInfos.map(() => 0);
  for (const [plugin, weight] of scorePlugins) {
    const scores = plugin(pod, nodeInfos, state);
    if (scores) totals = totals.map((total, index) => total + weight * (scores[index] ?? 0));
  }
  return nodeInfos[totals.indexOf(Math.max(...totals))];
}

/** Builds a message such as `0/3 nodes are available: 1 Insufficient cpu, 2 node(s) were unschedulable.` */
export function describeFailures(nodeCount: number, reasons: readonly string[]): string {
  const counts = new Map<string, number>();
  for (const reason of reasons) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  const parts = [...counts].map(([reason, count]) => `${count} ${reason}`);
  return noneAvailable(nodeCount, parts.sort().join(", "));
}

export const noneAvailable = (nodeCount: number, why: string) => `0/${nodeCount} nodes are available: ${why}.`;
