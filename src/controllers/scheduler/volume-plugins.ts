// A pod can go only where its volumes can be reached, or can still be found or made.

import type { View } from "../../informers/view.ts";
import { persistentVolumeClaims, persistentVolumes, pods } from "../../model/generated/resources.ts";
import type { Node, PersistentVolume, PersistentVolumeClaim, Pod } from "../../model/generated/types.ts";
import { controllerOf, isDeleting, keyOf } from "../../model/meta/object.ts";
import type { Release } from "../../model/release/release.ts";
import { own } from "../../model/values/json.ts";
import { type Action, update } from "../runner/actions.ts";
import {
  annotated,
  annotations,
  claimNamesOf,
  classOf,
  freeVolumesFor,
  isBound,
  NO_PROVISIONER,
  podsByClaim,
  reachesNode,
  reservedFor,
  reservedVolumeOf,
  waitsForConsumer,
} from "../storage/matching.ts";
import { type FilterPlugin, unresolvable, unschedulable } from "./plugin.ts";

const unreachable = ({ minor }: Release) =>
  minor >= 33 ? "node(s) didn't match PersistentVolume's node affinity" : "node(s) had volume node affinity conflict";
const unavailable = "node(s) didn't find available persistent volumes to bind";
const volumeMissing = unresolvable("node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)");
const wrongZone = unresolvable("node(s) had no available volume zone");
const exclusive = ({ minor }: Release) =>
  unschedulable(
    minor >= 34
      ? "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod"
      : "node has pod using PersistentVolumeClaim with the same name and ReadWriteOncePod access mode",
  );
const zoneLabels = ["topology.kubernetes.io/zone", "topology.kubernetes.io/region"];

export const claimsOf = (pod: Pod, view: View) =>
  claimNamesOf(pod).flatMap(
    (name) => view.get(persistentVolumeClaims, { namespace: pod.metadata.namespace, name }) ?? [],
  );

/** Why one of the pod's claims rules out every node, or undefined if none does. */
export function claimProblem(pod: Pod, view: View): string | undefined {
  const { namespace, uid } = pod.metadata;
  for (const name of claimNamesOf(pod)) {
    const claim = view.get(persistentVolumeClaims, { namespace, name });
    const isEphemeral = !pod.spec.volumes?.some(
      ({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName === name,
    );
    const subject = `persistentvolumeclaim "${name}"`;
    if (!claim)
      return isEphemeral ? `waiting for ephemeral volume controller to create the ${subject}` : `${subject} not found`;
    if (claim.status.phase === "Lost")
      return `${subject} bound to non-existent persistentvolume "${claim.spec.volumeName}"`;
    if (isDeleting(claim)) return `${subject} is being deleted`;
    if (isEphemeral && controllerOf(claim)?.uid !== uid) {
      return `PVC ${keyOf(claim.metadata)} was not created for pod ${keyOf(pod.metadata)} (pod is not owner)`;
    }
  }
  const waitsForBinder = (claim: PersistentVolumeClaim) =>
    !isBound(claim) && (claim.spec.volumeName || !waitsForConsumer(claim, view));
  return claimsOf(pod, view).some(waitsForBinder) ? "pod has unbound immediate PersistentVolumeClaims" : undefined;
}

function canProvisionOn(claim: PersistentVolumeClaim, { metadata: { labels } }: Node, view: View): boolean {
  const { provisioner = NO_PROVISIONER, allowedTopologies } = classOf(claim, view) ?? {};
  const isAllowed = allowedTopologies?.some(({ matchLabelExpressions = [] }) =>
    matchLabelExpressions.every(({ key, values }) => values.includes(own(labels, key) ?? "")),
  );
  return provisioner !== NO_PROVISIONER && (isAllowed ?? true);
}

/**
 * The writes that get the pod's waiting claims a volume on the node. The list is empty if that is under way, and
 * undefined if it is impossible. The volumes that the writes reserve are added to `taken`.
 */
function planVolumes(
  waiting: readonly PersistentVolumeClaim[],
  node: Node,
  view: View,
  taken: Set<PersistentVolume>,
): Action[] | undefined {
  const writes: Action[] = [];
  for (const claim of waiting) {
    const selected = claim.metadata.annotations?.[annotations.selectedNode];
    const reserved = reservedVolumeOf(claim, view);
    if (selected ? selected !== node.metadata.name : reserved && !reachesNode(reserved, node)) return undefined;
    if (selected || reserved) continue;
    const volume = freeVolumesFor(claim, view).find((each) => !taken.has(each) && reachesNode(each, node));
    if (!volume && !canProvisionOn(claim, node, view)) return undefined;
    if (volume) taken.add(volume);
    const chosen = annotated(claim, { [annotations.selectedNode]: node.metadata.name });
    writes.push(
      volume ? update(persistentVolumes, reservedFor(volume, claim)) : update(persistentVolumeClaims, chosen),
    );
  }
  return writes;
}

/** The writes that must precede the pod's binding, or undefined if all its claims are bound already. */
export function volumePreparation(
  pod: Pod,
  node: Node,
  view: View,
  taken: Set<PersistentVolume>,
): Action[] | undefined {
  const waiting = claimsOf(pod, view).filter((claim) => !isBound(claim));
  return waiting.length > 0 ? (planVolumes(waiting, node, view, taken) ?? []) : undefined;
}

function isInZoneOf({ metadata: { labels: wanted } }: PersistentVolume, { metadata: { labels } }: Node): boolean {
  return zoneLabels.every((key) => !wanted?.[key] || !labels?.[key] || wanted[key].split("__").includes(labels[key]));
}

export const volumeFilter: FilterPlugin = (pod, { view, cache, takenVolumes }) => {
  const claims = claimsOf(pod, view);
  if (claims.length === 0) return undefined;
  const waiting = claims.filter((claim) => !isBound(claim));
  const volumes = claims
    .filter(isBound)
    .map(({ spec }) => view.get(persistentVolumes, { name: spec.volumeName ?? "" }));
  const isHeld = claims
    .filter(({ spec }) => spec.accessModes?.includes("ReadWriteOncePod"))
    .flatMap(({ metadata }) => view.lookup(pods, podsByClaim, keyOf(metadata)))
    .some((other) => cache.isPlaced(other));
  return ({ node }) => {
    if (isHeld) return exclusive(view.release);
    if (volumes.includes(undefined)) return volumeMissing;
    const reasons = [
      ...(volumes.every((volume) => volume && reachesNode(volume, node)) ? [] : [unreachable(view.release)]),
      ...(planVolumes(waiting, node, view, new Set(takenVolumes)) ? [] : [unavailable]),
    ];
    if (reasons.length > 0) return { reasons, isResolvableByPreemption: false };
    return volumes.every((volume) => volume && isInZoneOf(volume, node)) ? undefined : wrongZone;
  };
};
