import type { View } from "../../informers/view.ts";
import type { PersistentVolume, Pod } from "../../model/generated/types.ts";
import type { CountByHost, Host, Ledger } from "./ledger.ts";

export interface Situation {
  readonly ledger: Ledger;
  readonly view: View;
  /** Reserved for other pods earlier in this decision. */
  readonly takenVolumes: Set<PersistentVolume>;
}

/** Why a node is ruled out, in upstream's words. */
export interface Refusal {
  readonly reasons: readonly string[];
  /** Whether evicting pods from the node could help. */
  readonly isCrowding: boolean;
}

export const unfit = (reason: string): Refusal => ({ reasons: [reason], isCrowding: false });
export const crowded = (...reasons: string[]): Refusal => ({ reasons, isCrowding: true });

export type Filter = (host: Host) => Refusal | undefined;

/** Does its preparation once for a pod, and gives nothing if it has no bearing on that pod. */
export type FilterRule = (pod: Pod, situation: Situation) => Filter | undefined;

/** Gives each of the hosts from 0 to 100, or nothing if it has no preference. */
export type ScoreRule = (pod: Pod, hosts: readonly Host[], situation: Situation) => readonly number[] | undefined;

export const domainOf = ({ labels }: Host, topologyKey: string) => labels.get(topologyKey);

export function countByDomain(
  counts: CountByHost,
  topologyKey: string,
  includes?: (host: Host) => boolean,
): Map<string, number> {
  const totals = new Map<string, number>();
  for (const [host, count] of counts) {
    const domain = domainOf(host, topologyKey);
    if (domain !== undefined && (includes?.(host) ?? true)) totals.set(domain, (totals.get(domain) ?? 0) + count);
  }
  return totals;
}
