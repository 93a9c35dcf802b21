// Settings that a real node cannot honour. A pod with one does not start, since running without it could be unsafe.

import type { Container, Pod, Volume } from "../../../model/generated/types.ts";
import { isEmptyObject } from "../../../model/values/json.ts";
import type { Refusal } from "../../admission.ts";

const volumeFields =
  "name emptyDir hostPath configMap secret downwardAPI projected persistentVolumeClaim ephemeral".split(" ");
const projectionFields = ["configMap", "secret", "downwardAPI", "serviceAccountToken"];
/** The sysctls that cannot affect other pods or the host. */
const safeSysctl =
  /^(kernel\.shm_rmid_forced|net\.ipv4\.(ip_(local_port_range|local_reserved_ports|unprivileged_port_start)|ping_group_range|tcp_(syncookies|fin_timeout|keepalive_(time|intvl|probes)|rmem|wmem)))$/;

const isSet = (options: object | undefined) => options !== undefined && !isEmptyObject(options);
const flagged = (settings: Record<string, unknown>) => Object.keys(settings).filter((name) => settings[name]);
const fieldsBeyond = (known: string[], object: object) =>
  flagged({ ...object }).filter((name) => !known.includes(name));

function inVolume(volume: Volume): string[] {
  return [
    ...fieldsBeyond(volumeFields, volume),
    ...(volume.projected?.sources ?? []).flatMap((source) => fieldsBeyond(projectionFields, source)),
    ...flagged({ "emptyDir.medium": volume.emptyDir?.medium?.startsWith("HugePages") }),
  ].map((name) => `spec.volumes{${volume.name}}.${name}`);
}

export function unsupportedInContainer({
  name,
  volumeDevices,
  volumeMounts,
  env,
  restartPolicyRules,
}: Container): string[] {
  return flagged({
    volumeDevices: volumeDevices?.length,
    restartPolicyRules: restartPolicyRules?.length,
    "volumeMounts.recursiveReadOnly": volumeMounts?.some(({ recursiveReadOnly }) => recursiveReadOnly === "Enabled"),
    "env.valueFrom.fileKeyRef": env?.some(({ valueFrom }) => valueFrom?.fileKeyRef),
  }).map((setting) => `${setting} of container ${name}`);
}

export function unsupportedInPod({ spec }: Pod): string[] {
  const { supplementalGroupsPolicy } = spec.securityContext ?? {};
  return [
    ...flagged({
      "spec.hostUsers": spec.hostUsers === false,
      "spec.os": spec.os && spec.os.name !== "linux",
      "spec.resources": isSet(spec.resources?.limits),
      "spec.resourceClaims": spec.resourceClaims?.length,
      "spec.securityContext.supplementalGroupsPolicy": supplementalGroupsPolicy === "Strict",
    }),
    ...(spec.volumes ?? []).flatMap(inVolume),
    ...[...(spec.initContainers ?? []), ...spec.containers].flatMap(unsupportedInContainer),
  ];
}

/** A kubelet rejects such a pod, unless it was started with a list of further sysctls. */
export function sysctlRefusalOf({ spec }: Pod): Refusal | undefined {
  const names = (spec.securityContext?.sysctls ?? []).map(({ name }) => name.replaceAll("/", "."));
  const unsafe = names.find((name) => !safeSysctl.test(name));
  return unsafe ? { reason: "SysctlForbidden", message: `forbidden sysctl: "${unsafe}" not allowlisted` } : undefined;
}

export function refuseAny(unsupported: readonly string[]): void {
  if (unsupported.length > 0) throw new Error(`Wherry does not support ${unsupported.join(", ")}`);
}
