// What NetworkPolicies allow the pods of one node, in terms of addresses and port numbers.
import { isIPv4 } from "node:net";
import { indexOn } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { endpointSlices, networkPolicies } from "../../model/generated/resources.ts";
import type { EndpointSlice, IPBlock, NetworkPolicy, NetworkPolicyPort, Pod } from "../../model/generated/types.ts";
import {
  namedPortOf,
  orAll,
  PEER_GROUP_ANNOTATION,
  PEERS_NAMESPACE,
  type PeerGroup,
  peerGroupKey,
  peerGroupOf,
  portNumberIn,
} from "../../model/kinds/policy-peers.ts";
import { matchesSelector } from "../../model/meta/label-selector.ts";
import { contains, parseAddress, parseRange } from "../../model/values/addresses.ts";

export interface Subject {
  readonly pod: Pod;
  readonly ip: string;
}

/** A connection is allowed if it meets all that is set. */
export interface Allowance {
  readonly peers?: readonly string[] | undefined;
  readonly block?: IPBlock | undefined;
  /** Narrows the allowance to these of the policy's pods. */
  readonly subjects?: readonly string[];
  readonly protocol?: string | undefined;
  readonly ports?: readonly [first: number, last: number] | undefined;
}

/** One direction of one policy. */
export interface Isolation {
  readonly direction: "Ingress" | "Egress";
  readonly subjects: readonly string[];
  readonly allowances: readonly Allowance[];
}

const byPeerGroup = indexOn<EndpointSlice>(({ metadata }) =>
  metadata.namespace === PEERS_NAMESPACE ? metadata.annotations?.[PEER_GROUP_ANNOTATION] : undefined,
);

/** A group that the leader has not listed yet has no members, so its connections are dropped until then. */
function membersOf(view: View, group: PeerGroup): { ips: string[]; port: number | undefined }[] {
  return view.lookup(endpointSlices, byPeerGroup, peerGroupKey(group)).map(({ endpoints, ports }) => ({
    ips: (endpoints ?? []).flatMap(({ addresses }) => addresses ?? []).filter((ip) => isIPv4(ip)),
    port: ports?.[0]?.port,
  }));
}

const addressesIn = (view: View, group: PeerGroup | undefined) =>
  group && membersOf(view, group).flatMap(({ ips }) => ips);

function numbered({ protocol, port, endPort }: NetworkPolicyPort): Allowance {
  return { protocol, ports: typeof port === "number" ? [port, endPort ?? port] : undefined };
}

function ingressOf(view: View, policy: NetworkPolicy, subjects: readonly Subject[]): Allowance[] {
  const resolve = (port: NetworkPolicyPort): Allowance[] => {
    const named = namedPortOf(port);
    if (!named) return [numbered(port)];
    return subjects.flatMap(({ pod, ip }) => {
      const number = portNumberIn(pod, named);
      return number ? { ...numbered({ ...port, port: number }), subjects: [ip] } : [];
    });
  };
  return (policy.spec.ingress ?? []).flatMap(({ from, ports }) =>
    orAll(from).flatMap((peer) => {
      const source = { peers: addressesIn(view, peerGroupOf(policy, peer)), block: peer.ipBlock };
      return orAll(ports).flatMap((port) => resolve(port).map((destination) => ({ ...source, ...destination })));
    }),
  );
}

function egressOf(view: View, policy: NetworkPolicy): Allowance[] {
  return (policy.spec.egress ?? []).flatMap(({ to, ports }) =>
    orAll(to).flatMap((peer) =>
      orAll(ports).flatMap((port): Allowance[] => {
        const group = peerGroupOf(policy, peer, namedPortOf(port));
        const block = peer.ipBlock;
        if (!group?.namedPort) return [{ peers: addressesIn(view, group), block, ...numbered(port) }];
        return membersOf(view, group).flatMap(({ ips: peers, port: number }) =>
          number ? { peers, block, ...numbered({ ...port, port: number }) } : [],
        );
      }),
    ),
  );
}

const canMatch = ({ peers, block }: Allowance) =>
  peers?.length !== 0 && (!block || parseRange(block.cidr)?.family === 4);

export function isolationsOf(view: View, ownPods: readonly Subject[]): Isolation[] {
  const namespaces = new Set(ownPods.map(({ pod }) => pod.metadata.namespace));
  return [...namespaces]
    .flatMap((namespace) => view.inNamespace(networkPolicies, namespace))
    .flatMap((policy) => {
      const { podSelector = {}, policyTypes = [] } = policy.spec;
      const subjects = ownPods.filter(
        ({ pod: { metadata } }) =>
          metadata.namespace === policy.metadata.namespace && matchesSelector(metadata.labels, podSelector),
      );
      if (subjects.length === 0) return [];
      return policyTypes.map((direction) => ({
        direction,
        subjects: subjects.map(({ ip }) => ip),
        allowances: (direction === "Ingress" ? ingressOf(view, policy, subjects) : egressOf(view, policy)).filter(
          canMatch,
        ),
      }));
    });
}

export interface Destination {
  readonly ip: string;
  readonly protocol: string;
  readonly port: number;
}

export function allows({ peers, block, protocol, ports }: Allowance, to: Destination): boolean {
  const address = parseAddress(to.ip);
  const isIn = (cidr: string) => address !== undefined && contains(parseRange(cidr), address);
  const [first, last] = ports ?? [to.port, to.port];
  return (
    (!peers || peers.includes(to.ip)) &&
    (!block || (isIn(block.cidr) && !block.except?.some(isIn))) &&
    (!protocol || protocol === to.protocol) &&
    to.port >= first &&
    to.port <= last
  );
}
