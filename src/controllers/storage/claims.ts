import { indexOn } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { persistentVolumeClaims, persistentVolumes, pods, storageClasses } from "../../model/generated/resources.ts";
import type { PersistentVolume, PersistentVolumeClaim } from "../../model/generated/types.ts";
import { defaultClassAmong } from "../../model/kinds/default-class.ts";
import { isPodFinished } from "../../model/kinds/pods.ts";
import { keyOf } from "../../model/meta/object.ts";
import { type EventDraft, normal, warning } from "../../reconcile/event-recorder.ts";
import { type Action, because, confirm, note, update, updateStatus } from "../runner/actions.ts";
import { objectController, trigger } from "../runner/controller.ts";
import {
  annotated,
  annotations,
  claimKeyOf,
  claimKeysOf,
  classNameOf,
  classOf,
  freeVolumesFor,
  isBound,
  isReservedFor,
  mismatchOf,
  podsByClaim,
  reservedFor,
  reservedVolumeOf,
  waitsForConsumer,
} from "./matching.ts";

const HOST_PATH = "kubernetes.io/host-path";

/** The drivers that took over from provisioners that were once built in. */
const successors = new Map([
  ["kubernetes.io/aws-ebs", "ebs.csi.aws.com"],
  ["kubernetes.io/azure-disk", "disk.csi.azure.com"],
  ["kubernetes.io/azure-file", "file.csi.azure.com"],
  ["kubernetes.io/cinder", "cinder.csi.openstack.org"],
  ["kubernetes.io/gce-pd", "pd.csi.storage.gke.io"],
  ["kubernetes.io/portworx-volume", "pxd.portworx.com"],
  ["kubernetes.io/vsphere-volume", "csi.vsphere.vmware.com"],
]);

/** Unbound claims are under the empty name. */
const byVolume = indexOn<PersistentVolumeClaim>((claim) => (isBound(claim) ? claim.spec.volumeName : ""));
const claimsOf = (view: View, volumeName: string) =>
  view.lookup(persistentVolumeClaims, byVolume, volumeName).map(({ metadata }) => keyOf(metadata));

/** The volume first: of two claims that chose it, one loses that write and chooses again. */
function bind(claim: PersistentVolumeClaim, volume: PersistentVolume): Action[] {
  const reserved = reservedFor(volume, claim);
  const marks = {
    [annotations.bindCompleted]: "yes",
    ...(!claim.spec.volumeName && { [annotations.boundByController]: "yes" }),
  };
  const named = { ...annotated(claim, marks), spec: { ...claim.spec, volumeName: volume.metadata.name } };
  // Once it is bound, only a resize changes a claim's capacity.
  const capacity = claim.status.phase === "Bound" ? claim.status.capacity : volume.spec.capacity;
  return [
    ...(reserved === volume ? [] : [update(persistentVolumes, reserved)]),
    updateStatus(persistentVolumes, volume, { ...volume.status, phase: "Bound", message: undefined }),
    ...(isBound(claim) ? [] : [update(persistentVolumeClaims, named)]),
    updateStatus(persistentVolumeClaims, claim, {
      ...claim.status,
      phase: "Bound",
      accessModes: volume.spec.accessModes,
      capacity,
    }),
  ];
}

function lose(claim: PersistentVolumeClaim, reason: string, message: string): Action {
  return updateStatus(
    persistentVolumeClaims,
    claim,
    { phase: "Lost" },
    { onSuccess: () => warning(claim, reason, message) },
  );
}

function followName(claim: PersistentVolumeClaim, name: string, view: View): Action[] {
  const volume = view.get(persistentVolumes, { name });
  const isGone = confirm(persistentVolumes, { name }, (live) => !live);
  if (!volume)
    return isBound(claim)
      ? [isGone, lose(claim, "ClaimLost", "Bound claim has lost its PersistentVolume. Data on the volume is lost!")]
      : [];
  if (isReservedFor(volume, claim)) return bind(claim, volume);
  if (volume.spec.claimRef) {
    if (isBound(claim))
      return [lose(claim, "ClaimMisbound", "Two claims are bound to the same volume, this one is bound incorrectly")];
    return [note(warning(claim, "FailedBinding", `volume "${name}" already bound to a different claim.`))];
  }
  const mismatch = !isBound(claim) && mismatchOf(volume, claim);
  return mismatch
    ? [note(warning(claim, "VolumeMismatch", `Cannot bind to requested volume "${name}": ${mismatch}`))]
    : bind(claim, volume);
}

function consumerNote(claim: PersistentVolumeClaim, view: View): EventDraft {
  const names = view
    .lookup(pods, podsByClaim, keyOf(claim.metadata))
    .filter((pod) => !pod.spec.nodeName && !isPodFinished(pod))
    .map(({ metadata }) => metadata.name);
  if (names.length === 0)
    return normal(claim, "WaitForFirstConsumer", "waiting for first consumer to be created before binding");
  const subject = `${names.length > 1 ? "pods" : "pod"} ${names.sort().join(",")}`;
  return normal(claim, "WaitForPodScheduled", `waiting for ${subject} to be scheduled`);
}

/** For a claim that no existing volume suits: hands it to a provisioner, or says what it waits for. */
function awaitVolume(claim: PersistentVolumeClaim, view: View): Action[] {
  const { metadata, spec } = claim;
  const className = classNameOf(claim);
  const storageClassName =
    !className && spec.storageClassName === undefined && defaultClassAmong(view.all(storageClasses))?.metadata.name;
  if (storageClassName)
    return [
      because(
        `the claim names no class, and ${storageClassName} is the default`,
        update(persistentVolumeClaims, { ...claim, spec: { ...spec, storageClassName } }),
      ),
    ];
  if (!className)
    return [
      note(
        normal(claim, "FailedBinding", "no persistent volumes available for this claim and no storage class is set"),
      ),
    ];
  if (waitsForConsumer(claim, view) && !metadata.annotations?.[annotations.selectedNode]) {
    return [note(consumerNote(claim, view))];
  }
  const named = classOf(claim, view)?.provisioner;
  if (!named)
    return [note(warning(claim, "ProvisioningFailed", `storageclass.storage.k8s.io "${className}" not found`))];
  const provisioner = successors.get(named) ?? named;
  if (provisioner.startsWith("kubernetes.io/") && provisioner !== HOST_PATH)
    return [note(warning(claim, "ProvisioningFailed", `no volume plugin matched name: ${provisioner}`))];
  if (metadata.annotations?.[annotations.provisioner] === provisioner) return [];
  const message = `Waiting for a volume to be created either by the external provisioner '${provisioner}' or manually by the system administrator. If volume creation is delayed, please verify that the provisioner is running and correctly registered.`;
  const handed = annotated(claim, {
    [annotations.provisioner]: provisioner,
    [annotations.betaProvisioner]: provisioner,
  });
  const disabled = `Failed to create provisioner: provisioning in volume plugin "${HOST_PATH}" is disabled`;
  const onSuccess = () =>
    provisioner === HOST_PATH
      ? warning(claim, "ProvisioningFailed", disabled)
      : normal(claim, "ExternalProvisioning", message);
  return [update(persistentVolumeClaims, handed, { onSuccess })];
}

/** Finds each claim its volume. */
export const claimBinder = objectController({
  name: "persistentvolume-binder",
  component: "persistentvolume-controller",
  resource: persistentVolumeClaims,
  triggers: [
    trigger(persistentVolumes, ({ object }, view) => [
      ...claimsOf(view, object.metadata.name),
      ...[claimKeyOf(object) ?? claimsOf(view, "")].flat(),
    ]),
    trigger(storageClasses, (_change, view) => claimsOf(view, "")),
    // A pod that the scheduler has turned down is what its claims now wait for.
    trigger(pods, ({ previous, next }) =>
      next && !next.spec.nodeName && next.status.conditions && !previous?.status.conditions
        ? claimKeysOf(next)
        : undefined,
    ),
  ],
  decide(claim, { view }) {
    if (claim.spec.volumeName) {
      const { volumeName } = claim.spec;
      const exists = view.get(persistentVolumes, { name: volumeName });
      return {
        reason: `the claim names volume ${volumeName}${exists ? "" : ", which does not exist"}`,
        steps: followName(claim, volumeName, view),
      };
    }
    const volume =
      reservedVolumeOf(claim, view) ?? (waitsForConsumer(claim, view) ? undefined : freeVolumesFor(claim, view)[0]);
    if (!volume) return { reason: "no existing volume suits the claim", steps: awaitVolume(claim, view) };
    return { reason: `volume ${volume.metadata.name} suits claim ${claim.metadata.name}`, steps: bind(claim, volume) };
  },
});
