// The filter and score plugins that look at one node at a time.

import type { Taint } from "../../model/generated/types.ts";
import { findUntoleratedTaint, matchesNodeTerm, selectsNode, tolerates } from "../../model/kinds/placement.ts";
import { hostPortsClash, requestsOf, reservedHostPortsOf } from "../../model/kinds/pod-requests.ts";
import type { NodeInfo } from "./cache.ts";
import { type FilterPlugin, type ScorePlugin, unresolvable, unschedulable } from "./plugin.ts";

const cordon: Taint = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };
export const filteringEffects = ["NoSchedule", "NoExecute"] as const;
const cordoned = unresolvable("node(s) were unschedulable");
const tainted = unresolvable("node(s) had untolerated taint(s)");
const unselected = unresolvable("node(s) didn't match Pod's node affinity/selector");
const portTaken = unschedulable("node(s) didn't have free ports for the requested pod ports");

export const nodeFilter: FilterPlugin =
  ({ spec }, { view }) =>
  ({ node }) => {
    if (node.spec.unschedulable && !spec.tolerations?.some((each) => tolerates(each, cordon))) return cordoned;
    const taint = node.spec.taints && findUntoleratedTaint(spec, node, filteringEffects);
    if (taint)
      return view.release.minor >= 34
        ? tainted
        : unresolvable(`node(s) had untolerated taint {${taint.key}: ${taint.value ?? ""}}`);
    return selectsNode(spec, node) ? undefined : unselected;
  };

export const hostPortFilter: FilterPlugin = ({ spec }, { view: { release } }) => {
  const wanted = reservedHostPortsOf(spec, release);
  if (wanted.length === 0) return undefined;
  return ({ podsWithHostPorts }) => {
    const taken = podsWithHostPorts.flatMap((other) => reservedHostPortsOf(other.spec, release));
    return wanted.some((port) => taken.some((other) => hostPortsClash(port, other))) ? portTaken : undefined;
  };
};

export const resourceFilter: FilterPlugin = (pod, { view }) => {
  const requests = [...requestsOf(pod).requests].filter(([, amount]) => amount > 0);
  return (nodeInfo) => {
    const isFull = nodeInfo.pods.size >= (nodeInfo.allocatable.get("pods") ?? 0);
    if (!isFull && requests.every(([name, amount]) => amount <= nodeInfo.free(name))) return undefined;
    const short = requests.filter(([name, amount]) => amount > nodeInfo.free(name));
    return {
      reasons: [...(isFull ? ["Too many pods"] : []), ...short.map(([name]) => `Insufficient ${name}`)],
      isResolvableByPreemption:
        view.release.minor < 34 || short.every(([name, amount]) => amount <= (nodeInfo.allocatable.get(name) ?? 0)),
    };
  };
};

function relativeToBest(values: number[]): number[] | undefined {
  const best = Math.max(...values);
  return best > 0 ? values.map((value) => Math.floor((100 * value) / best)) : undefined;
}

export const taintScore: ScorePlugin = ({ spec }, nodeInfos) => {
  if (!nodeInfos.some(({ node }) => node.spec.taints)) return undefined;
  const isUntolerated = (taint: Taint) =>
    taint.effect === "PreferNoSchedule" && !spec.tolerations?.some((each) => tolerates(each, taint));
  return relativeToBest(nodeInfos.map(({ node }) => node.spec.taints?.filter(isUntolerated).length ?? 0))?.map(
    (score) => 100 - score,
  );
};

export const nodeAffinityScore: ScorePlugin = ({ spec }, nodeInfos) => {
  const terms = spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution;
  const weightOf = ({ node }: NodeInfo) =>
    terms?.reduce((sum, { preference, weight }) => sum + (matchesNodeTerm(node, preference) ? weight : 0), 0) ?? 0;
  return terms && relativeToBest(nodeInfos.map(weightOf));
};

const share = (used: number, nodeInfo: NodeInfo, resource: string) =>
  Math.min(used / (nodeInfo.allocatable.get(resource) || 1), 1);

/** Prefers the node with the most free CPU and memory. */
export const leastAllocatedScore: ScorePlugin = (pod, nodeInfos) => {
  const { scoredCpu, scoredMemory } = requestsOf(pod);
  return nodeInfos.map(
    (nodeInfo) =>
      100 -
      50 *
        (share(nodeInfo.scoredCpu + scoredCpu, nodeInfo, "cpu") +
          share(nodeInfo.scoredMemory + scoredMemory, nodeInfo, "memory")),
  );
};

/** Prefers a node whose CPU and memory would be equally used. */
export const balancedAllocationScore: ScorePlugin = (pod, nodeInfos) => {
  const { requests } = requestsOf(pod);
  if (!requests.get("cpu") && !requests.get("memory")) return undefined;
  const used = (nodeInfo: NodeInfo, name: string) =>
    share((nodeInfo.requested.get(name) ?? 0) + (requests.get(name) ?? 0), nodeInfo, name);
  return nodeInfos.map((nodeInfo) => 100 - 50 * Math.abs(used(nodeInfo, "cpu") - used(nodeInfo, "memory")));
};
