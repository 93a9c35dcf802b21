// Defaults, and what an update inherits: a manifest that is applied again names neither address nor node ports.

import type { Service, ServiceSpec } from "../../../../model/generated/types.ts";
import { type Defaults, withDefaults } from "../../../../model/schema/canonical.ts";
import { deepEqual } from "../../../../model/values/json.ts";
import { withChanges } from "../../defaults.ts";
import { hasNodePorts, isExternallyAccessible, isLoadBalancer, needsClusterIP, needsHealthCheck } from "./types.ts";

function defaultSpec(given: ServiceSpec): ServiceSpec {
  const spec = withDefaults(given, { type: "ClusterIP", sessionAffinity: "None" });
  let { sessionAffinityConfig } = spec;
  if (spec.sessionAffinity === "None") sessionAffinityConfig = undefined;
  if (spec.sessionAffinity === "ClientIP" && sessionAffinityConfig?.clientIP?.timeoutSeconds === undefined) {
    sessionAffinityConfig = { clientIP: { timeoutSeconds: 10800 } };
  }
  const internalTrafficPolicy = needsClusterIP(spec) ? (spec.internalTrafficPolicy ?? "Cluster") : undefined;
  return withDefaults(withChanges(spec, { sessionAffinityConfig, internalTrafficPolicy }), {
    externalTrafficPolicy: isExternallyAccessible(spec) ? "Cluster" : undefined,
    allocateLoadBalancerNodePorts: isLoadBalancer(spec) || undefined,
  });
}

export const serviceDefaults: Defaults = {
  ServiceSpec: defaultSpec,
  ServicePort: (port) =>
    withChanges(port, { protocol: port.protocol ?? "TCP", targetPort: port.targetPort || port.port }),
  LoadBalancerIngress: (ingress) => (ingress.ip ? withDefaults(ingress, { ipMode: "VIP" }) : ingress),
};

const allocatesNodePorts = (spec: ServiceSpec) => hasNodePorts(spec) && spec.allocateLoadBalancerNodePorts !== false;

function withAllocationsKept(spec: ServiceSpec, before: ServiceSpec): ServiceSpec {
  const both = (needs: (spec: ServiceSpec) => boolean) => needs(spec) && needs(before);
  const inUse = new Set(spec.ports?.map(({ nodePort }) => nodePort));
  const ports = spec.ports?.map((port) => {
    const nodePort = before.ports?.findLast(({ name }) => name === port.name)?.nodePort;
    return inUse.has(nodePort) ? port : withDefaults(port, { nodePort });
  });
  return withDefaults(both(allocatesNodePorts) ? { ...spec, ports } : spec, {
    ...(both(needsClusterIP) && { clusterIP: before.clusterIP, clusterIPs: before.clusterIPs }),
    ...(both(needsHealthCheck) && { healthCheckNodePort: before.healthCheckNodePort }),
  });
}

/** Older clients know only `clusterIP`, so `clusterIPs` follows it unless that was changed too. */
function withAddressesInStep(spec: ServiceSpec, before: ServiceSpec): ServiceSpec {
  if (spec.clusterIP === before.clusterIP) return withDefaults(spec, { clusterIPs: before.clusterIPs });
  if (!deepEqual(spec.clusterIPs, before.clusterIPs)) return spec;
  return { ...spec, clusterIPs: spec.clusterIP ? [spec.clusterIP] : undefined };
}

/** A change of type drops what only the old type needed, unless the same update also changed it. */
function withoutLeftovers(spec: ServiceSpec, before: ServiceSpec): ServiceSpec {
  const lost = (needs: (spec: ServiceSpec) => boolean) => needs(before) && !needs(spec);
  const drop = (needs: (spec: ServiceSpec) => boolean, ...fields: (keyof ServiceSpec)[]) =>
    lost(needs) && fields.every((field) => deepEqual(spec[field], before[field]))
      ? Object.fromEntries(fields.map((field) => [field, undefined]))
      : {};
  const hasOnlyOldPorts = spec.ports?.every(
    ({ nodePort }) => !nodePort || before.ports?.some((old) => old.nodePort === nodePort),
  );
  return {
    ...spec,
    ...drop(needsClusterIP, "clusterIP", "clusterIPs"),
    ...drop(needsClusterIP, "ipFamilies"),
    ...drop(needsClusterIP, "ipFamilyPolicy"),
    ...drop(needsHealthCheck, "healthCheckNodePort"),
    ...drop(isLoadBalancer, "allocateLoadBalancerNodePorts"),
    ...drop(isLoadBalancer, "loadBalancerClass"),
    ...drop(isExternallyAccessible, "externalTrafficPolicy"),
    ...(lost(hasNodePorts) &&
      hasOnlyOldPorts && { ports: spec.ports?.map((port) => ({ ...port, nodePort: undefined })) }),
  };
}

export function prepareService(next: Service, previous: Service | undefined): Service {
  if (!previous) return { ...next, spec: withAddressesInStep(next.spec, {}) };
  if (next.spec === previous.spec) return next;
  const spec = withoutLeftovers(
    withAddressesInStep(withAllocationsKept(next.spec, previous.spec), previous.spec),
    previous.spec,
  );
  return { ...next, spec, status: isLoadBalancer(spec) ? next.status : { ...next.status, loadBalancer: {} } };
}
