// What an object takes from the class that it names, or from the default one.

import {
  ingressClasses,
  ingresses,
  persistentVolumeClaims,
  pods,
  runtimeClasses,
  storageClasses,
} from "../../model/generated/resources.ts";
import type { Toleration } from "../../model/generated/types.ts";
import { defaultClassAmong } from "../../model/kinds/default-class.ts";
import { StatusError } from "../../model/meta/errors.ts";
import { deepEqual, own } from "../../model/values/json.ts";
import { pathSegment } from "../../model/values/names.ts";
import { type AdmissionPlugin, isCreationOf, only, refusal } from "./plugin.ts";

export const defaultStorageClass: AdmissionPlugin = {
  concerns: only(persistentVolumeClaims),
  mutate(admission, { storage }) {
    if (!isCreationOf(persistentVolumeClaims, admission)) return undefined;
    const { metadata, spec } = admission.object;
    if ((spec.storageClassName ?? metadata.annotations?.["volume.beta.kubernetes.io/storage-class"]) !== undefined)
      return undefined;
    const storageClassName = defaultClassAmong(storage.list(storageClasses))?.metadata.name;
    return storageClassName ? { ...admission.object, spec: { ...spec, storageClassName } } : undefined;
  },
};

export const defaultIngressClass: AdmissionPlugin = {
  concerns: only(ingresses),
  mutate(admission, { storage }) {
    if (!isCreationOf(ingresses, admission)) return undefined;
    const { metadata, spec } = admission.object;
    if ((spec.ingressClassName ?? metadata.annotations?.["kubernetes.io/ingress.class"]) !== undefined)
      return undefined;
    const ingressClassName = defaultClassAmong(storage.list(ingressClasses))?.metadata.name;
    return ingressClassName ? { ...admission.object, spec: { ...spec, ingressClassName } } : undefined;
  },
};

function covers(wide: Toleration, narrow: Toleration): boolean {
  if (deepEqual(wide, narrow)) return true;
  const secondsOf = ({ tolerationSeconds }: Toleration) => tolerationSeconds ?? Number.POSITIVE_INFINITY;
  if (wide.effect && (wide.effect !== narrow.effect || secondsOf(narrow) > secondsOf(wide))) return false;
  if (wide.operator === "Exists") return !wide.key || wide.key === narrow.key;
  return wide.key === narrow.key && narrow.operator === "Equal" && wide.value === narrow.value;
}

/** Drops each toleration that a broader one makes needless. Of equal ones, the first stays. */
function broadest(tolerations: readonly Toleration[]): Toleration[] {
  return tolerations.filter(
    (narrow, index) =>
      !tolerations.some((wide, other) => covers(wide, narrow) && (other < index || !covers(narrow, wide))),
  );
}

export const runtimeClass: AdmissionPlugin = {
  concerns: only(pods),
  mutate(admission, { storage }) {
    if (!isCreationOf(pods, admission) || admission.object.spec.runtimeClassName === undefined) return undefined;
    const { spec } = admission.object;
    const name = spec.runtimeClassName ?? "";
    // Upstream looks the class up with a client, which refuses a name that cannot stand in a path.
    if (!name) throw new StatusError(500, "", "resource name may not be empty");
    const problems = pathSegment(name);
    if (problems.length > 0) throw new StatusError(500, "", `invalid resource name "${name}": [${problems.join(" ")}]`);
    const found = storage.get(runtimeClasses, { name });
    if (!found) throw refusal(admission, `pod rejected: RuntimeClass "${name}" not found`);
    const { nodeSelector = {}, tolerations = [] } = found.scheduling ?? {};
    for (const [key, value] of Object.entries(nodeSelector)) {
      const stated = own(spec.nodeSelector, key) ?? value;
      if (stated === value) continue;
      throw refusal(
        admission,
        `conflict: runtimeClass.scheduling.nodeSelector[${key}] = ${value}; pod.spec.nodeSelector[${key}] = ${stated}`,
      );
    }
    const scheduling = {
      nodeSelector: { ...spec.nodeSelector, ...nodeSelector },
      tolerations: found.scheduling ? broadest([...(spec.tolerations ?? []), ...tolerations]) : spec.tolerations,
    };
    return {
      ...admission.object,
      spec: { ...spec, ...scheduling, overhead: spec.overhead ?? found.overhead?.podFixed },
    };
  },
  validate(admission, { storage }) {
    if (!isCreationOf(pods, admission) || !admission.object.spec.overhead) return;
    const { overhead, runtimeClassName: name = "" } = admission.object.spec;
    const fixed = storage.get(runtimeClasses, { name })?.overhead?.podFixed;
    if (!fixed)
      throw refusal(admission, "pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead");
    if (!deepEqual(overhead, fixed))
      throw refusal(admission, "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead");
  },
};
