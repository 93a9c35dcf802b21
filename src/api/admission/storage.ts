import {
  persistentVolumeClaims,
  persistentVolumes,
  storageClasses,
  volumeAttributesClasses,
} from "../../model/generated/resources.ts";
import type { PersistentVolumeClaim } from "../../model/generated/types.ts";
import { hasFinalizer, withMetadata } from "../../model/meta/object.ts";
import { compareQuantities } from "../../model/values/quantity.ts";
import { type AdmissionPlugin, only, refusal } from "./plugin.ts";

const finalizers = new Map([
  [persistentVolumeClaims.id, "kubernetes.io/pvc-protection"],
  [persistentVolumes.id, "kubernetes.io/pv-protection"],
  [volumeAttributesClasses.id, "kubernetes.io/vac-protection"],
]);

/** Adds the finalizers that keep a claim or a volume for as long as it is in use. */
export const storageProtection: AdmissionPlugin = {
  concerns: ({ id }, subresource) => finalizers.has(id) && !subresource,
  mutate({ operation, resource, object }) {
    const finalizer = operation === "CREATE" && finalizers.get(resource.id);
    if (!finalizer || !object || hasFinalizer(object, finalizer)) return undefined;
    return withMetadata(object, { finalizers: [...(object.metadata.finalizers ?? []), finalizer] });
  },
};

export const claimResize: AdmissionPlugin = {
  concerns: only(persistentVolumeClaims),
  validate(admission, { storage }) {
    const { object, previous } = admission;
    if (!object || !previous) return;
    const { spec } = object as PersistentVolumeClaim;
    const before = previous as PersistentVolumeClaim;
    if (compareQuantities(spec.resources.requests?.storage, before.spec.resources.requests?.storage) <= 0) return;
    if (before.status.phase !== "Bound")
      throw refusal(admission, "Only bound persistent volume claims can be expanded");
    if (storage.get(storageClasses, { name: spec.storageClassName ?? "" })?.allowVolumeExpansion) return;
    const why =
      "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize";
    throw refusal(admission, why);
  },
};
