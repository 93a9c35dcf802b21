// Settings that a real node cannot honour. A pod with one does not start, since running without it could be unsafe.

import type { Container, Pod, Volume } from "../../../model/generated/types.ts";
import { isEmptyObject } from "../../../model/values/json.ts";

const volumeFields =
  "name emptyDir hostPath configMap secret downwardAPI projected persistentVolumeClaim ephemeral".split(" ");
const projectionFields = ["configMap", "secret", "downwardAPI", "serviceAccountToken"];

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

export function refuseAny(unsupported: readonly string[]): void {
  if (unsupported.length > 0) throw new Error(`Wherry does not support ${unsupported.join(", ")}`);
}
