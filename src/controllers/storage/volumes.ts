import { indexOn } from "../../informers/indexes.ts";
import { persistentVolumeClaims, persistentVolumes } from "../../model/generated/resources.ts";
import type { PersistentVolume } from "../../model/generated/types.ts";
import { isDeleting, keyOf, withMetadata } from "../../model/meta/object.ts";
import { without } from "../../model/values/json.ts";
import { normal, warning } from "../../reconcile/event-recorder.ts";
import { type Action, confirm, remove, update, updateStatus } from "../runner/actions.ts";
import { objectController, trigger } from "../runner/controller.ts";
import { annotations, claimKeyOf } from "./matching.ts";

const byClaim = indexOn<PersistentVolume>(claimKeyOf);

const setPhase = (volume: PersistentVolume, phase: "Available" | "Released") =>
  updateStatus(persistentVolumes, volume, { ...volume.status, phase, message: undefined });

/** Frees a volume. A `claimRef` that the volume's author set keeps its name, for the next claim of that name. */
function unbind(volume: PersistentVolume): PersistentVolume {
  const { metadata, spec } = volume;
  const claimRef = metadata.annotations?.[annotations.boundByController]
    ? undefined
    : { ...spec.claimRef, uid: undefined };
  return {
    ...withMetadata(volume, { annotations: without(metadata.annotations, annotations.boundByController) }),
    spec: { ...spec, claimRef },
  };
}

function reclaim(volume: PersistentVolume): Action[] {
  const { persistentVolumeReclaimPolicy: policy, csi, hostPath } = volume.spec;
  if (policy === "Recycle")
    return [
      update(persistentVolumes, unbind(volume), {
        onSuccess: () => normal(volume, "VolumeRecycled", "Volume recycled"),
      }),
    ];
  // A volume that has a driver or a provisioner is deleted by that, and not here.
  if (policy !== "Delete" || csi || volume.metadata.annotations?.[annotations.provisionedBy] || isDeleting(volume))
    return [];
  if (hostPath && /\/tmp\/.+/.test(hostPath.path)) return [remove(persistentVolumes, volume)];
  const message = hostPath
    ? `host_path deleter only supports /tmp/.+ but received provided ${hostPath.path}`
    : `error getting deleter volume plugin for volume "${volume.metadata.name}": no deletable volume plugin matched`;
  const onSuccess = () => warning(volume, "VolumeFailedDelete", message);
  return [updateStatus(persistentVolumes, volume, { ...volume.status, phase: "Failed", message }, { onSuccess })];
}

/** Keeps the phase of a volume that has no claim, and carries out its reclaim policy once its claim is gone. */
export const volumeReclaimer = objectController({
  name: "persistentvolume-binder",
  component: "persistentvolume-controller",
  resource: persistentVolumes,
  triggers: [
    trigger(persistentVolumeClaims, ({ object }, view) =>
      view.lookup(persistentVolumes, byClaim, keyOf(object.metadata)).map(({ metadata }) => metadata.name),
    ),
  ],
  decide(volume, { view }) {
    const { uid, namespace, name = "" } = volume.spec.claimRef ?? {};
    if (!uid) return { reason: "the volume has no claim", steps: [setPhase(volume, "Available")] };
    const claim = view.get(persistentVolumeClaims, { namespace, name });
    const isClaimed = claim?.metadata.uid === uid;
    if (isClaimed && (claim.spec.volumeName ?? volume.metadata.name) === volume.metadata.name) return {};
    // The claim is bound to another volume. This one is freed, unless it was provisioned for the claim and so is
    // released.
    if (isClaimed && !volume.metadata.annotations?.[annotations.provisionedBy])
      return { reason: `claim ${name} took another volume`, steps: [update(persistentVolumes, unbind(volume))] };
    if (volume.status.phase === "Released")
      return {
        reason: `the volume is released, and its reclaim policy is ${volume.spec.persistentVolumeReclaimPolicy}`,
        steps: reclaim(volume),
      };
    if (volume.status.phase === "Failed") return {};
    return {
      reason: isClaimed ? `claim ${name} took another volume` : `claim ${name} no longer exists`,
      steps: [
        confirm(persistentVolumeClaims, { namespace, name }, (live) => isClaimed || live?.metadata.uid !== uid),
        setPhase(volume, "Released"),
      ],
    };
  },
});
