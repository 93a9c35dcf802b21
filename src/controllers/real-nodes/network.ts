import { nodes, services } from "../../model/generated/resources.ts";
import { dnsService, podRanges, runtimeOf } from "../../model/kinds/joining.ts";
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

/** Gives real nodes what they may not take themselves: a pod CIDR each, and the Service for DNS. */
export const nodeNetworkController = (serviceRange: ServiceRange): Controller => ({
  name: "node-network",
  component: "node-controller",
  triggers: [
    trigger(nodes, ({ next }) => (next?.spec.podCIDR ? undefined : KEYS)),
    trigger(services, ({ next }) => (next ? undefined : KEYS)),
    trigger(nodes, ({ previous, next }) =>
      previous && next && runtimeOf(previous) === runtimeOf(next) ? undefined : KEYS,
    ),
  ],
  decide(_key, { view }) {
    const all = view.all(nodes);
    const real = all.filter((node) => runtimeOf(node) === "cri");
    if (real.length > 0 && !view.get(services, dnsService)) {
      return {
        reason: "pods on real nodes need the cluster's DNS Service",
        steps: [createDnsService(serviceRange.dnsIp)],
        onFailure: () => [createDnsService()],
        repeats: true,
      };
    }
    const taken = new Set(all.map(({ spec }) => spec.podCIDR));
    const free = podRanges.filter((range) => !taken.has(range));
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
