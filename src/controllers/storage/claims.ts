import { normal, warning } from "../../client/event-recorder.ts";
import { indexOn } from "../../client/indexes.ts";
import type { View } from "../../client/view.ts";
import { defaultClassAmong } from "../../model/default-class.ts";
import { persistentVolumeClaims, persistentVolumes, storageClasses } from "../../model/generated/resources.ts";
import type { PersistentVolume, PersistentVolumeClaim } from "../../model/generated/types.ts";
import { keyOf } from "../../model/object.ts";
import { type Action, confirm, note, update, updateStatus } from "../runner/actions.ts";
import { objectController, trigger } from "../runner/controller.ts";
import {
  annotated,
  annotations,
  claimKeyOf,
  classNameOf,
  classOf,
  freeVolumesFor,
  isBound,
  isReservedFor,
  mismatchOf,
  NO_PROVISIONER,
  reservedFor,
  reservedVolumeOf,
  waitsForConsumer,
} from "./matching.ts";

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

/** For a claim that no existing volume suits: hands it to a provisioner, or says what it waits for. */
function awaitVolume(claim: PersistentVolumeClaim, view: View): Action[] {
  const { metadata, spec } = claim;
  const className = classNameOf(claim);
  const storageClassName =
    !className && spec.storageClassName === undefined && defaultClassAmong(view.all(storageClasses))?.metadata.name;
  if (storageClassName) return [update(persistentVolumeClaims, { ...claim, spec: { ...spec, storageClassName } })];
  if (!className)
    return [
      note(
        normal(claim, "FailedBinding", "no persistent volumes available for this claim and no storage class is set"),
      ),
    ];
  if (waitsForConsumer(claim, view) && !metadata.annotations?.[annotations.selectedNode]) {
    return [note(normal(claim, "WaitForFirstConsumer", "waiting for first consumer to be created before binding"))];
  }
  const provisioner = classOf(claim, view)?.provisioner;
  if (!provisioner)
    return [note(warning(claim, "ProvisioningFailed", `storageclass.storage.k8s.io "${className}" not found`))];
  if (provisioner === NO_PROVISIONER)
    return [note(warning(claim, "ProvisioningFailed", `no volume plugin matched name: ${provisioner}`))];
  if (metadata.annotations?.[annotations.provisioner] === provisioner) return [];
  const message = `Waiting for a volume to be created either by the external provisioner '${provisioner}' or manually by the system administrator. If volume creation is delayed, please verify that the provisioner is running and correctly registered.`;
  const handed = annotated(claim, {
    [annotations.provisioner]: provisioner,
    [annotations.betaProvisioner]: provisioner,
  });
  return [update(persistentVolumeClaims, handed, { onSuccess: () => normal(claim, "ExternalProvisioning", message) })];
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
  ],
  decide(claim, { view }) {
    if (claim.spec.volumeName) return { steps: followName(claim, claim.spec.volumeName, view) };
    const volume =
      reservedVolumeOf(claim, view) ?? (waitsForConsumer(claim, view) ? undefined : freeVolumesFor(claim, view)[0]);
    return { steps: volume ? bind(claim, volume) : awaitVolume(claim, view) };
  },
});
