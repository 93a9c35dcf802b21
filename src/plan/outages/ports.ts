// A Service's or a probe's port that no longer meets its container's.

import { services } from "../../model/generated/resources.ts";
import type { Pod, PodSpec, Service, ServicePort } from "../../model/generated/types.ts";
import { namesNoPort, probePortOf } from "../../model/kinds/kubelet-refusals.ts";
import { isPodReady } from "../../model/kinds/pods.ts";
import { templateOf, topLevelWorkloads } from "../../workloads/workload.ts";
import type { SimulationResult } from "../analysis/simulation-result.ts";
import { selectedPodsOf } from "../findings/services.ts";
import { distinct } from "../grouping.ts";
import { listed } from "../report/wording.ts";
import { podSpecPathOf } from "../start/needs.ts";
import { type Causes, earlierSpecOf, type Outage, type OutageCheck } from "./outage.ts";

export const portsOf = ({ containers, initContainers = [] }: PodSpec) =>
  [...containers, ...initContainers].flatMap(({ ports = [] }) => ports);

function meets({ targetPort, protocol }: ServicePort, pods: readonly Pod[]): boolean {
  return pods.some(({ spec }) =>
    portsOf(spec).some(
      (port) => port.protocol === protocol && (port.name === targetPort || port.containerPort === targetPort),
    ),
  );
}

function servicePortOutages(service: Service, { before, after }: SimulationResult, causes: Causes): Outage[] {
  const old = before.get(services, service.metadata);
  const ports = service.spec.ports ?? [];
  const pods = selectedPodsOf(service, after).filter(isPodReady);
  const isNamedAndGone = (port: ServicePort) => typeof port.targetPort === "string" && !meets(port, pods);
  // A Service that loses every endpoint has a finding of its own.
  if (!old || pods.length === 0 || ports.every(isNamedAndGone)) return [];
  const declared = distinct(
    pods.flatMap(({ spec }) => portsOf(spec).map(({ containerPort }) => String(containerPort))),
  );
  const behind = after.selectWorkloads(service.metadata.namespace, { matchLabels: service.spec.selector });
  return ports.flatMap((port, index) => {
    const earlier = old.spec.ports?.find(
      (each) => (each.port === port.port && each.protocol === port.protocol) || each.name === port.name,
    );
    if (!earlier && isNamedAndGone(port))
      return causes.outage({
        code: "port-mismatch",
        subject: service,
        path: ["spec", "ports", index, "targetPort"],
        suspects: [causes.resultOf(service)],
        message: `Its new port ${port.port} gets no endpoints: its pods have no port named ${port.targetPort}.`,
        remedy: "Give the container's port that name.",
      });
    if (!earlier || !meets(earlier, selectedPodsOf(old, before)) || meets(port, pods)) return [];
    const suspects = [
      ...(earlier.targetPort === port.targetPort ? behind.map((each) => causes.resultOf(each)) : []),
      causes.resultOf(service),
    ];
    const report = { subject: service, path: ["spec", "ports", index, "targetPort"], suspects };
    if (isNamedAndGone(port)) {
      const message = `Its port ${port.port} loses all its endpoints: its pods have no port named ${port.targetPort}.`;
      return causes.outage({
        ...report,
        code: "service-unreachable",
        message,
        remedy: "Give the container's port that name.",
      });
    }
    // A container that declares no port says nothing of where it listens.
    if (declared.length === 0) return [];
    const message = `Its port ${port.port} goes to ${port.targetPort}/${port.protocol}, but its pods now declare only ${listed(declared)}.`;
    return causes.outage({
      ...report,
      code: "port-mismatch",
      message,
      remedy: "Make targetPort the port that the container listens on.",
    });
  });
}

const probeFields = ["startupProbe", "readinessProbe", "livenessProbe"] as const;

function probeOutages({ before, after }: SimulationResult, causes: Causes): Outage[] {
  return topLevelWorkloads(after).flatMap((workload) => {
    const [old, spec] = [earlierSpecOf(workload, before), templateOf(workload)?.spec];
    if (!old || !spec) return [];
    const isDeclared = (port: string | number | undefined, within: PodSpec) =>
      portsOf(within).some(({ name, containerPort }) => name === port || containerPort === port);
    return spec.containers.flatMap((container, index) => {
      const earlier = old.containers.find(({ name }) => name === container.name);
      const field = probeFields.find((each) => {
        const [was, port] = [probePortOf(earlier?.[each]), probePortOf(container[each])];
        // A liveness probe that names no port is ignored. With the others, no pod is ready, which stops the rollout.
        if (namesNoPort(container[each], container))
          return each === "livenessProbe" && earlier !== undefined && !namesNoPort(earlier[each], earlier);
        const declaresPorts = portsOf(spec).length > 0;
        return (
          was !== undefined && port !== undefined && declaresPorts && isDeclared(was, old) && !isDeclared(port, spec)
        );
      });
      if (!field) return [];
      return causes.outage({
        code: "port-mismatch",
        subject: workload,
        path: [...podSpecPathOf(workload), "containers", index, field],
        suspects: [causes.resultOf(workload)],
        message: `The ${field} of its container ${container.name} goes to the port ${probePortOf(container[field])}, which it does not declare.`,
        remedy: "Give the probe the port that the container listens on.",
      });
    });
  });
}

export const portMismatches: OutageCheck = (simulation, causes) => [
  ...simulation.after.all(services).flatMap((service) => servicePortOutages(service, simulation, causes)),
  ...probeOutages(simulation, causes),
];
