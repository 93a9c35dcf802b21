import type { Container, ContainerPort, EphemeralContainer, PodSpec, Volume } from "../../../model/generated/types.ts";
import { isSidecar } from "../../../model/kinds/pods.ts";
import { dnsLabel } from "../../../model/values/names.ts";
import { portName, protocols, validatePort } from "../../validation/formats.ts";
import { type Report, remembered } from "../../validation/report.ts";
import { validateEnv, validateEnvFrom } from "./env.ts";
import { validateDevices, validateMounts } from "./mounts.ts";
import { probeFields, validateHooksAndProbes } from "./probes.ts";
import { validateClaimUses, validateContainerAmounts } from "./resources.ts";
import { validateInitRestartPolicy, validateRestartPolicy } from "./restart-rules.ts";
import { validateSecurityContext } from "./security.ts";

type Volumes = ReadonlyMap<string, Volume>;

const validatePorts = remembered<readonly ContainerPort[]>((ports, list) => {
  const names = new Set<string>();
  list.each(ports, ({ name, containerPort, hostPort, protocol }, at) => {
    if (name && portName(name).length === 0) at.at("name").unique(name, names);
    else at.at("name").formatIfSet(name, portName);
    if (containerPort === 0) at.at("containerPort").required();
    else validatePort(containerPort, at.at("containerPort"));
    validatePort(hostPort, at.at("hostPort"));
    at.at("protocol").oneOf(protocol, protocols);
  });
});

function validateResizePolicy({ resizePolicy }: Container, spec: PodSpec, list: Report): void {
  const names = new Set<string>();
  list.each(resizePolicy, ({ resourceName, restartPolicy }, at) => {
    at.unique(resourceName, names);
    if (resourceName) list.oneOf(resourceName, ["cpu", "memory"]);
    if (!resourceName || !restartPolicy) list.required("each policy needs a resourceName and a restartPolicy");
    if (restartPolicy) list.oneOf(restartPolicy, ["NotRequired", "RestartContainer"]);
    if (spec.restartPolicy === "Never" && restartPolicy !== "NotRequired") {
      list.invalid(restartPolicy, "must be 'NotRequired' when `restartPolicy` is 'Never'");
    }
  });
}

/** The rules that init, main and ephemeral containers share. */
function validateContainer(container: Container, spec: PodSpec, volumes: Volumes, at: Report): void {
  at.at("name").requiredFormat(container.name, dnsLabel);
  at.requiredFields(container, "image");
  at.at("terminationMessagePolicy").oneOf(container.terminationMessagePolicy, ["File", "FallbackToLogsOnError"]);
  validatePorts(container.ports, at.at("ports"));
  validateEnv(container.env, at.at("env"));
  validateEnvFrom(container.envFrom, at.at("envFrom"));
  validateMounts(container, volumes, at.at("volumeMounts"));
  validateDevices(container, volumes, at.at("volumeDevices"));
  at.at("imagePullPolicy").oneOf(container.imagePullPolicy, ["Always", "IfNotPresent", "Never"]);
  if (container.resources.limits || container.resources.requests) {
    validateContainerAmounts(container.resources, at.at("resources"));
  }
  validateClaimUses(container.resources, spec, at.at("resources.claims"));
  validateResizePolicy(container, spec, at.at("resizePolicy"));
  validateSecurityContext(container.securityContext, spec, at.at("securityContext"));
}

function validateHostPorts(containers: readonly Container[], list: Report): void {
  const taken = new Set<string>();
  list.each(containers, ({ ports }, at) => {
    at.at("ports").each(ports, ({ protocol, hostIP = "", hostPort }, at) => {
      if (hostPort) at.at("hostPort").unique(`${protocol}/${hostIP}/${hostPort}`, taken);
    });
  });
}

const forLongLived = ["lifecycle", ...probeFields] as const;

function validateEphemeralContainer(container: EphemeralContainer, spec: PodSpec, at: Report): void {
  const { targetContainerName: target, resources } = container;
  const targets = [...(spec.containers ?? []), ...(spec.initContainers ?? [])];
  if (target && !targets.some(({ name }) => name === target)) at.at("targetContainerName").notFound(target);
  const why = "cannot be set for an ephemeral container";
  at.forbiddenFields(container, ["ports"], why);
  if (Object.keys(resources).length > 0) at.at("resources").forbidden(why);
  at.forbiddenFields(
    container,
    ["resizePolicy", "restartPolicy", "restartPolicyRules", ...probeFields, "lifecycle"],
    why,
  );
  at.at("volumeMounts").each(container.volumeMounts, (mount, at) =>
    at.forbiddenFields(mount, ["subPath", "subPathExpr"], why),
  );
}

export function validateContainers(spec: PodSpec, volumes: Volumes, at: Report): void {
  const graceSeconds = spec.terminationGracePeriodSeconds ?? 0;
  const names = new Set<string>();
  if (!spec.containers) at.at("containers").required();
  at.at("containers").each(spec.containers, (container, at) => {
    validateContainer(container, spec, volumes, at);
    at.at("name").unique(container.name, names);
    validateHooksAndProbes(container, graceSeconds, at);
    validateRestartPolicy(container, at);
  });
  validateHostPorts(spec.containers ?? [], at.at("containers"));

  const initList = at.at("initContainers");
  initList.each(spec.initContainers, (container, at) => {
    validateContainer(container, spec, volumes, at);
    validateInitRestartPolicy(container, at);
    if (container.name || names.has("")) at.at("name").unique(container.name, names);
    // Init containers run one at a time, so their host ports cannot clash with each other's.
    validateHostPorts([container], initList);
    if (isSidecar(container)) return validateHooksAndProbes(container, graceSeconds, at);
    at.forbiddenFields(container, forLongLived, "may not be set for init containers without restartPolicy=Always");
  });

  at.at("ephemeralContainers").each(spec.ephemeralContainers, (container, at) => {
    validateContainer(container, spec, volumes, at);
    validateImageSpelling(container, at);
    at.at("name").unique(container.name, names);
    validateEphemeralContainer(container, spec, at);
  });
}

/** Only a pod's image is checked for spaces around it. A template may have a blank as a placeholder. */
export function validateImageSpelling({ image = "" }: Container, at: Report): void {
  if (image.trim() !== image) at.at("image").invalid(image, "must not have leading or trailing whitespace");
}
