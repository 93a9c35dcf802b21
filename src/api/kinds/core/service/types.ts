// What each type of Service needs.
import type { ServiceSpec } from "../../../../model/generated/types.ts";

export const isHeadless = ({ clusterIPs }: ServiceSpec) => clusterIPs?.length === 1 && clusterIPs[0] === "None";

export const needsClusterIP = ({ type }: ServiceSpec) => type !== "ExternalName";

export const isLoadBalancer = ({ type }: ServiceSpec) => type === "LoadBalancer";

export const hasNodePorts = ({ type }: ServiceSpec) => type === "NodePort" || type === "LoadBalancer";

export const needsHealthCheck = (spec: ServiceSpec) => isLoadBalancer(spec) && spec.externalTrafficPolicy === "Local";

export const isExternallyAccessible = (spec: ServiceSpec) =>
  hasNodePorts(spec) || (spec.type === "ClusterIP" && spec.externalIPs !== undefined);
