import type { LoadBalancerIngress, Service, ServiceSpec } from "../../../../model/generated/types.ts";
import { parseAddress } from "../../../../model/values/addresses.ts";
import { dnsLabel, dnsSubdomain, qualifiedName } from "../../../../model/values/names.ts";
import type { Context } from "../../../context.ts";
import { addressWarnings, routableAddress, validateAddress, validateRange } from "../../../validation/addresses.ts";
import { protocols, validatePort } from "../../../validation/formats.ts";
import { validateLabels } from "../../../validation/metadata.ts";
import type { Report } from "../../../validation/report.ts";
import {
  hasNodePorts,
  isExternallyAccessible,
  isHeadless,
  isLoadBalancer,
  needsClusterIP,
  needsHealthCheck,
} from "./types.ts";

const SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges";
const ONLY_LOAD_BALANCER = "may only be used when `type` is 'LoadBalancer'";
const trafficPolicies = ["Cluster", "Local"];

function validatePorts({ ports = [] }: ServiceSpec, list: Report): void {
  const names = new Set<string>();
  list.each(ports, ({ name, port, protocol, targetPort, appProtocol }, at) => {
    if (name) {
      at.at("name").format(name, dnsLabel);
      at.at("name").unique(name, names);
    } else if (ports.length > 1) at.at("name").required("when there is more than one port");
    validatePort(port, at.at("port"));
    at.at("protocol").oneOf(protocol, protocols);
    validatePort(targetPort, at.at("targetPort"));
    if (appProtocol !== undefined) at.at("appProtocol").format(appProtocol, qualifiedName);
  });
}

function validatePortClashes({ ports, type }: ServiceSpec, list: Report): void {
  if (type === "ClusterIP")
    list.each(ports, (port, at) =>
      at.forbiddenFields(port, ["nodePort"], "may not be used when `type` is 'ClusterIP'"),
    );
  const nodePorts = new Set<string>();
  const servicePorts = new Set<string>();
  list.each(ports, ({ nodePort, protocol }, at) => {
    if (nodePort) at.at("nodePort").unique(`${nodePort}/${protocol}`, nodePorts);
  });
  list.each(ports, ({ port, protocol }, at) => at.unique(`${port}/${protocol}`, servicePorts));
}

function validateSourceRanges({ metadata, spec }: Service, root: Report): void {
  const annotation = metadata.annotations?.[SOURCE_RANGES];
  if (!spec.loadBalancerSourceRanges && annotation === undefined) return;
  const at = spec.loadBalancerSourceRanges
    ? root.at("spec.LoadBalancerSourceRanges")
    : root.at("metadata.annotations").key(SOURCE_RANGES);
  if (!isLoadBalancer(spec)) at.forbidden(ONLY_LOAD_BALANCER);
  at.each(spec.loadBalancerSourceRanges, (range, at) => validateRange(range.trim(), at));
  if (spec.loadBalancerSourceRanges || !annotation?.trim()) return;
  for (const range of annotation.split(",")) validateRange(range.trim(), at);
}

function validateTraffic(spec: ServiceSpec, at: Report): void {
  const { externalTrafficPolicy: policy, healthCheckNodePort: healthPort, loadBalancerClass } = spec;
  if (!isLoadBalancer(spec))
    at.forbiddenFields(spec, ["loadBalancerClass", "allocateLoadBalancerNodePorts"], ONLY_LOAD_BALANCER);
  else if (loadBalancerClass !== undefined) at.at("loadBalancerClass").format(loadBalancerClass, qualifiedName);
  if (isExternallyAccessible(spec)) at.at("externalTrafficPolicy").oneOf(policy, trafficPolicies);
  else if (policy) at.at("externalTrafficPolicy").invalid(policy, "may only be set for externally-accessible services");
  if (needsHealthCheck(spec)) {
    at.requiredFields(spec, "healthCheckNodePort");
    at.at("healthCheckNodePort").within(healthPort, 1, 65_535);
  } else if (healthPort)
    at.at("healthCheckNodePort").invalid(healthPort, "needs a LoadBalancer whose `externalTrafficPolicy` is 'Local'");
  at.at("internalTrafficPolicy").oneOf(spec.internalTrafficPolicy, trafficPolicies);
  at.at("trafficDistribution").oneOf(
    spec.trafficDistribution,
    at.release.isOn("PreferSameTrafficDistribution")
      ? ["PreferClose", "PreferSameZone", "PreferSameNode"]
      : ["PreferClose"],
  );
}

function validateChange(spec: ServiceSpec, before: ServiceSpec, at: Report): void {
  const both = (needs: (spec: ServiceSpec) => boolean) => needs(spec) && needs(before);
  const fixed = "may not change once set";
  if (both(needsClusterIP)) {
    // A second address may come or go, but not be replaced.
    at.at("clusterIPs").each(spec.clusterIPs, (address, at, index) => {
      const isKept = index === 0 || before.clusterIPs?.length === 2;
      if (isKept && address !== before.clusterIPs?.[index]) at.onUpdate().invalid(spec.clusterIPs, fixed);
    });
    if (!isHeadless(spec) && !isHeadless(before) && spec.ipFamilies?.[0] !== before.ipFamilies?.[0])
      at.at("ipFamilies[0]").onUpdate().invalid(spec.ipFamilies, fixed);
  }
  if (both(isLoadBalancer) && spec.loadBalancerClass !== before.loadBalancerClass)
    at.at("loadBalancerClass").onUpdate().invalid(spec.loadBalancerClass, fixed);
  if (both(needsHealthCheck) && spec.healthCheckNodePort !== before.healthCheckNodePort) {
    at.at("healthCheckNodePort").onUpdate().forbidden("field is immutable");
  }
}

export function validateService(service: Service, root: Report, previous: Service | undefined): void {
  const { spec, metadata } = service;
  const at = root.at("spec");
  if (previous) validateChange(spec, previous.spec, at);
  const { "service.kubernetes.io/topology-mode": mode, "service.kubernetes.io/topology-aware-hints": hints } =
    metadata.annotations ?? {};
  if (mode !== undefined && hints !== undefined && mode !== hints) {
    root
      .at("metadata.annotations")
      .key("service.kubernetes.io/topology-mode")
      .invalid(mode, "must match the topology-aware-hints annotation");
  }
  if (needsClusterIP(spec) && !isHeadless(spec)) at.requiredFields(spec, "ports");
  if (hasNodePorts(spec) && isHeadless(spec))
    at.at("clusterIPs[0]").invalid("None", `may not be 'None' for a ${spec.type} Service`);
  if (!needsClusterIP(spec)) {
    at.forbiddenFields(
      spec,
      ["clusterIPs", "ipFamilies", "ipFamilyPolicy"],
      "may not be set for ExternalName services",
    );
    at.at("externalName").requiredFormat(spec.externalName?.replace(/\.$/, ""), dnsSubdomain);
  }
  validatePorts(spec, at.at("ports"));
  validateLabels(spec.selector, at.at("selector"));
  at.at("sessionAffinity").oneOf(spec.sessionAffinity, ["ClientIP", "None"]);
  if (spec.sessionAffinity === "ClientIP") {
    at.at("sessionAffinityConfig.clientIP.timeoutSeconds").within(
      spec.sessionAffinityConfig?.clientIP?.timeoutSeconds,
      1,
      86400,
    );
  }
  at.at("externalIPs").each(spec.externalIPs, (address, at) => at.format(address, routableAddress));
  at.at("type").oneOf(spec.type, ["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"]);
  validatePortClashes(spec, at.at("ports"));
  validateSourceRanges(service, root);
  validateTraffic(spec, at);
}

/** Where a load balancer can be reached. An Ingress reports the same. */
export function validateIngressPoint({ ip, hostname, ipMode }: LoadBalancerIngress, at: Report): void {
  if (ip) validateAddress(ip, at.at("ip"));
  if (ip) at.at("ipMode").oneOf(ipMode, ["Proxy", "VIP"]);
  else if (ipMode !== undefined) at.at("ipMode").forbidden("may not be specified when `ip` is not set");
  at.at("hostname").formatIfSet(hostname, dnsSubdomain);
  if (parseAddress(hostname ?? "")) at.at("hostname").invalid(hostname, "must be a DNS name, not an IP address");
}

export function validateServiceStatus(
  { spec, status }: Service,
  root: Report,
  _previous: Service,
  { warn }: Context,
): void {
  const at = root.at("status.loadBalancer");
  at.at("ingress").each(status.loadBalancer.ingress, ({ ip }, at) =>
    addressWarnings(ip, at.field, at.release).forEach(warn),
  );
  if (isLoadBalancer(spec)) at.at("ingress").each(status.loadBalancer.ingress, validateIngressPoint);
  else at.forbiddenFields(status.loadBalancer, ["ingress"], "may only be used when `spec.type` is 'LoadBalancer'");
}
