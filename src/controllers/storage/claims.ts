import { indexOn } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { persistentVolumeClaims, persistentVolumes, pods, storageClasses } from "../../model/generated/resources.ts";
import type { PersistentVolume, PersistentVolumeClaim } from "../../model/generated/types.ts";
import { defaultClassAmong } from "../../model/kinds/default-class.ts";
import { isPodFinished } from "../../model/kinds/pods.ts";
import { keyOf } from "../../model/meta/object.ts";
import { type EventDraft, normal, warning } from "../../reconcile/event-recorder.ts";
import { type Action, because, confirm, recordEvent, update, updateStatus } from "../runner/actions.ts";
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

/** The CSI drivers that replaced provisioners that were once built in. */
const csiMigrations = new Map([
  ["kubernetes.io/aws-ebs", "ebs.csi.aws.com"],
  ["kubernetes.io/azure-disk", "disk.csi.azure.com"],
  ["kubernetes.io/azure-file", "file.csi.azure.com"],
  ["kubernetes.io/cinder", "cinder.csi.openstack.org"],
  ["kubernetes.io/gce-pd", "pd.csi.storage.gke.io"],
  ["kubernetes.io/portworx-volume", "pxd.portworx.com"],
  ["kubernetes.io/vsphere-volume", "csi.vsphere.vmware.com"],
]);

/** Indexes claims by the volume that they are bound to. Unbound claims are under the empty name. */
const byVolume = indexOn<PersistentVolumeClaim>((claim) => (isBound(claim) ? claim.spec.volumeName : ""));
const claimsOf = (view: View, volumeName: string) =>
  view.lookup(persistentVolumeClaims, byVolume, volumeName).map(({ metadata }) => keyOf(metadata));

/**
 * Binds a claim to a volume. The volume is written first, so that of two claims that chose it, one gets a conflict and
 * chooses again.
 */
function bind(claim: PersistentVolumeClaim, volume: PersistentVolume): Action[] {
  const reserved = reservedFor(volume, claim);
  const marks = {
    [annotations.bindCompleted]: "yes",
    ...(!claim.spec.volumeName && { [annotations.boundByController]: "yes" }),
  };
  const named = { ...annotated(claim, marks), spec: { ...claim.spec, volumeName: volume.metadata.name } };
  // Once a claim is bound, only a resize changes its capacity.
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

function markLost(claim: PersistentVolumeClaim, reason: string, message: string): Action {
  return updateStatus(
    persistentVolumeClaims,
    claim,
    { phase: "Lost", conditions: claim.status.conditions },
    { onSuccess: () => warning(claim, reason, message) },
  );
}

function syncNamedVolume(claim: PersistentVolumeClaim, name: string, view: View): Action[] {
  const volume = view.get(persistentVolumes, { name });
  const isGone = confirm(persistentVolumes, { name }, (live) => !live);
  if (!volume)
    return isBound(claim)
      ? [isGone, markLost(claim, "ClaimLost", "Bound claim has lost its PersistentVolume. Data on the volume is lost!")]
      : [];
  if (isReservedFor(volume, claim)) return bind(claim, volume);
  if (volume.spec.claimRef) {
    if (isBound(claim))
      return [
        markLost(claim, "ClaimMisbound", "Two claims are bound to the same volume, this one is bound incorrectly"),
      ];
    return [recordEvent(warning(claim, "FailedBinding", `volume "${name}" already bound to a different claim.`))];
  }
  const mismatch = !isBound(claim) && mismatchOf(volume, claim);
  return mismatch
    ? [recordEvent(warning(claim, "VolumeMismatch", `Cannot bind to requested volume "${name}": ${mismatch}`))]
    : bind(claim, volume);
}

function waitingForConsumerEvent(claim: PersistentVolumeClaim, view: View): EventDraft {
  const names = view
    .lookup(pods, podsByClaim, keyOf(claim.metadata))
    .filter((pod) => !pod.spec.nodeName && !isPodFinished(pod))
    .map(({ metadata }) => metadata.name);
  if (names.length === 0)
    return normal(claim, "WaitForFirstConsumer", "waiting for first consumer to be created before binding");
  const subject = `${names.length > 1 ? "pods" : "pod"} ${names.sort().join(",")}`;
  return normal(claim, "WaitForPodScheduled", `waiting for ${subject} to be scheduled`);
}

/**
 * Hands a claim that no existing volume suits to a provisioner, or records an event that says what the claim waits for.
 */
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
      recordEvent(
        normal(claim, "FailedBinding", "no persistent volumes available for this claim and no storage class is set"),
      ),
    ];
  if (waitsForConsumer(claim, view) && !metadata.annotations?.[annotations.selectedNode]) {
    return [recordEvent(waitingForConsumerEvent(claim, view))];
  }
  const named = classOf(claim, view)?.provisioner;
  if (!named)
    return [recordEvent(warning(claim, "ProvisioningFailed", `storageclass.storage.k8s.io "${className}" not found`))];
  const provisioner = csiMigrations.get(named) ?? named;
  if (provisioner.startsWith("kubernetes.io/") && provisioner !== HOST_PATH)
    return [recordEvent(warning(claim, "ProvisioningFailed", `no volume plugin matched name: ${provisioner}`))];
  if (metadata.annotations?.[annotations.provisioner] === provisioner) return [];
  const message = `Waiting for a volume to be created either by the external provisioner '${provisioner}' or manually by the system administrator. If volume creation is delayed, please verify that the provisioner is running and correctly registered.`;
  const annotatedClaim = annotated(claim, {
    [annotations.provisioner]: provisioner,
    [annotations.betaProvisioner]: provisioner,
  });
  const disabled = `Failed to create provisioner: provisioning in volume plugin "${HOST_PATH}" is disabled`;
  const onSuccess = () =>
    provisioner === HOST_PATH
      ? warning(claim, "ProvisioningFailed", disabled)
      : normal(claim, "ExternalProvisioning", message);
  return [update(persistentVolumeClaims, annotatedClaim, { onSuccess })];
}

/** Binds each claim to a volume. */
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
    // When the scheduler first reports on a pod, the pod's claims record an event that they wait for it.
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
        steps: syncNamedVolume(claim, volumeName, view),
      };
    }
    const volume =
      reservedVolumeOf(claim, view) ?? (waitsForConsumer(claim, view) ? undefined : freeVolumesFor(claim, view)[0]);
    if (!volume) return { reason: "no existing volume suits the claim", steps: awaitVolume(claim, view) };
    return { reason: `volume ${volume.metadata.name} suits claim ${claim.metadata.name}`, steps: bind(claim, volume) };
  },
});
