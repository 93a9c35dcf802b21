import { type Index, indexOn } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { endpointSlices, namespaces, networkPolicies, nodes, pods, services } from "../../model/generated/resources.ts";
import type { EndpointSlice, NetworkPolicy, Pod } from "../../model/generated/types.ts";
import { dnsService, runtimeOf } from "../../model/kinds/joining.ts";
import { isPodFinished } from "../../model/kinds/pods.ts";
import {
  PEER_GROUP_ANNOTATION,
  PEERS_NAMESPACE,
  type PeerGroup,
  peerGroupKey,
  peerGroupsOf,
  portNumberIn,
} from "../../model/kinds/policy-peers.ts";
import { matchesSelector } from "../../model/meta/label-selector.ts";
import { keyOf, type StringMap } from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import { create, remove, update } from "../runner/actions.ts";
import { type Controller, trigger } from "../runner/controller.ts";

const labels = { "endpointslice.kubernetes.io/managed-by": "policy-peers.node.wherry" };
/** Policies allow DNS by the labels and ports of CoreDNS's pods, so the nodes' own DNS counts as such a pod. */
const dnsLabels = { "k8s-app": "kube-dns" };

interface Member {
  readonly ip: string;
  readonly port: number | undefined;
}

type Content = Pick<EndpointSlice, "endpoints" | "ports">;

const groupCache = new WeakMap<NetworkPolicy, Map<string, PeerGroup>>();

function groupsOf(policy: NetworkPolicy): Map<string, PeerGroup> {
  const groups = groupCache.get(policy) ?? new Map(peerGroupsOf(policy).map((group) => [peerGroupKey(group), group]));
  groupCache.set(policy, groups);
  return groups;
}

const policiesByGroup: Index<NetworkPolicy> = {
  dependsOn: ({ spec }) => spec,
  valuesOf: (policy) => [...groupsOf(policy).keys()],
};
const groupKeyOf = ({ metadata }: EndpointSlice) =>
  metadata.namespace === PEERS_NAMESPACE ? metadata.annotations?.[PEER_GROUP_ANNOTATION] : undefined;
const slicesByGroup = indexOn(groupKeyOf);

function keysWhere(view: View, holds: (group: PeerGroup) => boolean): string[] {
  return view
    .all(networkPolicies)
    .flatMap((policy) => [...groupsOf(policy)].flatMap(([key, group]) => (holds(group) ? key : [])));
}

function selects(view: View, group: PeerGroup, namespace = "", podLabels: StringMap | undefined): boolean {
  if (!matchesSelector(podLabels, group.pods)) return false;
  if (typeof group.namespaces === "string") return group.namespaces === namespace;
  return matchesSelector(view.get(namespaces, { name: namespace })?.metadata.labels, group.namespaces);
}

/** A pod on the host's network has its node's address, and policies treat it as the node. */
const addressOf = (pod: Pod | undefined) =>
  pod && !pod.spec.hostNetwork && !isPodFinished(pod) ? pod.status.podIP : undefined;

function podMembersOf(view: View, group: PeerGroup): Member[] {
  const { namespaces: scope, namedPort } = group;
  const names =
    typeof scope === "string"
      ? [scope]
      : view.select(namespaces, undefined, scope).map(({ metadata }) => metadata.name);
  return names
    .flatMap((namespace) => view.select(pods, namespace, group.pods))
    .flatMap((pod) => {
      const ip = addressOf(pod);
      const node = view.get(nodes, { name: pod.spec.nodeName ?? "" });
      return ip && node && runtimeOf(node) === "cri" ? { ip, port: namedPort && portNumberIn(pod, namedPort) } : [];
    });
}

function dnsMemberOf(view: View, group: PeerGroup): Member[] {
  const { clusterIP: ip, ports } = view.get(services, dnsService)?.spec ?? {};
  const { name, protocol } = group.namedPort ?? {};
  const port = name ? ports?.find((each) => each.name === name && each.protocol === protocol)?.port : undefined;
  return ip && selects(view, group, dnsService.namespace, dnsLabels) ? [{ ip, port }] : [];
}

/** A slice has the members of one /23 that share a port, so it is never too long, and a member never changes slices. */
function placeOf(ip = "", port?: number): string {
  const [first, second, third] = ip.split(".").map(Number);
  return `${first}.${second}.${(third ?? 0) >> 1}:${port}`;
}

function contentsOf(view: View, group: PeerGroup): Map<string, Content> {
  const places = new Map<string, { ips: Set<string>; port: number | undefined }>();
  for (const { ip, port } of [...podMembersOf(view, group), ...dnsMemberOf(view, group)]) {
    if (group.namedPort && !port) continue;
    const place = places.get(placeOf(ip, port)) ?? { ips: new Set(), port };
    places.set(placeOf(ip, port), place);
    place.ips.add(ip);
  }
  return new Map(
    [...places].map(([place, { ips, port }]) => {
      const endpoints = [...ips].sort().map((ip) => ({ addresses: [ip], conditions: {} }));
      return [place, { endpoints, ports: port ? [{ ...group.namedPort, port }] : null } as Content];
    }),
  );
}

/** Keeps EndpointSlices with the addresses of the pods that NetworkPolicies name. Its keys are those of peer groups. */
export const policyPeersController: Controller = {
  name: "policy-peers",
  component: "node-controller",
  triggers: [
    trigger(networkPolicies, ({ previous, next }) =>
      [previous, next].flatMap((policy) => (policy ? [...groupsOf(policy).keys()] : [])),
    ),
    trigger(endpointSlices, ({ object }) => [groupKeyOf(object) ?? []].flat()),
    trigger(pods, ({ previous, next, object: { metadata } }, view) => {
      if (addressOf(previous) === addressOf(next) && previous?.metadata.labels === next?.metadata.labels) return [];
      return keysWhere(view, (group) =>
        [previous, next].some(
          (pod) => addressOf(pod) && selects(view, group, metadata.namespace, pod?.metadata.labels),
        ),
      );
    }),
    trigger(namespaces, (_, view) => keysWhere(view, (group) => typeof group.namespaces !== "string")),
    trigger(services, ({ object }, view) =>
      keyOf(object.metadata) === keyOf(dnsService) ? keysWhere(view, () => true) : [],
    ),
  ],
  reads: [nodes],
  decide(key, { view }) {
    const [policy] = view.lookup(networkPolicies, policiesByGroup, key, 1);
    const group = policy && groupsOf(policy).get(key);
    const missing = group ? contentsOf(view, group) : new Map<string, Content>();
    const changes = view.lookup(endpointSlices, slicesByGroup, key).flatMap((slice) => {
      const place = placeOf(slice.endpoints?.[0]?.addresses?.[0], slice.ports?.[0]?.port);
      const content = missing.get(place);
      missing.delete(place);
      if (!content) return remove(endpointSlices, slice);
      return deepEqual(slice.endpoints, content.endpoints) ? [] : update(endpointSlices, { ...slice, ...content });
    });
    const annotations = { [PEER_GROUP_ANNOTATION]: key };
    const metadata = { generateName: "policy-peers-", namespace: PEERS_NAMESPACE, labels, annotations };
    const additions = [...missing.values()].map((content) =>
      create(endpointSlices, { metadata, addressType: "IPv4", ...content }),
    );
    return { reason: "the pods that a NetworkPolicy names have changed", steps: [[...changes, ...additions]] };
  },
};
