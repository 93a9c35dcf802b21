// A NetworkPolicy that newly cuts a workload off from a Service that it names, or from DNS.

import { namespaces, networkPolicies, services } from "../../model/generated/resources.ts";
import type { NetworkPolicy, Service } from "../../model/generated/types.ts";
import { templateOf, topLevelWorkloads, type Workload } from "../../workloads/workload.ts";
import { isCustom } from "../deployers/root.ts";
import { distinct } from "../grouping.ts";
import { listed, titleOf } from "../report/wording.ts";
import type { SandboxState } from "../sandbox/state.ts";
import { type Call, callsOf } from "./calls.ts";
import { NetworkPolicies, type PolicyPod } from "./network-policies.ts";
import { earlierOf, idOf, type OutageCheck } from "./outage.ts";
import { portsOf } from "./ports.ts";

const policyPodOf = (workload: Workload): PolicyPod => ({
  namespace: workload.metadata.namespace,
  labels: templateOf(workload)?.metadata.labels ?? {},
});

class Network {
  readonly #state: SandboxState;
  readonly #policies: NetworkPolicies;

  constructor(state: SandboxState, unknownNamespaces: readonly string[]) {
    this.#state = state;
    this.#policies = new NetworkPolicies(state, [...unknownNamespaces, "kube-system"]);
  }

  blockingDns(client: Workload): NetworkPolicy[] {
    const port = { protocol: "UDP", number: 53, name: "dns" };
    return this.#policies.refusing(
      "Egress",
      policyPodOf(client),
      { namespace: "kube-system", labels: undefined },
      port,
    );
  }

  /** The policies that keep a client from every pod and port that a call could reach. */
  blocking(client: Workload, { service: { metadata }, port }: Call): NetworkPolicy[] {
    const { selector, ports = [] } = this.#state.get(services, metadata)?.spec ?? {};
    const servers = selector ? this.#state.selectWorkloads(metadata.namespace, { matchLabels: selector }) : [];
    const refusals = servers.flatMap((server) =>
      ports
        .filter((each) => port === undefined || each.port === port)
        .map(({ targetPort, protocol = "TCP" }) => {
          const spec = templateOf(server)?.spec;
          const declared =
            spec &&
            portsOf(spec).find(({ name, containerPort }) => name === targetPort || containerPort === targetPort);
          const target = { protocol, number: declared?.containerPort ?? Number(targetPort), name: declared?.name };
          const [from, to] = [policyPodOf(client), policyPodOf(server)];
          // A server that names its own Service mostly only advertises it.
          if (server === client || spec?.hostNetwork) return [];
          return [
            ...this.#policies.refusing("Egress", from, to, target),
            ...this.#policies.refusing("Ingress", to, from, target),
          ];
        }),
    );
    return refusals.some(({ length }) => length === 0) ? [] : distinct(refusals.flat());
  }
}

export const blockedTraffic: OutageCheck = ({ before, after, initial, change }, causes) => {
  if (after.all(networkPolicies).length === 0) return [];
  const [old, now] = [new Network(before, initial.assumedNamespaces), new Network(after, initial.assumedNamespaces)];
  // The policies of Cilium or Calico may allow what these do not.
  const isWarning = change.manifests.some(
    (manifest) => isCustom(manifest) && manifest.object.kind.endsWith("NetworkPolicy"),
  );
  return topLevelWorkloads(after).flatMap((client) => {
    const [earlier, spec] = [earlierOf(client, before), templateOf(client)?.spec];
    if (!earlier || !spec || spec.hostNetwork) return [];
    const { namespace = "" } = client.metadata;
    const report = (policies: readonly NetworkPolicy[], target: string, remedy: string, service?: Service) => {
      const inNamespaces = [namespace, service?.metadata.namespace];
      const servers = service
        ? after.selectWorkloads(service.metadata.namespace, { matchLabels: service.spec.selector })
        : [];
      const suspects = [
        ...policies.map((policy) => causes.resultOf(policy)),
        ...causes.changesTo([networkPolicies], ...inNamespaces),
        ...[client, ...servers, ...(service ? [service] : [])].map((each) => causes.resultOf(each)),
        causes.resultFor(namespaces, { name: namespace }),
      ];
      const message = `${listed(policies.map(titleOf))} now ${policies.length > 1 ? "keep" : "keeps"} its pods from ${target}.`;
      return causes.outage({
        code: "traffic-blocked",
        subject: client,
        path: ["spec", "template"],
        suspects,
        message,
        remedy,
        isWarning,
      });
    };
    const ofDns = old.blockingDns(earlier).length === 0 ? now.blockingDns(client) : [];
    if (ofDns.length > 0) return report(ofDns, "DNS", "Allow egress to port 53, over UDP and TCP.");
    const calls = new Map(callsOf(spec, namespace, after).map((call) => [`${idOf(call.service)} ${call.port}`, call]));
    return [...calls.values()].flatMap((call) => {
      const policies = old.blocking(earlier, call).length === 0 ? now.blocking(client, call) : [];
      const target = `${titleOf(call.service)}, which its settings name`;
      return policies.length > 0
        ? report(policies, target, "Add a rule that allows these pods and that port.", call.service)
        : [];
    });
  });
};
