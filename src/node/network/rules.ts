// Renders Services and host ports as one nftables table, with no I/O.
import { isIPv4 } from "node:net";
import { byNode } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { pods, services } from "../../model/generated/resources.ts";
import type { Pod, Service } from "../../model/generated/types.ts";
import { isPodFinished } from "../../model/kinds/pods.ts";
import { keyOf } from "../../model/meta/object.ts";
import { type Backend, servingBackendsOf, targetsOf } from "./backends.ts";
import { gatewayIn } from "./bridge.ts";
import type { HostService } from "./host-services.ts";
import { removalOf } from "./nftables.ts";

export interface RuleOptions {
  readonly nodeName: string;
  readonly nodeIp: string;
  readonly podRange: string;
  /** The ranges that nodes may have for their pods. */
  readonly nodeRanges: ReadonlySet<string>;
  readonly serviceRange: string;
  readonly hostServices: readonly HostService[];
}

/** Only addresses, numbers and protocols reach the rules: never a name that a user chose. */
interface Forwarding {
  readonly protocol: string;
  readonly frontends: readonly { ip: string | undefined; port: number | undefined }[];
  readonly targets: readonly { host: string; port: number }[];
  readonly isSticky?: boolean;
}

export const SERVICE_TABLE = "ip wherry";

/** As under kube-proxy, draining endpoints get connections while there is no ready one. */
function preferredTargetsOf(backends: readonly Backend[], portName: string | undefined) {
  const ready = targetsOf(
    backends.filter(({ isDraining }) => !isDraining),
    portName,
  );
  return ready.length > 0 ? ready : targetsOf(backends, portName);
}

function ofService(
  view: View,
  service: Service,
  nodeIps: string[],
  { nodeName, hostServices }: RuleOptions,
): Forwarding[] {
  const { clusterIP, externalIPs = [], ports = [], sessionAffinity } = service.spec;
  const own = hostServices.find((each) => keyOf(each.service) === keyOf(service.metadata));
  const backends = own
    ? [{ ip: own.ip, nodeName, ports: new Map(own.ports.map(({ name, port }) => [name, port])) }]
    : servingBackendsOf(view, service);
  const under = (policy: string | undefined) =>
    backends.filter((backend) => policy !== "Local" || backend.nodeName === nodeName);
  return ports.flatMap(({ name, protocol = "TCP", port, nodePort }) => {
    const external = [...externalIPs.map((ip) => ({ ip, port })), ...nodeIps.map((ip) => ({ ip, port: nodePort }))];
    const isSticky = sessionAffinity === "ClientIP";
    return [
      { frontends: [{ ip: clusterIP, port }], policy: service.spec.internalTrafficPolicy },
      { frontends: external, policy: service.spec.externalTrafficPolicy },
    ].map(({ frontends, policy }) => ({
      protocol,
      frontends,
      targets: preferredTargetsOf(under(policy), name),
      isSticky,
    }));
  });
}

function ofPod(pod: Pod, nodeIps: string[]): Forwarding[] {
  const { hostNetwork, containers, initContainers = [] } = pod.spec;
  const host = pod.status.podIP ?? "";
  if (hostNetwork || !isIPv4(host) || isPodFinished(pod)) return [];
  return [...initContainers, ...containers]
    .flatMap(({ ports = [] }) => ports)
    .map(({ protocol = "TCP", hostIP, hostPort, containerPort }) => ({
      protocol,
      frontends: (hostIP && hostIP !== "0.0.0.0" ? [hostIP] : nodeIps).map((ip) => ({ ip, port: hostPort })),
      targets: [{ host, port: containerPort }],
    }));
}

function translationOf({ protocol, targets, isSticky }: Forwarding): string {
  const choice = `${isSticky ? "jhash ip saddr" : "numgen random"} mod ${targets.length}${isSticky ? " seed 1" : ""}`;
  const choices = targets.map(({ host, port }, index) => `${index} : ${host} . ${port}`);
  return `meta l4proto ${protocol.toLowerCase()} dnat ip to ${choice} map { ${choices.join(", ")} }`;
}

export function forwardingsOf(view: View, options: RuleOptions): Forwarding[] {
  const nodeIps = [...new Set([options.nodeIp, gatewayIn(options.podRange)])];
  return [
    ...view.all(services).flatMap((service) => ofService(view, service, nodeIps, options)),
    ...view.lookup(pods, byNode, options.nodeName).flatMap((pod) => ofPod(pod, nodeIps)),
  ].filter(({ targets, frontends }) => targets.length > 0 && frontends.some(({ port }) => port));
}

/** Replaces the table in one transaction. Connections that are open keep their targets. */
export function serviceTableOf(
  forwardings: readonly Forwarding[],
  peerRanges: readonly string[],
  { podRange, serviceRange }: Pick<RuleOptions, "podRange" | "serviceRange">,
): string {
  const verdicts = new Map(
    forwardings.flatMap(({ protocol, frontends }, index) =>
      frontends
        .filter(({ ip = "", port }) => port && isIPv4(ip))
        .map(({ ip, port }) => [`${ip} . ${protocol.toLowerCase()} . ${port}`, `goto to-${index}`]),
    ),
  );
  const hosts = new Set(forwardings.flatMap(({ targets }) => targets.map(({ host }) => `${host} . ${host}`)));
  const elements = (items: readonly string[]) => (items.length > 0 ? `elements = { ${items.join(", ")} };` : "");
  const translate = "ip daddr . meta l4proto . th dport vmap @frontends";
  // A Service address that is still in a packet by now has no ready endpoint.
  const refuse = `ip daddr ${serviceRange} meta l4proto tcp reject with tcp reset; ip daddr ${serviceRange} reject`;
  // Replies must come back through the rules, which they would not from a pod to itself, nor from another node's pods.
  return `${removalOf(SERVICE_TABLE)}table ${SERVICE_TABLE} {
${forwardings.map((forwarding, index) => `  chain to-${index} { ${translationOf(forwarding)}; }`).join("\n")}
  map frontends { type ipv4_addr . inet_proto . inet_service : verdict; ${elements([...verdicts].map((pair) => pair.join(" : ")))} }
  set hairpins { type ipv4_addr . ipv4_addr; ${elements([...hosts])} }
  set peers { type ipv4_addr; flags interval; ${elements(peerRanges)} }
  chain arriving { type nat hook prerouting priority -100; ip daddr != 127.0.0.0/8 ${translate}; }
  chain local { type nat hook output priority -100; ${translate}; }
  chain refuse-forwarded { type filter hook forward priority 0; ${refuse}; }
  chain refuse-local { type filter hook output priority 0; ${refuse}; }
  chain leaving {
    type nat hook postrouting priority 100;
    ct status dnat ip saddr . ip daddr @hairpins masquerade
    ct status dnat ip saddr != ${podRange} ip daddr @peers masquerade
    ip saddr ${podRange} ip daddr != { ${podRange}, 224.0.0.0/4 } ip daddr != @peers masquerade
  }
}
`;
}
