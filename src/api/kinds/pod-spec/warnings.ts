// What upstream accepts in a pod spec but warns about. The wording is upstream's, because users search for it.

import type { Container, ContainerPort, ObjectMeta, PodSpec, PodTemplateSpec } from "../../../model/generated/types.ts";
import type { ResourceList } from "../../../model/meta/object.ts";
import type { Release } from "../../../model/release/release.ts";
import { deepEqual, own } from "../../../model/values/json.ts";
import { dnsLabel, labelValue } from "../../../model/values/names.ts";
import { addressWarnings } from "../../validation/addresses.ts";
import { fractionalByteWarnings } from "../../validation/resources.ts";
import { APP_ARMOR_PREFIX, POD_SECCOMP, profileOf, SECCOMP_PREFIX } from "./annotations.ts";
import { eachContainer } from "./each-container.ts";
import { nodeLabelWarnings, nodeSelectorWarnings, nodeTermWarnings } from "./node-labels.ts";
import { PREFERRED, REQUIRED } from "./scheduling.ts";
import { volumeWarnings } from "./volume-warnings.ts";

const NO_SELECTOR = "a null labelSelector results in matching no pod";
const LABEL_VALUE_ADVICE =
  "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character (e.g. 'MyValue',  or 'my_value',  or '12345', regex used for validation is '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')";

const useField = (version: string, field: string) => `non-functional in ${version}+; use the "${field}" field instead`;
const retiredAnnotations = Object.entries({
  "scheduler.alpha.kubernetes.io/critical-pod": useField("v1.16", "priorityClassName"),
  "security.alpha.kubernetes.io/sysctls": useField("v1.11", "sysctls"),
  "security.alpha.kubernetes.io/unsafe-sysctls": useField("v1.11", "sysctls"),
});

function* placementWarnings(
  { nodeSelector, affinity, topologySpreadConstraints = [] }: PodSpec,
  path: string,
  { minor }: Release,
) {
  yield* nodeSelectorWarnings(nodeSelector, `${path}.nodeSelector`);
  const { [REQUIRED]: required, [PREFERRED]: preferred = [] } = affinity?.nodeAffinity ?? {};
  for (const [index, term] of (required?.nodeSelectorTerms ?? []).entries()) {
    yield* nodeTermWarnings(term, `${path}.affinity.nodeAffinity.${REQUIRED}.nodeSelectorTerms[${index}]`);
  }
  for (const [index, { preference }] of preferred.entries()) {
    const termPath = `${path}.affinity.nodeAffinity.${PREFERRED}[${index}].preference`;
    yield* nodeTermWarnings(preference, termPath);
    if (minor < 33) continue;
    for (const [position, { values = [] }] of (preference.matchExpressions ?? []).entries()) {
      yield* values.flatMap((value, slot) =>
        labelValue(value).map((problem) => {
          const advice = problem.startsWith("must consist") ? LABEL_VALUE_ADVICE : problem;
          return `${termPath}.matchExpressions[${position}].values[${slot}]: ${value} is invalid, ${advice}`;
        }),
      );
    }
  }
  for (const [index, { topologyKey, labelSelector }] of topologySpreadConstraints.entries()) {
    yield* nodeLabelWarnings(topologyKey, `${path}.topologySpreadConstraints[${index}].topologyKey`);
    if (!labelSelector) yield `${path}.topologySpreadConstraints[${index}].labelSelector: ${NO_SELECTOR}`;
  }
}

function* podAffinityWarnings({ affinity }: PodSpec, path: string) {
  for (const side of ["podAffinity", "podAntiAffinity"] as const) {
    for (const [index, term] of (affinity?.[side]?.[REQUIRED] ?? []).entries()) {
      if (!term.labelSelector) yield `${path}.affinity.${side}.${REQUIRED}[${index}].labelSelector: ${NO_SELECTOR}`;
    }
    for (const [index, { podAffinityTerm }] of (affinity?.[side]?.[PREFERRED] ?? []).entries()) {
      if (podAffinityTerm.labelSelector) continue;
      yield `${path}.affinity.${side}.${PREFERRED}[${index}].podAffinityTerm.labelSelector: ${NO_SELECTOR}`;
    }
  }
}

function* repeatWarnings({ hostAliases = [], imagePullSecrets = [] }: PodSpec, path: string) {
  for (const [index, { ip }] of hostAliases.entries()) {
    if (hostAliases.findIndex((alias) => alias.ip === ip) < index)
      yield `${path}.hostAliases[${index}].ip: duplicate ip "${ip}"`;
  }
  const names = imagePullSecrets.map(({ name = "" }) => name);
  for (const [index, name] of names.entries()) {
    if (names.indexOf(name) < index)
      yield `${path}.imagePullSecrets[${index}].name: duplicate name ${JSON.stringify(name)}`;
    if (!name) yield `${path}.imagePullSecrets[${index}].name: invalid empty name ""`;
  }
}

function byteWarnings(amounts: ResourceList | undefined, path: string): string[] {
  if (!amounts) return [];
  return ["memory", "ephemeral-storage"].flatMap((name) => fractionalByteWarnings(amounts[name], `${path}[${name}]`));
}

function* envWarnings({ env = [] }: Container, path: string) {
  const names = new Set<string>();
  for (const [index, { name, value = "" }] of env.entries()) {
    const extendsEarlier = value.includes(`$(${name})`) && value !== `$(${name})`;
    if (names.has(name) && !extendsEarlier) {
      yield `${path}.env[${index}]: hides previous definition of ${JSON.stringify(name)}, which may be dropped when using apply`;
    }
    names.add(name);
  }
}

function clashOf(a: ContainerPort, b: ContainerPort): string | undefined {
  if (a.containerPort !== b.containerPort || a.protocol !== b.protocol) return undefined;
  if (a.hostIP === b.hostIP && a.hostPort === b.hostPort) return "duplicate";
  if (!a.hostPort || !b.hostPort) return "overlapping";
  return a.hostPort === b.hostPort && !a.hostIP !== !b.hostIP ? "dangerously ambiguous" : undefined;
}

function portWarnings(spec: PodSpec, specPath: string): string[] {
  const warnings: string[] = [];
  const earlier: { port: ContainerPort; path: string }[] = [];
  eachContainer(spec, ({ ports = [] }, containerPath) => {
    for (const [index, port] of ports.entries()) {
      const path = `${specPath}.${containerPath}.ports[${index}]`;
      const { name = "", containerPort, protocol, hostIP, hostPort } = port;
      if (hostIP && !hostPort) {
        const fields = `Name:${name} HostPort:0 ContainerPort:${containerPort} Protocol:${protocol} HostIP:${hostIP}`;
        warnings.push(`${path}: hostIP set without hostPort: {${fields}}`);
      }
      for (const other of earlier) {
        const clash = clashOf(port, other.port);
        if (clash) warnings.push(`${path}: ${clash} port definition with ${other.path}`);
      }
      const namesake = name && earlier.find((other) => other.port.name === name)?.path;
      if (namesake) {
        const effect = `services and probes that select ports by name will use ${namesake}`;
        warnings.push(`${path}: duplicate port name "${name}" with ${namesake}, ${effect}`);
      }
      earlier.push({ port, path });
    }
  });
  return warnings;
}

export function appArmorWarnings({ metadata, spec }: PodTemplateSpec, container: string, prefix = ""): string[] {
  const key = APP_ARMOR_PREFIX + container;
  const annotation = own(metadata.annotations, key);
  const ofPod = spec.securityContext?.appArmorProfile;
  if (annotation === undefined || (ofPod && deepEqual(ofPod, profileOf(annotation)))) return [];
  return [`${prefix}metadata.annotations[${key}]: deprecated since v1.30; use the "appArmorProfile" field instead`];
}

/** `root` is the path of a template, and empty for a pod. */
export function podWarnings({ metadata, spec }: PodTemplateSpec, release: Release, root = ""): string[] {
  const { annotations } = metadata;
  const prefix = root && `${root}.`;
  const path = `${prefix}spec`;
  const aboutAnnotation = (key: string, advice: string) =>
    own(annotations, key) === undefined ? [] : [`${prefix}metadata.annotations[${key}]: ${advice}`];

  const seccompAdvice = useField("v1.27", "seccompProfile");
  const warnings = [
    ...placementWarnings(spec, path, release),
    ...retiredAnnotations.flatMap(([key, advice]) => aboutAnnotation(key, advice)),
    ...volumeWarnings(spec.volumes, `${path}.volumes`, release),
    ...repeatWarnings(spec, path),
    ...byteWarnings(spec.overhead, `${path}.overhead`),
    ...(spec.securityContext?.seccompProfile ? [] : aboutAnnotation(POD_SECCOMP, seccompAdvice)),
  ];
  eachContainer(spec, (container, containerPath) => {
    const { name, securityContext, resources } = container;
    if (!securityContext?.seccompProfile) warnings.push(...aboutAnnotation(SECCOMP_PREFIX + name, seccompAdvice));
    if (root) warnings.push(...appArmorWarnings({ metadata, spec }, name, prefix));
    warnings.push(
      ...byteWarnings(resources.limits, `${path}.${containerPath}.resources.limits`),
      ...byteWarnings(resources.requests, `${path}.${containerPath}.resources.requests`),
      ...envWarnings(container, `${path}.${containerPath}`),
    );
  });
  warnings.push(...portWarnings(spec, path));
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0) {
    warnings.push(
      `${path}.terminationGracePeriodSeconds: must be >= 0; negative values are invalid and will be treated as 1`,
    );
  }
  return [
    ...warnings,
    ...podAffinityWarnings(spec, path),
    ...(spec.dnsConfig?.nameservers ?? []).flatMap((ip, index) =>
      addressWarnings(ip, `${path}.dnsConfig.nameservers[${index}]`, release),
    ),
    ...(spec.hostAliases ?? []).flatMap(({ ip }, index) =>
      addressWarnings(ip, `${path}.hostAliases[${index}].ip`, release),
    ),
  ];
}

/** Warnings about an object's name that ends up in the hostnames of its pods. */
export function hostnameWarnings({ name = "" }: ObjectMeta, usedIn: string): string[] {
  const problems = dnsLabel(name).map((problem) =>
    problem.startsWith("must be no more") ? problem : "must not contain dots",
  );
  if (problems.length === 0) return [];
  const advice = `which can result in surprising behavior; a DNS label is recommended: [${problems.join(" ")}]`;
  return [`metadata.name: this is used in ${usedIn}, ${advice}`];
}
