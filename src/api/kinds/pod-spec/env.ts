// Environment variables, and the references to a pod's own fields that they share with downward API volumes.

import type {
  ConfigMapKeySelector,
  EnvFromSource,
  EnvVar,
  EnvVarSource,
  FileKeySelector,
  ObjectFieldSelector,
  PodSpec,
  ResourceFieldSelector,
} from "../../../model/generated/types.ts";
import type { Format } from "../../../model/values/names.ts";
import { dnsLabel, dnsSubdomain, qualifiedName } from "../../../model/values/names.ts";
import { nanosOf } from "../../../model/values/quantity.ts";
import { asPrefix, caselessQualifiedName, dataKey, matching, problems } from "../../validation/formats.ts";
import { chosen, type Report, remembered } from "../../validation/report.ts";
import { eachContainer } from "./each-container.ts";

const variableName = matching(/^[ -<>-~]+$/, "must consist of printable ASCII characters other than '='");

const withoutBacksteps: Format = (path) => problems([path.split("/").includes(".."), "must not contain '..'"]);

const identityFields = ["metadata.name", "metadata.namespace", "metadata.uid"];
export const volumeFields = ["metadata.annotations", "metadata.labels", ...identityFields];
const envFields = [
  ...identityFields,
  "spec.nodeName",
  "spec.serviceAccountName",
  "status.hostIP",
  "status.hostIPs",
  "status.podIP",
  "status.podIPs",
];
const knownFields = [...volumeFields, ...envFields, "spec.restartPolicy", "spec.schedulerName", "status.phase"];

export function validateFieldRef(ref: ObjectFieldSelector, supported: readonly string[], at: Report): void {
  const path = ref.fieldPath === "spec.host" ? "spec.nodeName" : ref.fieldPath;
  const [, map, key] = /^metadata\.(annotations|labels)\['(.*)'\]$/s.exec(path) ?? [];
  if (!path) at.at("fieldPath").required();
  else if (ref.apiVersion !== "v1") at.at("fieldPath").invalid(path, `unsupported pod version: ${ref.apiVersion}`);
  else if (key !== undefined) at.format(key, map === "labels" ? qualifiedName : caselessQualifiedName);
  else if (!knownFields.includes(path)) at.at("fieldPath").invalid(path, `must be one of ${supported.join(", ")}`);
  else at.at("fieldPath").oneOf(path, supported);
}

const resourceFields = ["limits", "requests"].flatMap((side) =>
  ["cpu", "ephemeral-storage", "memory"].map((name) => `${side}.${name}`),
);
const byteDivisors = ["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];

export function validateResourceFieldRef(ref: ResourceFieldSelector, isInVolume: boolean, at: Report): void {
  const { resource, divisor } = ref;
  const isKnown = resourceFields.includes(resource) || /^(limits|requests)\.hugepages-/.test(resource);
  if (isInVolume && !ref.containerName) at.at("containerName").required();
  else if (!isKnown) at.at("resource").requiredOneOf(resource, resourceFields);
  const divisors = resource.endsWith(".cpu") ? ["1m", "1"] : byteDivisors;
  if (isKnown && nanosOf(divisor) !== 0n && !divisors.includes(divisor)) {
    at.at("divisor").invalid(divisor, `must be one of ${divisors.join(", ")}`);
  }
}

function validateKeyRef(ref: ConfigMapKeySelector | undefined, at: Report): void {
  if (!ref) return;
  at.at("name").format(ref.name ?? "", dnsSubdomain);
  at.at("key").requiredFormat(ref.key, dataKey);
}

const valueSources = ["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"] as const;

function validateFileRef({ key, volumeName, path }: FileKeySelector, at: Report): void {
  at.at("key").requiredFormat(key, variableName);
  at.at("volumeName").requiredFormat(volumeName, dnsLabel);
  at.at("path").requiredFormat(path, withoutBacksteps);
}

function validateValueFrom(source: EnvVarSource, value: string | undefined, at: Report): void {
  if (source.fieldRef) validateFieldRef(source.fieldRef, envFields, at.at("fieldRef"));
  if (source.resourceFieldRef) validateResourceFieldRef(source.resourceFieldRef, false, at.at("resourceFieldRef"));
  validateKeyRef(source.configMapKeyRef, at.at("configMapKeyRef"));
  validateKeyRef(source.secretKeyRef, at.at("secretKeyRef"));
  if (source.fileKeyRef) validateFileRef(source.fileKeyRef, at.at("fileKeyRef"));
  const count = chosen(source, valueSources).length;
  if (count > 0 && value) at.invalid("", "may not be specified when `value` is not empty");
  else if (count !== 1) at.invalid("", `must specify exactly one of ${valueSources.join(", ")}`);
}

export const validateEnv = remembered<readonly EnvVar[]>((variables, at) => {
  at.each(variables, ({ name, value, valueFrom }, at) => {
    at.at("name").requiredFormat(name, variableName);
    if (valueFrom) validateValueFrom(valueFrom, value, at.at("valueFrom"));
  });
});

export const validateEnvFrom = remembered<readonly EnvFromSource[]>((sources, list) => {
  list.each(sources, (source, at) => {
    at.at("prefix").formatIfSet(source.prefix, variableName);
    const refs = chosen(source, ["configMapRef", "secretRef"]);
    for (const ref of refs) at.at(`${ref}.name`).requiredFormat(source[ref]?.name, asPrefix(dnsSubdomain));
    if (refs.length === 0) list.invalid("", "must specify configMapRef or secretRef");
    if (refs.length > 1) list.invalid("", "may not specify both configMapRef and secretRef");
  });
});

/** A variable can be read only from a file that an init container could have written. */
export function validateEnvFiles(spec: PodSpec, at: Report): void {
  eachContainer(spec, ({ env }, path) => {
    at.at(`${path}.env`).each(env, ({ valueFrom }, at) => {
      const name = valueFrom?.fileKeyRef?.volumeName;
      if (name === undefined) return;
      const volume = spec.volumes?.findLast((each) => each.name === name);
      const field = at.at("valueFrom.fileKeyRef.volumeName");
      if (!volume) field.notFound(name);
      else if (!volume.emptyDir) field.invalid(name, "must name a volume of type emptyDir");
    });
  });
}
