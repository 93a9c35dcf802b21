// Rules that look at one node at a time.
import type { ContainerPort, Taint } from "../../model/generated/types.ts";
import { findUntoleratedTaint, matchesNodeTerm, selectsNode, tolerates } from "../../model/kinds/placement.ts";
import { demandOf } from "./demand.ts";
import type { Host } from "./ledger.ts";
import { crowded, type FilterRule, type ScoreRule, unfit } from "./rule.ts";

const cordon: Taint = { key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" };
export const repellingEffects = ["NoSchedule", "NoExecute"] as const;
const cordoned = unfit("node(s) were unschedulable");
const tainted = unfit("node(s) had untolerated taint(s)");
const unselected = unfit("node(s) didn't match Pod's node affinity/selector");
const portTaken = crowded("node(s) didn't have free ports for the requested pod ports");

export const nodeFilter: FilterRule =
  ({ spec }) =>
  ({ node }) => {
    if (node.spec.unschedulable && !spec.tolerations?.some((each) => tolerates(each, cordon))) return cordoned;
    if (node.spec.taints && findUntoleratedTaint(spec, node, repellingEffects)) return tainted;
    return selectsNode(spec, node) ? undefined : unselected;
  };

function clash(a: ContainerPort, b: ContainerPort): boolean {
  const first = a.hostIP ?? "0.0.0.0";
  const second = b.hostIP ?? "0.0.0.0";
  const sharesAddress = first === second || first === "0.0.0.0" || second === "0.0.0.0";
  return a.hostPort === b.hostPort && a.protocol === b.protocol && sharesAddress;
}

export const hostPortFilter: FilterRule = (pod) => {
  const wanted = demandOf(pod).hostPorts;
  if (wanted.length === 0) return undefined;
  return ({ hostPorts }) =>
    wanted.some((port) => hostPorts.some((taken) => clash(port, taken))) ? portTaken : undefined;
};

export const resourceFilter: FilterRule = (pod) => {
  const requests = [...demandOf(pod).requests].filter(([, amount]) => amount > 0);
  return (host) => {
    const isFull = host.pods.size >= (host.allocatable.get("pods") ?? 0);
    if (!isFull && requests.every(([name, amount]) => amount <= host.free(name))) return undefined;
    const short = requests.filter(([name, amount]) => amount > host.free(name));
    return {
      reasons: [...(isFull ? ["Too many pods"] : []), ...short.map(([name]) => `Insufficient ${name}`)],
      isCrowding: short.every(([name, amount]) => amount <= (host.allocatable.get(name) ?? 0)),
    };
  };
};

function relativeToBest(values: number[]): number[] | undefined {
  const best = Math.max(...values);
  return best > 0 ? values.map((value) => Math.floor((100 * value) / best)) : undefined;
}

export const taintScore: ScoreRule = ({ spec }, hosts) => {
  if (!hosts.some(({ node }) => node.spec.taints)) return undefined;
  const repels = (taint: Taint) =>
    taint.effect === "PreferNoSchedule" && !spec.tolerations?.some((each) => tolerates(each, taint));
  return relativeToBest(hosts.map(({ node }) => node.spec.taints?.filter(repels).length ?? 0))?.map(
    (score) => 100 - score,
  );
};

export const nodeAffinityScore: ScoreRule = ({ spec }, hosts) => {
  const terms = spec.affinity?.nodeAffinity?.preferredDuringSchedulingIgnoredDuringExecution;
  const weightOf = ({ node }: Host) =>
    terms?.reduce((sum, { preference, weight }) => sum + (matchesNodeTerm(node, preference) ? weight : 0), 0) ?? 0;
  return terms && relativeToBest(hosts.map(weightOf));
};

const share = (used: number, host: Host, resource: string) => Math.min(used / (host.allocatable.get(resource) || 1), 1);

/** The emptier, the better. */
export const roomScore: ScoreRule = (pod, hosts) => {
  const { scoredCpu, scoredMemory } = demandOf(pod);
  return hosts.map(
    (host) =>
      100 -
      50 * (share(host.scoredCpu + scoredCpu, host, "cpu") + share(host.scoredMemory + scoredMemory, host, "memory")),
  );
};

/** Prefers a node whose CPU and memory would be equally used. */
export const balanceScore: ScoreRule = (pod, hosts) => {
  const { requests } = demandOf(pod);
  if (!requests.get("cpu") && !requests.get("memory")) return undefined;
  const used = (host: Host, name: string) =>
    share((host.requested.get(name) ?? 0) + (requests.get(name) ?? 0), host, name);
  return hosts.map((host) => 100 - 50 * Math.abs(used(host, "cpu") - used(host, "memory")));
};
