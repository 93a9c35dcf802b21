// Which volume suits which claim. The binder and the scheduler must agree on this.

import { type Index, indexOn } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { persistentVolumes, storageClasses } from "../../model/generated/resources.ts";
import type {
  Node,
  ObjectReference,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  StorageClass,
} from "../../model/generated/types.ts";
import { matchesNodeSelector } from "../../model/kinds/placement.ts";
import { PROVISIONER_ANNOTATION } from "../../model/kinds/provisioning.ts";
import { matchesSelector } from "../../model/meta/label-selector.ts";
import { isDeleting, type KubeObject, keyOf, withMetadata } from "../../model/meta/object.ts";
import { compareText } from "../../model/values/json.ts";
import { compareQuantities } from "../../model/values/quantity.ts";

export const annotations = {
  bindCompleted: "pv.kubernetes.io/bind-completed",
  boundByController: "pv.kubernetes.io/bound-by-controller",
  provisionedBy: "pv.kubernetes.io/provisioned-by",
  provisioner: PROVISIONER_ANNOTATION,
  betaProvisioner: "volume.beta.kubernetes.io/storage-provisioner",
  selectedNode: "volume.kubernetes.io/selected-node",
  betaClass: "volume.beta.kubernetes.io/storage-class",
} as const;

export const NO_PROVISIONER = "kubernetes.io/no-provisioner";

export function annotated<T extends KubeObject>(object: T, added: Record<string, string>): T {
  return withMetadata(object, { annotations: { ...object.metadata.annotations, ...added } });
}

export function classNameOf({ metadata, spec }: PersistentVolume | PersistentVolumeClaim): string {
  return metadata.annotations?.[annotations.betaClass] ?? spec.storageClassName ?? "";
}

export function classOf(claim: PersistentVolumeClaim, view: View): StorageClass | undefined {
  return view.get(storageClasses, { name: classNameOf(claim) });
}

export const waitsForConsumer = (claim: PersistentVolumeClaim, view: View) =>
  classOf(claim, view)?.volumeBindingMode === "WaitForFirstConsumer";
export const isBound = ({ metadata, spec }: PersistentVolumeClaim) =>
  Boolean(spec.volumeName && metadata.annotations?.[annotations.bindCompleted]);

export function claimKeyOf({ spec: { claimRef } }: PersistentVolume): string | undefined {
  return claimRef && keyOf({ namespace: claimRef.namespace, name: claimRef.name ?? "" });
}

const byClaim = indexOn<PersistentVolume>(claimKeyOf);
const freeByClass = indexOn<PersistentVolume>((volume) => (volume.spec.claimRef ? undefined : classNameOf(volume)));

export function isReservedFor(volume: PersistentVolume, { metadata }: PersistentVolumeClaim): boolean {
  return claimKeyOf(volume) === keyOf(metadata) && (volume.spec.claimRef?.uid ?? metadata.uid) === metadata.uid;
}

export function referenceToClaim({
  kind,
  apiVersion,
  metadata: { namespace, name, uid, resourceVersion },
}: PersistentVolumeClaim): ObjectReference {
  return { kind, namespace, name, uid, apiVersion, resourceVersion };
}

export function reservedFor(volume: PersistentVolume, claim: PersistentVolumeClaim): PersistentVolume {
  if (volume.spec.claimRef?.uid === claim.metadata.uid) return volume;
  const marked = volume.spec.claimRef ? volume : annotated(volume, { [annotations.boundByController]: "yes" });
  return { ...marked, spec: { ...volume.spec, claimRef: referenceToClaim(claim) } };
}

/** Why the volume cannot serve the claim, in upstream's words. A volume that names its claim may be of any class. */
export function mismatchOf(volume: PersistentVolume, claim: PersistentVolumeClaim): string | undefined {
  if (isDeleting(volume)) return `the volume is marked for deletion "${volume.metadata.name}"`;
  if (compareQuantities(volume.spec.capacity?.storage, claim.spec.resources.requests?.storage) < 0)
    return "requested PV is too small";
  if (!volume.spec.claimRef && classNameOf(volume) !== classNameOf(claim)) return "storageClassName does not match";
  if (volume.spec.volumeMode !== claim.spec.volumeMode) return "incompatible volumeMode";
  return claim.spec.accessModes?.every((mode) => volume.spec.accessModes?.includes(mode))
    ? undefined
    : "incompatible accessMode";
}

export function reachesNode({ spec: { nodeAffinity } }: PersistentVolume, node: Node): boolean {
  return !nodeAffinity?.required || matchesNodeSelector(node, nodeAffinity.required);
}

export function reservedVolumeOf(claim: PersistentVolumeClaim, view: View): PersistentVolume | undefined {
  return view
    .lookup(persistentVolumes, byClaim, keyOf(claim.metadata))
    .find((volume) => isReservedFor(volume, claim) && !mismatchOf(volume, claim));
}

/** The unreserved volumes that suit a claim, sorted by the fewest access modes and then the smallest size. */
export function freeVolumesFor(claim: PersistentVolumeClaim, view: View): PersistentVolume[] {
  const modes = ({ spec }: PersistentVolume) => spec.accessModes?.length ?? 0;
  return view
    .lookup(persistentVolumes, freeByClass, classNameOf(claim))
    .filter(
      (volume) =>
        volume.status.phase === "Available" &&
        !mismatchOf(volume, claim) &&
        matchesSelector(volume.metadata.labels, claim.spec.selector ?? {}),
    )
    .sort(
      (a, b) =>
        modes(a) - modes(b) ||
        compareQuantities(a.spec.capacity?.storage, b.spec.capacity?.storage) ||
        compareText(a.metadata.name, b.metadata.name),
    );
}

/** The claims that a pod mounts, including those that are made for its ephemeral volumes. */
export function claimNamesOf({ metadata, spec: { volumes = [] } }: Pod): string[] {
  return volumes.flatMap(
    ({ name, persistentVolumeClaim, ephemeral }) =>
      persistentVolumeClaim?.claimName ?? (ephemeral ? `${metadata.name}-${name}` : []),
  );
}

export const claimKeysOf = (pod: Pod) =>
  claimNamesOf(pod).map((name) => keyOf({ namespace: pod.metadata.namespace, name }));
export const podsByClaim: Index<Pod> = { dependsOn: ({ spec }) => spec.volumes, valuesOf: claimKeysOf };
