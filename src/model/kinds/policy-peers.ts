// A node may not read other nodes' pods. So the leader lists the pods that NetworkPolicies name, in EndpointSlices.
import type { LabelSelector, NetworkPolicy, NetworkPolicyPeer, NetworkPolicyPort, Pod } from "../generated/types.ts";
import { formatSelector } from "../meta/label-selector.ts";
import { isSidecar } from "./pods.ts";

export const PEERS_NAMESPACE = "kube-system";
/** This annotation of a slice holds the key of the group whose members it lists. */
export const PEER_GROUP_ANNOTATION = "node.wherry/peer-group";

/** The pods that one peer selects. Policies that select the same pods share a group. */
export interface PeerGroup {
  /** The name of a namespace, or a selector of namespaces. */
  readonly namespaces: string | LabelSelector;
  readonly pods: LabelSelector;
  /** Only the pods that have this port. Their slices say what its number is. */
  readonly namedPort?: { readonly name: string; readonly protocol: string } | undefined;
}

export function peerGroupKey({ namespaces, pods, namedPort }: PeerGroup): string {
  const scope = typeof namespaces === "string" ? namespaces : `(${formatSelector(namespaces)})`;
  return `${scope}/(${formatSelector(pods)})${namedPort ? `:${namedPort.name}/${namedPort.protocol}` : ""}`;
}

export function namedPortOf({ port, protocol = "TCP" }: NetworkPolicyPort): PeerGroup["namedPort"] {
  return typeof port === "string" ? { name: port, protocol } : undefined;
}

/** A peer that selects no pods is any address, or a block. It needs a group only to look up a port's name. */
export function peerGroupOf(
  { metadata }: NetworkPolicy,
  { namespaceSelector, podSelector }: NetworkPolicyPeer,
  namedPort?: PeerGroup["namedPort"],
): PeerGroup | undefined {
  if (!namespaceSelector && !podSelector) return namedPort && { namespaces: {}, pods: {}, namedPort };
  return { namespaces: namespaceSelector ?? metadata.namespace ?? "", pods: podSelector ?? {}, namedPort };
}

/** A rule with no peers, or no ports, means all of them. An empty item stands for that. */
export function orAll<T extends object>(items: readonly T[] | undefined): readonly Partial<T>[] {
  return items?.length ? items : [{}];
}

export function peerGroupsOf(policy: NetworkPolicy): PeerGroup[] {
  const { ingress = [], egress = [] } = policy.spec;
  return [
    ...ingress.flatMap(({ from = [] }) => from.map((peer) => peerGroupOf(policy, peer))),
    ...egress.flatMap(({ to, ports }) =>
      orAll(to).flatMap((peer) => orAll(ports).map((port) => peerGroupOf(policy, peer, namedPortOf(port)))),
    ),
  ].filter((group) => group !== undefined);
}

export function portNumberIn(
  { spec }: Pod,
  { name, protocol }: NonNullable<PeerGroup["namedPort"]>,
): number | undefined {
  return [...spec.containers, ...(spec.initContainers?.filter(isSidecar) ?? [])]
    .flatMap(({ ports = [] }) => ports)
    .find((port) => port.name === name && port.protocol === protocol)?.containerPort;
}
