import { isIPv4 } from "node:net";
import { byNode } from "../../informers/indexes.ts";
import type { Informers, View } from "../../informers/view.ts";
import { endpointSlices, networkPolicies, pods, services } from "../../model/generated/resources.ts";
import type { Pod } from "../../model/generated/types.ts";
import type { Environment } from "../../model/interfaces/environment.ts";
import { isPodFinished } from "../../model/kinds/pods.ts";
import { isolationsOf, type Subject } from "./allowances.ts";
import { backendsOf, targetsOf } from "./backends.ts";
import type { HostService } from "./host-services.ts";
import { RuleTable } from "./nftables.ts";
import { policyTableOf, type StandIn } from "./policy-rules.ts";

/** How the runtime keeps a pod isolated for as long as it can run anything, which its status says too late. */
export interface PolicyEnforcer {
  /** Resolves once the policies that select the pod apply to this address. */
  protect(pod: Pod, ip: string): Promise<void>;
  release(podUid: string): void;
}

/** Policies know a host Service by its own address, or by its endpoints. */
function standInsOf(view: View, { service: name, ip, ports }: HostService): StandIn[] {
  const service = view.get(services, name);
  return ports.map(({ name, protocol, port }) => {
    const served = service?.spec.ports?.find((each) => each.name === name);
    if (!service || !served) return { ip, protocol, port, standsFor: [] };
    const known = [
      { host: service.spec.clusterIP ?? "", port: served.port },
      ...targetsOf(backendsOf(view, service), name),
    ];
    return { ip, protocol, port, standsFor: known.map(({ host, port }) => ({ ip: host, protocol, port })) };
  });
}

export async function enforcePolicies(
  informers: Informers,
  environment: Environment,
  { nodeName, hostServices }: { nodeName: string; hostServices: readonly HostService[] },
): Promise<PolicyEnforcer> {
  const protectedPods = new Map<string, Subject>();
  function subjects(): Subject[] {
    const all = new Map(protectedPods);
    for (const pod of informers.lookup(pods, byNode, nodeName)) {
      const ip = all.get(pod.metadata.uid)?.ip ?? (isPodFinished(pod) ? undefined : pod.status.podIP);
      if (ip) all.set(pod.metadata.uid, { pod, ip });
    }
    return [...all.values()].filter(({ pod, ip }) => !pod.spec.hostNetwork && isIPv4(ip));
  }

  await informers.synced([networkPolicies, endpointSlices, services, pods]);
  const table = new RuleTable("enforcing NetworkPolicies", environment, () => {
    const standIns = hostServices.flatMap((each) => standInsOf(informers, each));
    return policyTableOf(isolationsOf(informers, subjects()), standIns);
  });
  await table.load();
  informers.of(networkPolicies).subscribe(table.changed);
  informers.of(endpointSlices).subscribe(table.changed);
  informers.of(pods).subscribe(({ object }) => {
    const known = protectedPods.get(object.metadata.uid);
    if (known) protectedPods.set(object.metadata.uid, { ...known, pod: object });
    if (object.spec.nodeName === nodeName) table.changed();
  });
  return {
    protect(pod, ip) {
      if (protectedPods.get(pod.metadata.uid)?.ip !== ip) protectedPods.set(pod.metadata.uid, { pod, ip });
      return table.load();
    },
    release(podUid) {
      if (protectedPods.delete(podUid)) table.changed();
    },
  };
}
