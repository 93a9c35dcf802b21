import { persistentVolumeClaims, pods } from "../../model/generated/resources.ts";
import { controllerReferenceTo, isDeleting, keyOf } from "../../model/meta/object.ts";
import { warning } from "../../reconcile/event-recorder.ts";
import { create } from "../runner/actions.ts";
import { objectController, trigger } from "../runner/controller.ts";
import { podsByClaim } from "./matching.ts";

/** Makes the claims of a pod's ephemeral volumes. The pod owns them, so they go with it. */
export const ephemeralVolumeController = objectController({
  name: "ephemeral-volume",
  component: "ephemeral_volume",
  resource: pods,
  wakesOn: ({ previous, object }) => !previous && (object.spec.volumes?.some(({ ephemeral }) => ephemeral) ?? false),
  triggers: [
    trigger(persistentVolumeClaims, ({ next, object }, view) =>
      next ? undefined : view.lookup(pods, podsByClaim, keyOf(object.metadata)).map(({ metadata }) => keyOf(metadata)),
    ),
  ],
  decide(pod, { view }) {
    const creations = (pod.spec.volumes ?? []).flatMap(({ name: volume, ephemeral }) => {
      const template = ephemeral?.volumeClaimTemplate;
      const name = { namespace: pod.metadata.namespace, name: `${pod.metadata.name}-${volume}` };
      if (!template || isDeleting(pod) || view.get(persistentVolumeClaims, name)) return [];
      const metadata = { ...template.metadata, ...name, ownerReferences: [controllerReferenceTo(pod)] };
      const onFailure = ({ message }: Error) =>
        warning(pod, "FailedBinding", `ephemeral volume ${volume}: create PVC ${name.name}: ${message}`);
      return create(persistentVolumeClaims, { metadata, spec: template.spec }, { onFailure });
    });
    return { reason: `an ephemeral volume of pod ${pod.metadata.name} has no claim`, steps: creations };
  },
});
