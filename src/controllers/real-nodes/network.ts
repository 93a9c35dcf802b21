import type { View } from "../../informers/view.ts";
import {
  clusterRoleBindings,
  clusterRoles,
  networkPolicies,
  nodes,
  services,
} from "../../model/generated/resources.ts";
import { dnsService, NODES_GROUP, runtimeOf } from "../../model/kinds/joining.ts";
import { apiService, nodeRangesIn, publishedRanges } from "../../model/settings/network-ranges.ts";
import type { ServiceRange } from "../../model/settings/service-range.ts";
import { type Action, create, isolated, patch } from "../runner/actions.ts";
import { type Controller, trigger } from "../runner/controller.ts";

/** The controller has a single key, so that no range is given out twice. */
const KEYS = ["network"];

function createDnsService(clusterIP?: string): Action {
  const ports = [
    { name: "dns", protocol: "UDP", port: 53 },
    { name: "dns-tcp", protocol: "TCP", port: 53 },
  ] as const;
  return create(services, { metadata: dnsService, spec: { clusterIP, ports } });
}

const policyReader = { name: "wherry:network-policy-reader" };

function grantPolicyReading(view: View): Action[] {
  const { group: apiGroup } = clusterRoles;
  const rules = [{ apiGroups: [networkPolicies.group], resources: [networkPolicies.plural], verbs: ["list", "watch"] }];
  const roleRef = { apiGroup, kind: clusterRoles.kind, ...policyReader };
  const subjects = [{ apiGroup, kind: "Group", name: NODES_GROUP }];
  return [
    view.get(clusterRoles, policyReader) ? [] : create(clusterRoles, { metadata: policyReader, rules }),
    view.get(clusterRoleBindings, policyReader)
      ? []
      : create(clusterRoleBindings, { metadata: policyReader, roleRef, subjects }),
  ].flat();
}

/** Gives real nodes what they may not take themselves: a pod CIDR each, the Service for DNS, and a right. */
export const nodeNetworkController = (serviceRange: ServiceRange): Controller => ({
  name: "node-network",
  component: "node-controller",
  triggers: [
    trigger(nodes, ({ next }) => (next?.spec.podCIDR ? undefined : KEYS)),
    trigger(services, ({ next }) => (next && next.metadata.name !== apiService.name ? undefined : KEYS)),
    trigger(clusterRoles, ({ next }) => (next ? undefined : KEYS)),
    trigger(clusterRoleBindings, ({ next }) => (next ? undefined : KEYS)),
    trigger(nodes, ({ previous, next }) =>
      previous && next && runtimeOf(previous) === runtimeOf(next) ? undefined : KEYS,
    ),
  ],
  decide(_key, { view }) {
    const all = view.all(nodes);
    const real = all.filter((node) => runtimeOf(node) === "cri");
    const api = view.get(services, apiService);
    if (real.length === 0 || !api) return {};
    const grants = grantPolicyReading(view);
    if (grants.length > 0) return { reason: "real nodes enforce NetworkPolicies", steps: grants, repeats: true };
    if (!view.get(services, dnsService)) {
      return {
        reason: "pods on real nodes need the cluster's DNS Service",
        steps: [createDnsService(serviceRange.dnsIp)],
        onFailure: () => [createDnsService()],
        repeats: true,
      };
    }
    const taken = new Set(all.map(({ spec }) => spec.podCIDR));
    const free = [...nodeRangesIn(publishedRanges(api))].filter((range) => !taken.has(range));
    const steps = real
      .filter(({ spec }) => !spec.podCIDR)
      .flatMap((node, index) => {
        const podCIDR = free[index];
        if (!podCIDR) return [];
        const body = { spec: { podCIDR, podCIDRs: [podCIDR] } };
        return isolated(node, [patch(nodes, node, { type: "merge", body })]);
      });
    return { reason: "the node has no range of pod addresses", steps };
  },
});
