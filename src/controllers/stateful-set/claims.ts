// The volume claims of a StatefulSet's pods. The retention policy only sets owner references, and the garbage collector
// deletes the claims.

import { indexOn } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { persistentVolumeClaims, pods, statefulSets } from "../../model/generated/resources.ts";
import type { OwnerReference, PersistentVolumeClaim, Pod, StatefulSet } from "../../model/generated/types.ts";
import { controllerReferenceTo, isDeleting, type KubeObject, keyOf, withMetadata } from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import { normal, warning } from "../../reconcile/event-recorder.ts";
import { type Action, because, create, recordEvent, update } from "../runner/actions.ts";
import { trigger } from "../runner/controller.ts";
import { refersTo } from "../shared/ownership.ts";
import { claimName, opening, ordinalIn, podFailure, podName } from "./stateful-pod.ts";

export const claimChanges = trigger(persistentVolumeClaims, ({ previous, next, object: { metadata } }, view) => {
  if (next && deepEqual(previous?.metadata.ownerReferences, metadata.ownerReferences)) return undefined;
  const usesClaim = (set: StatefulSet) =>
    set.spec.volumeClaimTemplates?.some(
      ({ metadata: { name } }) =>
        metadata.name.startsWith(`${name}-`) && ordinalIn(set, metadata.name.slice(name.length + 1)) !== undefined,
    );
  return view
    .inNamespace(statefulSets, metadata.namespace)
    .filter(usesClaim)
    .map((set) => keyOf(set.metadata));
});

function claimsOf(set: StatefulSet, ordinal: number, view: View) {
  return (set.spec.volumeClaimTemplates ?? []).map((template) => {
    const name = claimName(template.metadata.name, set, ordinal);
    return { name, template, claim: view.get(persistentVolumeClaims, { namespace: set.metadata.namespace, name }) };
  });
}

const policyOf = ({ spec }: StatefulSet) => spec.persistentVolumeClaimRetentionPolicy ?? {};

/**
 * The actions that replace a pod's creation while its earlier claim is being deleted, or undefined if there is no such
 * claim.
 */
export function waitForStaleClaim(set: StatefulSet, ordinal: number, view: View): Action[] | undefined {
  const name = podName(set, ordinal);
  for (const { claim } of claimsOf(set, ordinal, view)) {
    if (!claim) continue;
    const isOwnedByOldPod = claim.metadata.ownerReferences?.some(
      (owner) => refersTo(owner, pods) && owner.name === name,
    );
    if (isOwnedByOldPod && policyOf(set).whenScaled === "Delete") return [];
    if (isDeleting(claim))
      return [
        recordEvent(podFailure(set, "create", name, `pvc ${claim.metadata.name} is being deleted`, view.release)),
      ];
  }
  return undefined;
}

export function createMissingClaims(set: StatefulSet, ordinal: number, view: View): Action[] {
  const missing = claimsOf(set, ordinal, view).filter(({ claim }) => !claim);
  return missing.map(({ name, template }) => {
    const pod = podName(set, ordinal);
    const where = `Pod ${pod} in StatefulSet ${set.metadata.name}`;
    const { annotations, finalizers, ownerReferences = [] } = template.metadata;
    const metadata = {
      name,
      namespace: set.metadata.namespace,
      labels: { ...template.metadata.labels, ...set.spec.selector.matchLabels },
      annotations,
      ownerReferences: [
        ...ownerReferences,
        ...(policyOf(set).whenDeleted === "Delete" ? [controllerReferenceTo(set)] : []),
      ],
      finalizers,
    };
    return because(
      `pod ${pod} needs a claim for its volume ${template.metadata.name}`,
      create(
        persistentVolumeClaims,
        { metadata, spec: template.spec },
        {
          onSuccess: () =>
            normal(set, "SuccessfulCreate", `${opening("create", view.release)} Claim ${name} ${where} success`),
          onFailure: ({ reason, message }) =>
            reason === "AlreadyExists"
              ? undefined
              : [
                  warning(
                    set,
                    "FailedCreate",
                    `${opening("create", view.release)} Claim ${name} for ${where} failed error: ${message}`,
                  ),
                  podFailure(set, "create", pod, `failed to create PVC ${name}: ${message}`, view.release),
                ],
        },
      ),
    );
  });
}

/** Indexes the claims that a StatefulSet or a pod owns by their namespace. */
const withRetentionOwner = indexOn<PersistentVolumeClaim>(({ metadata }) =>
  metadata.ownerReferences?.some((owner) => refersTo(owner, statefulSets) || refersTo(owner, pods))
    ? metadata.namespace
    : undefined,
);

function deletesClaims(set: StatefulSet): boolean {
  const { whenScaled, whenDeleted } = policyOf(set);
  return whenScaled === "Delete" || whenDeleted === "Delete";
}

/** Whether `applyRetention` can have work for any pod. If the policy retains claims, it only takes owners away. */
export function mayApplyRetention(set: StatefulSet, view: View): boolean {
  if (!set.spec.volumeClaimTemplates) return false;
  return deletesClaims(set) || view.count(persistentVolumeClaims, withRetentionOwner, set.metadata.namespace ?? "") > 0;
}

/** Makes a pod's claims go with the pod, with the set, or with neither, as the retention policy says. */
export function applyRetention(set: StatefulSet, ordinal: number, pod: Pod, isSurplus: boolean, view: View): Action[] {
  const { whenScaled, whenDeleted } = policyOf(set);
  const owner = isSurplus && whenScaled === "Delete" ? pod : whenDeleted === "Delete" ? set : undefined;
  return claimsOf(set, ordinal, view).flatMap(({ claim }) => (claim ? updateClaimOwners(claim, set, pod, owner) : []));
}

function updateClaimOwners(
  claim: PersistentVolumeClaim,
  set: StatefulSet,
  pod: Pod,
  owner: KubeObject | undefined,
): Action[] {
  const { name, ownerReferences: references = [] } = claim.metadata;
  const named = (reference: OwnerReference) =>
    [set, pod].find((each) => refersTo(reference, each) && reference.name === each.metadata.name);
  // A reference to an earlier set or pod of the same name means that the claim is about to be collected.
  if (references.some((reference) => (named(reference)?.metadata.uid ?? reference.uid) !== reference.uid)) return [];
  const foreign = references.filter((reference) => !named(reference));
  const isTaken = deletesClaims(set) && foreign.some(({ controller }) => controller);
  const ours = owner && !isTaken ? [controllerReferenceTo(owner)] : [];
  const actions: Action[] = [];
  if (isTaken) {
    // The misspelling is upstream's.
    const message = `PersistentVolumeClaim ${name} has a conflicting OwnerReference that acts as a manging controller, the retention policy is ignored for this claim`;
    actions.push(recordEvent(warning(set, "ConflictingController", message)));
  }
  if (!deepEqual(references.filter(named), ours)) {
    const reason =
      owner && !isTaken
        ? `the retention policy deletes the claim with ${owner.kind} ${owner.metadata.name}`
        : "the claim is to outlive the StatefulSet and its pod";
    actions.push(
      because(reason, update(persistentVolumeClaims, withMetadata(claim, { ownerReferences: [...foreign, ...ours] }))),
    );
  }
  return actions;
}
