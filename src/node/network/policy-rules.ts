// Renders NetworkPolicies as one nftables table, with no I/O. Only addresses, numbers and protocols reach it.
import { formatRange, parseRange } from "../../model/values/addresses.ts";
import { type Allowance, allows, type Destination, type Isolation } from "./allowances.ts";
import { BRIDGE } from "./bridge.ts";
import { removalOf } from "./nftables.ts";

export const POLICY_TABLE = "inet wherry-policies";

/** A port on the bridge's address that stands for others, by which policies know it. */
export interface StandIn extends Destination {
  readonly standsFor: readonly Destination[];
}

const setOf = (items: readonly string[]) => `{ ${[...new Set(items)].sort().join(", ")} }`;

/** An `except` need not be written with its network's address. */
function networkIn(cidr: string): string[] {
  const range = parseRange(cidr);
  return range?.family === 4 ? [formatRange(range)] : [];
}

function ruleOf({ peers, block, subjects, protocol, ports }: Allowance, direction: Isolation["direction"]): string {
  const [peer, subject] = direction === "Ingress" ? ["ip saddr", "ip daddr"] : ["ip daddr", "ip saddr"];
  return [
    peers ? `${peer} ${setOf(peers)}` : [],
    block ? `${peer} ${networkIn(block.cidr)}` : [],
    block?.except?.flatMap(networkIn).map((network) => `${peer} != ${network}`) ?? [],
    subjects ? `${subject} ${setOf(subjects)}` : [],
    protocol ? `meta l4proto ${protocol.toLowerCase()}` : [],
    ports ? `th dport ${[...new Set(ports)].join("-")}` : [],
    "accept",
  ]
    .flat()
    .join(" ");
}

function chainOf({ direction, allowances }: Isolation, standIns: readonly StandIn[]): string {
  const isAllowed = ({ standsFor }: StandIn) => standsFor.some((to) => allowances.some((each) => allows(each, to)));
  const toStandIns = (direction === "Egress" ? standIns.filter(isAllowed) : []).map(
    ({ ip, protocol, port }): Allowance => ({ peers: [ip], protocol, ports: [port, port] }),
  );
  return [...allowances, ...toStandIns].map((allowance) => ruleOf(allowance, direction)).join("\n    ");
}

/** Sends a new connection to the chain of each policy that selects its pod, and drops it if none accepts. */
function dispatchOf(isolations: readonly Isolation[], wanted: Isolation["direction"]): string {
  const subject = wanted === "Ingress" ? "ip daddr" : "ip saddr";
  const isolated = isolations.flatMap(({ direction, subjects }) => (direction === wanted ? subjects : []));
  if (isolated.length === 0) return "";
  return [
    "ct state established,related accept",
    // A pod cannot block access to itself, as through a Service.
    `ip saddr . ip daddr ${setOf(isolated.map((ip) => `${ip} . ${ip}`))} accept`,
    ...isolations.flatMap(({ direction, subjects }, index) =>
      direction === wanted ? `${subject} ${setOf(subjects)} jump policy-${index}` : [],
    ),
    `${subject} ${setOf(isolated)} drop`,
  ].join("\n    ");
}

/**
 * Replaces the table in one transaction. Its chains come after the translation of Services' addresses, and each hooked
 * chain must accept a packet. A node's own connections to its pods pass none of them.
 */
export function policyTableOf(isolations: readonly Isolation[], standIns: readonly StandIn[]): string {
  if (isolations.length === 0) return removalOf(POLICY_TABLE);
  // Pods have link-local IPv6 addresses, over which they could otherwise pass the rules.
  const dropIpv6 = `iifname "${BRIDGE}" meta nfproto ipv6 drop`;
  return `${removalOf(POLICY_TABLE)}table ${POLICY_TABLE} {
${isolations.map((isolation, index) => `  chain policy-${index} {\n    ${chainOf(isolation, standIns)}\n  }`).join("\n")}
  chain from-pods {
    ${dropIpv6}
    ${dispatchOf(isolations, "Egress")}
  }
  chain to-pods {
    type filter hook forward priority 0;
    ${dispatchOf(isolations, "Ingress")}
  }
  chain forwarded { type filter hook forward priority -1; jump from-pods; }
  chain to-node { type filter hook input priority -1; jump from-pods; }
}
`;
}
