// Finalizers that keep storage in place for as long as something uses it.

import {
  persistentVolumeClaims,
  persistentVolumes,
  pods,
  volumeAttributesClasses,
} from "../../model/generated/resources.ts";
import { isPodFinished } from "../../model/kinds/pods.ts";
import {
  hasFinalizer,
  isDeleting,
  type KubeObject,
  keyOf,
  withMetadata,
  withoutFinalizer,
} from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { update } from "../runner/actions.ts";
import { type Decision, objectController, trigger } from "../runner/controller.ts";
import { claimKeysOf, podsByClaim } from "./matching.ts";
import { reportUse } from "./unused-claims.ts";

function protect<T extends KubeObject>(
  resource: Resource<T>,
  object: T,
  finalizer: string,
  isInUse: () => boolean,
): Decision {
  if (hasFinalizer(object, finalizer)) {
    return isDeleting(object) && !isInUse()
      ? {
          reason: "it is being deleted, and is no longer in use",
          steps: [update(resource, withoutFinalizer(object, finalizer))],
        }
      : {};
  }
  const finalizers = [...(object.metadata.finalizers ?? []), finalizer];
  return isDeleting(object)
    ? {}
    : {
        reason: "it needs the finalizer that protects it while in use",
        steps: [update(resource, withMetadata(object, { finalizers }))],
      };
}

export const claimProtection = objectController({
  name: "persistentvolumeclaim-protection",
  component: "pvc-protection-controller",
  resource: persistentVolumeClaims,
  triggers: [
    trigger(pods, ({ previous, next, object }) =>
      !previous || !next || isDeleting(next) || isPodFinished(next) ? claimKeysOf(object) : undefined,
    ),
  ],
  decide(claim, { view, nowMs }) {
    const users = () => view.lookup(pods, podsByClaim, keyOf(claim.metadata));
    const protection = protect(persistentVolumeClaims, claim, "kubernetes.io/pvc-protection", () =>
      // Even a finished pod uses its claim. A pod with no grace period left does not, or it and a claim that it owns
      // would wait for each other.
      users().some(({ metadata, spec }) => spec.nodeName && metadata.deletionGracePeriodSeconds !== 0),
    );
    const reportsUse =
      !protection.steps && !isDeleting(claim) && view.release.isOn("PersistentVolumeClaimUnusedSinceTime");
    return reportsUse ? reportUse(claim, users(), nowMs) : protection;
  },
});

export const volumeProtection = objectController({
  name: "persistentvolume-protection",
  component: "pv-protection-controller",
  resource: persistentVolumes,
  decide: (volume) =>
    protect(persistentVolumes, volume, "kubernetes.io/pv-protection", () => volume.status.phase === "Bound"),
});

const users: readonly Resource<KubeObject & { spec: { volumeAttributesClassName?: string } }>[] = [
  persistentVolumes,
  persistentVolumeClaims,
];

export const attributesClassProtection = objectController({
  name: "volumeattributesclass-protection",
  component: "vac-protection-controller",
  resource: volumeAttributesClasses,
  triggers: users.map((resource) =>
    trigger(resource, ({ previous }) => [previous?.spec.volumeAttributesClassName ?? []].flat()),
  ),
  decide: (attributes, { view }) =>
    protect(volumeAttributesClasses, attributes, "kubernetes.io/vac-protection", () =>
      users.some((resource) =>
        view.all(resource).some(({ spec }) => spec.volumeAttributesClassName === attributes.metadata.name),
      ),
    ),
});
