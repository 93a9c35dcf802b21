// The other objects that a manifest cannot run without.

import {
  persistentVolumeClaims,
  pods,
  priorityClasses,
  runtimeClasses,
  serviceAccounts,
  storageClasses,
} from "../../model/generated/resources.ts";
import type { PodSpec } from "../../model/generated/types.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import { DecodeError, type Path } from "../../model/schema/decode-error.ts";
import { structSchema } from "../../model/schema/schema.ts";
import { valueAt } from "../../model/values/paths.ts";
import type { TypeMeta } from "../../workloads/group-kind.ts";
import { isOfResource } from "../../workloads/group-kind.ts";
import { workloadResourceOf } from "../../workloads/workload.ts";
import { configReferencesOf } from "../config-references.ts";
import { namespaceOf, type RootManifest } from "../deployers/root.ts";
import { listAt } from "../fields.ts";
import { objectIdOf } from "../object-id.ts";

export interface Need {
  readonly resource: Resource;
  readonly name: string;
  readonly namespace: string | undefined;
  /** The keys of a ConfigMap or a Secret that must exist. */
  readonly keys: readonly string[];
  /** The field that names the object. */
  readonly path: Path;
}

export const needIdOf = ({ resource, name, namespace }: Pick<Need, "resource" | "name"> & Partial<Need>) =>
  objectIdOf(resource, { name, namespace: resource.namespaced ? namespace : undefined });

/** The path of the pod's spec in a workload. */
export function podSpecPathOf(type: TypeMeta): Path {
  if (isOfResource(type, pods)) return ["spec"];
  return [...(type.kind === "CronJob" ? ["spec", "jobTemplate"] : []), "spec", "template", "spec"];
}

export function podSpecOf({ object }: RootManifest): PodSpec | undefined {
  if (!workloadResourceOf(object)) return undefined;
  try {
    const spec = canonicalize<Partial<PodSpec>>(valueAt(object, podSpecPathOf(object)) ?? {}, structSchema("PodSpec"));
    return spec.containers ? (spec as PodSpec) : undefined;
  } catch (error) {
    // A spec that cannot be decoded is reported later, when its object is applied.
    if (error instanceof DecodeError) return undefined;
    throw error;
  }
}

/** What a pod needs in order to be created and to start. The paths are relative to its spec. */
export function podNeedsOf(spec: PodSpec, namespace: string | undefined): Need[] {
  const named = (resource: Resource, name: string | undefined, ...path: Path): Need[] =>
    name ? [{ resource, name, namespace, keys: [], path }] : [];
  const account = spec.serviceAccountName ?? spec.serviceAccount;
  return [
    ...configReferencesOf(spec)
      .filter(({ isOptional, through }) => !isOptional && through !== "subPath")
      .map(({ resource, name, keys = [], path }) => ({ resource, name, namespace, keys, path })),
    ...(spec.volumes ?? []).flatMap(({ persistentVolumeClaim, ephemeral }, index) => [
      ...named(persistentVolumeClaims, persistentVolumeClaim?.claimName, "volumes", index),
      ...named(storageClasses, ephemeral?.volumeClaimTemplate?.spec.storageClassName, "volumes", index),
    ]),
    ...named(serviceAccounts, account === "default" ? undefined : account, "serviceAccountName"),
    ...named(priorityClasses, spec.priorityClassName, "priorityClassName"),
    ...named(runtimeClasses, spec.runtimeClassName, "runtimeClassName"),
  ];
}

function storageNeedsOf({ object }: RootManifest): Need[] {
  const claimPaths: Path[] = isOfResource(object, persistentVolumeClaims)
    ? [[]]
    : listAt(object, "spec", "volumeClaimTemplates").map((_, index) => ["spec", "volumeClaimTemplates", index]);
  const classFields = [
    ["spec", "storageClassName"],
    ["metadata", "annotations", "volume.beta.kubernetes.io/storage-class"],
  ];
  return claimPaths
    .flatMap((claim) => classFields.map((field) => [...claim, ...field]))
    .flatMap((path) => {
      const name = valueAt(object, path);
      return name && typeof name === "string"
        ? { resource: storageClasses, name, namespace: undefined, keys: [], path }
        : [];
    });
}

export function needsOf(manifest: RootManifest): Need[] {
  const spec = podSpecOf(manifest);
  const ofPods = spec ? podNeedsOf(spec, namespaceOf(manifest)) : [];
  return [
    ...ofPods.map((need) => ({ ...need, path: [...podSpecPathOf(manifest.object), ...need.path] })),
    ...storageNeedsOf(manifest),
  ];
}
