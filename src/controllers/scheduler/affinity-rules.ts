// Pod affinity and anti-affinity: the pod's own terms, and those of placed pods that it would fall under.
import type { Pod } from "../../model/generated/types.ts";
import type { Host } from "./ledger.ts";
import { groupOfTerm, isInGroup, type Leaning, leaningsOf } from "./pod-groups.ts";
import { countByDomain, crowded, domainOf, type FilterRule, type ScoreRule, type Situation, unfit } from "./rule.ts";

/** A term, and how many of the pods at its other end each domain has. */
interface Pull extends Leaning {
  readonly counts: ReadonlyMap<string, number>;
}

const notNear = unfit("node(s) didn't match pod affinity rules");
const tooNear = crowded("node(s) didn't match pod anti-affinity rules");
const unwelcome = crowded("node(s) didn't satisfy existing pods anti-affinity rules");

const countAt = (host: Host, { term, counts }: Pull) => {
  const domain = domainOf(host, term.topologyKey);
  return domain === undefined ? 0 : (counts.get(domain) ?? 0);
};

function ownPulls(pod: Pod, { ledger, view }: Situation, wants: (leaning: Leaning) => boolean): Pull[] {
  return leaningsOf(pod)
    .filter(wants)
    .map((leaning) => {
      const tally = ledger.tally(groupOfTerm(leaning.term, pod.metadata.namespace ?? "", view), view);
      return { ...leaning, counts: countByDomain(tally, leaning.term.topologyKey) };
    });
}

function othersPulls(pod: Pod, { ledger, view }: Situation, wants: (leaning: Leaning) => boolean): Pull[] {
  return ledger
    .leaningsNear(pod)
    .filter((held) => wants(held) && isInGroup(pod, groupOfTerm(held.term, held.namespace, view)))
    .map((held) => ({ ...held, counts: countByDomain(held.holders, held.term.topologyKey) }));
}

const attracts = ({ isRequired, weight }: Leaning) => isRequired && weight > 0;
const repels = ({ isRequired, weight }: Leaning) => isRequired && weight < 0;

export const podAffinityFilter: FilterRule = (pod, situation) => {
  const near = ownPulls(pod, situation, attracts);
  const apart = ownPulls(pod, situation, repels);
  const shunnedBy = othersPulls(pod, situation, repels);
  if (near.length + apart.length + shunnedBy.length === 0) return undefined;
  // The first of a group that wants to be together has nobody to be near yet.
  const isFirst = near.every(
    ({ term, counts }) =>
      counts.size === 0 && isInGroup(pod, groupOfTerm(term, pod.metadata.namespace ?? "", situation.view)),
  );
  return (host) => {
    const isNear = (pull: Pull) =>
      isFirst ? domainOf(host, pull.term.topologyKey) !== undefined : countAt(host, pull) > 0;
    if (!near.every(isNear)) return notNear;
    if (apart.some((pull) => countAt(host, pull) > 0)) return tooNear;
    return shunnedBy.some((pull) => countAt(host, pull) > 0) ? unwelcome : undefined;
  };
};

export const podAffinityScore: ScoreRule = (pod, hosts, situation) => {
  const pulls = [
    ...ownPulls(pod, situation, ({ isRequired }) => !isRequired),
    ...othersPulls(pod, situation, (leaning) => !repels(leaning)),
  ];
  if (pulls.length === 0) return undefined;
  const sums = hosts.map((host) => pulls.reduce((sum, pull) => sum + pull.weight * countAt(host, pull), 0));
  const least = Math.min(...sums);
  const most = Math.max(...sums);
  return most > least ? sums.map((sum) => (100 * (sum - least)) / (most - least)) : undefined;
};
