// The add-on that provisions the class `standard`. It only creates the objects, and a real node makes their folders.

import { nodes, persistentVolumeClaims, persistentVolumes, storageClasses } from "../../model/generated/resources.ts";
import type { Node, PersistentVolume, PersistentVolumeClaim, StorageClass } from "../../model/generated/types.ts";
import { PROVISIONED_FOLDER } from "../../model/kinds/provisioning.ts";
import { type Draft, isDeleting } from "../../model/meta/object.ts";
import { compareQuantities } from "../../model/values/quantity.ts";
import { normal } from "../../reconcile/event-recorder.ts";
import { create, remove, update, updateStatus } from "../runner/actions.ts";
import { type Decision, objectController } from "../runner/controller.ts";
import { annotations, classOf, referenceToClaim } from "./matching.ts";

const PROVISIONER = "sim.wherry/volumes";

export const standardClass = {
  metadata: { name: "standard", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
  provisioner: PROVISIONER,
  allowVolumeExpansion: true,
} satisfies Draft<StorageClass>;

const isOurs = (volume: PersistentVolume | undefined): volume is PersistentVolume =>
  volume?.metadata.annotations?.[annotations.provisionedBy] === PROVISIONER;

function volumeFor(
  claim: PersistentVolumeClaim,
  name: string,
  storageClass: StorageClass,
  node: Node | undefined,
): Draft<PersistentVolume> {
  const { accessModes, volumeMode, resources } = claim.spec;
  const hostname = node?.metadata.labels?.["kubernetes.io/hostname"];
  const onNode = hostname && {
    matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: [hostname] }] as const,
  };
  return {
    metadata: { name, annotations: { [annotations.provisionedBy]: PROVISIONER } },
    spec: {
      capacity: { storage: resources.requests?.storage ?? "0" },
      hostPath: { path: `${PROVISIONED_FOLDER}/${name}`, type: "DirectoryOrCreate" },
      accessModes,
      volumeMode,
      claimRef: referenceToClaim(claim),
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
      storageClassName: storageClass.metadata.name,
      nodeAffinity: onNode ? { required: { nodeSelectorTerms: [onNode] } } : undefined,
    },
  };
}

function grow(claim: PersistentVolumeClaim, volume: PersistentVolume): Decision {
  const storage = claim.spec.resources.requests?.storage ?? "0";
  if (claim.status.phase !== "Bound" || compareQuantities(storage, claim.status.capacity?.storage) <= 0) return {};
  const onSuccess = () => normal(claim, "VolumeResizeSuccessful", "Resize volume succeeded");
  return {
    reason: `the claim now asks for ${storage}`,
    steps: [
      update(persistentVolumes, { ...volume, spec: { ...volume.spec, capacity: { storage } } }),
      updateStatus(persistentVolumeClaims, claim, { ...claim.status, capacity: { storage } }, { onSuccess }),
    ],
  };
}

export const provisioner = objectController({
  name: "provisioner",
  component: "provisioner",
  resource: persistentVolumeClaims,
  reads: [persistentVolumes, storageClasses, nodes],
  decide(claim, { view }) {
    const { metadata, spec } = claim;
    const name = spec.volumeName ?? `pvc-${metadata.uid}`;
    const volume = view.get(persistentVolumes, { name });
    if (isOurs(volume)) return grow(claim, volume);
    const storageClass = classOf(claim, view);
    if (
      spec.volumeName ||
      isDeleting(claim) ||
      metadata.annotations?.[annotations.provisioner] !== PROVISIONER ||
      !storageClass
    )
      return {};
    const node = view.get(nodes, { name: metadata.annotations[annotations.selectedNode] ?? "" });
    const onSuccess = () => normal(claim, "ProvisioningSucceeded", `Successfully provisioned volume ${name}`);
    return {
      reason: `claim ${metadata.name} needs a volume of class ${storageClass.metadata.name}`,
      steps: [create(persistentVolumes, volumeFor(claim, name, storageClass, node), { onSuccess })],
    };
  },
});

export const deprovisioner = objectController({
  name: "provisioner",
  component: "provisioner",
  resource: persistentVolumes,
  decide(volume) {
    const isReclaimable = volume.status.phase === "Released" && volume.spec.persistentVolumeReclaimPolicy === "Delete";
    return isReclaimable && !isDeleting(volume) && isOurs(volume)
      ? {
          reason: "the volume is released, and its reclaim policy is Delete",
          steps: [remove(persistentVolumes, volume)],
        }
      : {};
  },
});
