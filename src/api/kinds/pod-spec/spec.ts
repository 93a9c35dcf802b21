import type { PodSpec, PodTemplateSpec } from "../../../model/generated/types.ts";
import { dnsLabel, dnsSubdomain, type Format, qualifiedName } from "../../../model/values/names.ts";
import { validateAddress } from "../../validation/addresses.ts";
import { INT32_MAX } from "../../validation/formats.ts";
import { validateAnnotations, validateLabels } from "../../validation/metadata.ts";
import { type Report, remembered } from "../../validation/report.ts";
import { validatePodAnnotations, validateProfilesAgree } from "./annotations.ts";
import { validateContainers } from "./containers.ts";
import { validateEnvFiles } from "./env.ts";
import { validateHostnameOverride, validateHostProcess, validateHostUsers, validateOperatingSystem } from "./host.ts";
import { validateContainerAmounts, validatePodLevelResources, validateResourceClaims } from "./resources.ts";
import { validateAffinity, validateSpread, validateToleration } from "./scheduling.ts";
import { validatePodSecurityContext } from "./security.ts";
import { validateVolumes } from "./volumes.ts";

export const preemptionPolicies = ["PreemptLowerPriority", "Never"];

const plainSearchDomain: Format = (text) => dnsSubdomain(text.replace(/\.$/, ""));

/** A search domain is looser than a subdomain: it may be the root, end in a dot, and hold underscores. */
const searchDomain: Format = (text) =>
  text === "."
    ? []
    : dnsSubdomain(
        text
          .replace(/\.$/, "")
          .replace(/(^|\.)_(?=[a-z0-9])/g, "$1a")
          .replaceAll("_", "-"),
      );

function validateDnsConfig({ dnsPolicy, dnsConfig }: PodSpec, at: Report): void {
  const why = "is needed when `dnsPolicy` is None";
  if (dnsPolicy === "None" && !dnsConfig) return at.required(why);
  if (dnsPolicy === "None" && !dnsConfig?.nameservers) return at.at("nameservers").required(why);
  if (!dnsConfig) return;
  const { nameservers = [], searches = [], options } = dnsConfig;
  if (nameservers.length > 3) at.at("nameservers").invalid(nameservers, "must not have more than 3 nameservers");
  at.at("nameservers").each(nameservers, validateAddress);
  if (searches.length > 32) at.at("searches").invalid(searches, "must not have more than 32 search paths");
  if (searches.join(" ").length > 2048) at.at("searches").invalid(searches, "must not exceed 2048 characters in all");
  const format = at.release.isOn("RelaxedDNSSearchValidation") ? searchDomain : plainSearchDomain;
  at.at("searches").each(searches, (domain, at) => at.format(domain, format));
  at.at("options").each(options, ({ name }, at) => {
    if (!name) at.required("must have a name");
  });
}

function validateHostNetworkPorts({ containers }: PodSpec, isPod: boolean, list: Report): void {
  list.each(containers, ({ ports }, at) => {
    at.at("ports").each(ports, ({ hostPort, containerPort }, at) => {
      if ((isPod || hostPort) && (hostPort ?? 0) !== containerPort) {
        at.at("hostPort").invalid(hostPort ?? 0, "must match `containerPort` when `hostNetwork` is true");
      }
    });
  });
}

function validateGates({ readinessGates, schedulingGates }: PodSpec, at: Report): void {
  at.at("readinessGates").each(readinessGates, (gate, at) =>
    at.at("conditionType").format(gate.conditionType, qualifiedName),
  );
  const names = new Set<string>();
  at.at("schedulingGates").each(schedulingGates, ({ name }, at) => {
    at.format(name, qualifiedName);
    at.unique(name, names);
  });
}

/** `podName` is absent for a template. */
export function validatePodSpec(spec: PodSpec, podName: string | undefined, at: Report): void {
  const volumes = validateVolumes(spec.volumes, podName, at.at("volumes"));
  validateResourceClaims(spec.resourceClaims, at.at("resourceClaims"));
  validateContainers(spec, volumes, at);
  validatePodLevelResources(spec, at.at("resources"));
  if (spec.hostNetwork) validateHostNetworkPorts(spec, podName !== undefined, at.at("containers"));
  at.at("restartPolicy").oneOf(spec.restartPolicy, ["Always", "OnFailure", "Never"]);
  at.at("dnsPolicy").oneOf(spec.dnsPolicy, ["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"]);
  validateLabels(spec.nodeSelector, at.at("nodeSelector"));
  validatePodSecurityContext(spec, at.at("securityContext"));
  validateAffinity(spec.affinity, at.at("affinity"));
  validateDnsConfig(spec, at.at("dnsConfig"));
  validateGates(spec, at);
  validateSpread(spec.topologySpreadConstraints, at.at("topologySpreadConstraints"));
  validateHostProcess(spec, at);
  validateHostUsers(spec, at);
  validateHostnameOverride(spec, at.at("hostnameOverride"));
  at.at("serviceAccountName").formatIfSet(spec.serviceAccountName, dnsSubdomain);
  at.at("nodeName").formatIfSet(spec.nodeName, dnsSubdomain);
  at.at("activeDeadlineSeconds").within(spec.activeDeadlineSeconds, 1, INT32_MAX);
  at.at("hostname").formatIfSet(spec.hostname, dnsLabel);
  at.at("subdomain").formatIfSet(spec.subdomain, dnsLabel);
  at.at("tolerations").each(spec.tolerations, validateToleration);
  at.at("hostAliases").each(spec.hostAliases, ({ ip, hostnames }, at) => {
    validateAddress(ip, at.at("ip"));
    at.at("hostnames").each(hostnames, (hostname, at) => at.format(hostname, dnsSubdomain));
  });
  at.at("priorityClassName").formatIfSet(spec.priorityClassName, dnsSubdomain);
  if (spec.runtimeClassName !== undefined) at.at("runtimeClassName").format(spec.runtimeClassName, dnsSubdomain);
  if (spec.preemptionPolicy !== undefined)
    at.at("preemptionPolicy").requiredOneOf(spec.preemptionPolicy, preemptionPolicies);
  validateContainerAmounts(spec.overhead && { limits: spec.overhead }, at.at("overhead"));
  validateOperatingSystem(spec, at);
  if (at.release.isOn("EnvFiles")) validateEnvFiles(spec, at);
}

export function validatePodTemplateMetadata(
  { metadata: { labels, annotations }, spec }: PodTemplateSpec,
  at: Report,
): void {
  // Upstream leaves `metadata` out of these paths.
  validateLabels(labels, at.at("labels"));
  validateAnnotations(annotations, at.at("annotations"));
  validatePodAnnotations(annotations, spec, at.at("annotations"));
}

export const validatePodTemplate = remembered<PodTemplateSpec>((template, at) => {
  const { metadata, spec } = template;
  validatePodTemplateMetadata(template, at);
  validatePodSpec(spec, undefined, at.at("spec"));
  validateProfilesAgree(metadata.annotations, spec, at.at("spec"));
  at.at("spec").forbiddenFields(spec, ["ephemeralContainers"], "ephemeral containers are not allowed in a template");
});
