// What a pod asks of its host: an operating system, and the host's own namespaces.

import type { PodSpec } from "../../../model/generated/types.ts";
import { allContainers } from "../../../model/kinds/pods.ts";
import { dnsSubdomain } from "../../../model/values/names.ts";
import type { Report } from "../../validation/report.ts";
import { eachContainer } from "./each-container.ts";

export function validateHostProcess(spec: PodSpec, at: Report): void {
  const ofPod = spec.securityContext?.windowsOptions?.hostProcess;
  let count = 0;
  eachContainer(spec, ({ securityContext }, path) => {
    const ofContainer = securityContext?.windowsOptions?.hostProcess;
    if (ofPod !== undefined && ofContainer !== undefined && ofPod !== ofContainer) {
      at.at(`${path}.securityContext.windowsOptions.hostProcess`).invalid(ofContainer, "must equal the pod's value");
    }
    if (ofContainer ?? ofPod) count++;
  });
  if (count === 0) return;
  if (count < allContainers(spec).length) at.invalid("", "if one container is a hostProcess, all must be");
  if (!spec.hostNetwork) at.at("hostNetwork").invalid(false, "must be true for a pod with hostProcess containers");
}

export function validateHostUsers(spec: PodSpec, at: Report): void {
  if (spec.hostUsers !== false) return;
  const why = "may not be set when `hostUsers` is false";
  if (spec.hostNetwork) at.at("hostNetwork").forbidden(why);
  if (spec.hostPID) at.at("HostPID").forbidden(why);
  if (spec.hostIPC) at.at("HostIPC").forbidden(why);
  if (at.release.minor < 34) return;
  eachContainer(spec, (container, path) => at.at(path).forbiddenFields(container, ["volumeDevices"], why));
}

function validateWindowsPod(spec: PodSpec, at: Report): void {
  const why = "cannot be set for a Windows pod";
  const context = spec.securityContext;
  const contextAt = at.at("securityContext");
  contextAt.forbiddenFields(context, ["appArmorProfile", "seLinuxOptions"], why);
  at.forbiddenFields(spec, ["hostUsers", "hostPID", "hostIPC"], why);
  contextAt.forbiddenFields(context, ["seccompProfile", "fsGroup", "fsGroupChangePolicy", "sysctls"], why);
  at.forbiddenFields(spec, ["shareProcessNamespace"], why);
  contextAt.forbiddenFields(
    context,
    ["runAsUser", "runAsGroup", "supplementalGroups", "supplementalGroupsPolicy", "seLinuxChangePolicy"],
    why,
  );
  eachContainer(spec, ({ securityContext }, path) => {
    at.at(`${path}.securityContext`).forbiddenFields(securityContext, linuxContainerFields, why);
  });
}

const linuxContainerFields = [
  "appArmorProfile",
  "seLinuxOptions",
  "seccompProfile",
  "capabilities",
  "readOnlyRootFilesystem",
  "privileged",
  "allowPrivilegeEscalation",
  "procMount",
  "runAsUser",
  "runAsGroup",
] as const;

export function validateOperatingSystem(spec: PodSpec, at: Report): void {
  if (!spec.os) return;
  if (!spec.os.name) at.at("os.name").required();
  else at.at("os").oneOf(spec.os.name, ["linux", "windows"]);
  if (spec.os.name === "windows") validateWindowsPod(spec, at);
  if (spec.os.name !== "linux") return;
  const why = "cannot be set for a Linux pod";
  at.at("securityContext").forbiddenFields(spec.securityContext, ["windowsOptions"], why);
  eachContainer(spec, ({ securityContext }, path) => {
    at.at(`${path}.securityContext`).forbiddenFields(securityContext, ["windowsOptions"], why);
  });
}

export function validateHostnameOverride(
  { hostnameOverride, setHostnameAsFQDN, hostNetwork }: PodSpec,
  at: Report,
): void {
  if (hostnameOverride === undefined) return;
  if (setHostnameAsFQDN) at.forbidden("may not be set when `setHostnameAsFQDN` is true");
  if (hostNetwork) at.forbidden("may not be set when `hostNetwork` is true");
  at.atMostBytes(hostnameOverride, 64);
  at.format(hostnameOverride, dnsSubdomain);
}
