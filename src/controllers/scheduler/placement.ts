import type { Pod } from "../../model/generated/types.ts";
import type { Random } from "../../model/interfaces/random.ts";
import { podAffinityFilter, podAffinityScore } from "./affinity-rules.ts";
import type { Host } from "./ledger.ts";
import {
  balanceScore,
  hostPortFilter,
  nodeAffinityScore,
  nodeFilter,
  resourceFilter,
  roomScore,
  taintScore,
} from "./node-rules.ts";
import { type Filter, type FilterRule, type Refusal, type ScoreRule, type Situation, unfit } from "./rule.ts";
import { spreadFilter, spreadScore } from "./spread-rules.ts";
import { volumeFilter } from "./volume-rules.ts";

/** In upstream's order: a node is reported under the first that refuses it. */
const filterRules: readonly FilterRule[] = [
  nodeFilter,
  hostPortFilter,
  resourceFilter,
  volumeFilter,
  spreadFilter,
  podAffinityFilter,
];

/** With upstream's weights. */
const scoreRules: readonly (readonly [ScoreRule, number])[] = [
  [taintScore, 3],
  [nodeAffinityScore, 2],
  [spreadScore, 2],
  [podAffinityScore, 2],
  [roomScore, 1],
  [balanceScore, 1],
];

/** In a large cluster, the best of this many is good enough. */
const CANDIDATES_MAX = 100;
const notNamed = unfit("node(s) didn't satisfy plugin(s) [NodeAffinity]");

export type Placement = { readonly host: Host } | { readonly refusals: ReadonlyMap<Host, Refusal> };

export function filterFor(pod: Pod, situation: Situation): Filter {
  const filters = filterRules.flatMap((rule) => rule(pod, situation) ?? []);
  return (host) => {
    for (const filter of filters) {
      const refusal = filter(host);
      if (refusal) return refusal;
    }
    return undefined;
  };
}

/** The nodes that a pod asks for by name, as a DaemonSet's pods do. None, if its terms contradict themselves. */
export function namedNodes({ spec }: Pod): string[] | undefined {
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  const named = terms?.map(({ matchFields = [] }) => matchFields.filter(({ operator }) => operator === "In"));
  if (!named?.length || named.some((fields) => fields.length === 0)) return undefined;
  const agreed = named.flatMap(
    (fields) => fields[0]?.values?.filter((name) => fields.every(({ values }) => values?.includes(name))) ?? [],
  );
  return [...new Set(agreed)];
}

export function findPlacement(pod: Pod, situation: Situation, random: Random): Placement {
  const { ledger } = situation;
  const filter = filterFor(pod, situation);
  const nominated = ledger.host(ledger.intended.get(pod.metadata.uid) ?? pod.status.nominatedNodeName);
  if (nominated && !filter(nominated)) return { host: nominated };

  const hosts = namedNodes(pod)?.flatMap((name) => ledger.host(name) ?? []) ?? ledger.hosts;
  const candidates: Host[] = [];
  // Starting anywhere samples a large cluster evenly, and breaks ties between equal nodes.
  const start = random.below(hosts.length);
  for (let step = 0; step < hosts.length && candidates.length < CANDIDATES_MAX; step++) {
    const host = hosts[(start + step) % hosts.length];
    if (host && !filter(host)) candidates.push(host);
  }
  const host = candidates.length > 1 ? bestOf(pod, candidates, situation) : candidates[0];
  if (host) return { host };
  const refusalAt = (each: Host) =>
    (hosts === ledger.hosts || hosts.includes(each) ? filter(each) : undefined) ?? notNamed;
  return { refusals: new Map(ledger.hosts.map((each) => [each, refusalAt(each)])) };
}

function bestOf(pod: Pod, hosts: readonly Host[], situation: Situation): Host | undefined {
  let totals = hosts.map(() => 0);
  for (const [rule, weight] of scoreRules) {
    const scores = rule(pod, hosts, situation);
    if (scores) totals = totals.map((total, index) => total + weight * (scores[index] ?? 0));
  }
  return hosts[totals.indexOf(Math.max(...totals))];
}

/** `0/3 nodes are available: 1 Insufficient cpu, 2 node(s) were unschedulable.` */
export function describeRefusals(nodeCount: number, reasons: readonly string[]): string {
  const counts = new Map<string, number>();
  for (const reason of reasons) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  const parts = [...counts].map(([reason, count]) => `${count} ${reason}`);
  return `0/${nodeCount} nodes are available: ${parts.sort().join(", ")}.`;
}
