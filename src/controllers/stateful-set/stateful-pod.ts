// A StatefulSet's pods: their stable identity, and the writes that make and remove them.

import { pods } from "../../model/generated/resources.ts";
import type { Pod, PodTemplateSpec, StatefulSet } from "../../model/generated/types.ts";
import { withMetadata } from "../../model/meta/object.ts";
import type { Release } from "../../model/release/release.ts";
import { own } from "../../model/values/json.ts";
import { type EventDraft, normal, warning } from "../../reconcile/event-recorder.ts";
import { type Action, type ActionEvents, because, create, remove, update } from "../runner/actions.ts";
import { REVISION_LABEL } from "../shared/history.ts";
import { podFromTemplate } from "../shared/pods.ts";

const NAME_LABEL = "statefulset.kubernetes.io/pod-name";

export interface TemplateRevision {
  readonly name: string;
  readonly template: PodTemplateSpec;
}

export const podName = (set: StatefulSet, ordinal: number) => `${set.metadata.name}-${ordinal}`;
export const claimName = (template: string, set: StatefulSet, ordinal: number) =>
  `${template}-${podName(set, ordinal)}`;
export const hasNameLabel = ({ metadata }: Pod) => own(metadata.labels, NAME_LABEL) === metadata.name;

/**
 * The ordinal in a pod's name, such as 2 for `db-2`. It is undefined for a name that the StatefulSet would not give.
 */
export function ordinalIn(set: StatefulSet, name: string): number | undefined {
  const ordinal = Number(name.slice(set.metadata.name.length + 1));
  return Number.isInteger(ordinal) && ordinal >= 0 && name === podName(set, ordinal) ? ordinal : undefined;
}

function identityLabels(set: StatefulSet, ordinal: number) {
  return { [NAME_LABEL]: podName(set, ordinal), "apps.kubernetes.io/pod-index": String(ordinal) };
}

const verbs = { create: "Create", update: "Update", delete: "Delete" } as const;

/** The first word of an event, which has a capital from 1.35. */
export const opening = (verb: keyof typeof verbs, { minor }: Release) => (minor >= 35 ? verbs[verb] : verb);

export function podFailure(
  set: StatefulSet,
  verb: keyof typeof verbs,
  name: string,
  why: string,
  release: Release,
): EventDraft {
  return warning(
    set,
    `Failed${verbs[verb]}`,
    `${opening(verb, release)} Pod ${name} in StatefulSet ${set.metadata.name} failed error: ${why}`,
  );
}

function podEvents(set: StatefulSet, verb: keyof typeof verbs, name: string, release: Release): ActionEvents<Pod> {
  return {
    onSuccess: () =>
      normal(
        set,
        `Successful${verbs[verb]}`,
        `${opening(verb, release)} Pod ${name} in StatefulSet ${set.metadata.name} successful`,
      ),
    onFailure: ({ reason, message }) =>
      reason === "AlreadyExists" ? undefined : podFailure(set, verb, name, message, release),
  };
}

export function createStatefulPod(
  set: StatefulSet,
  ordinal: number,
  revision: TemplateRevision,
  release: Release,
): Action {
  const name = podName(set, ordinal);
  const { metadata, spec } = podFromTemplate(set, revision.template);
  const labels = { ...metadata.labels, ...identityLabels(set, ordinal), [REVISION_LABEL]: revision.name };
  const claimed = (set.spec.volumeClaimTemplates ?? []).map(({ metadata: { name } }) => ({
    name,
    persistentVolumeClaim: { claimName: claimName(name, set, ordinal) },
  }));
  const others = spec.volumes?.filter((volume) => !claimed.some((each) => each.name === volume.name)) ?? [];
  const volumes = claimed.length > 0 ? [...claimed, ...others] : spec.volumes;
  const pod = {
    metadata: { ...metadata, name, labels },
    spec: { ...spec, volumes, hostname: name, subdomain: set.spec.serviceName },
  };
  return because(
    `StatefulSet has no pod with ordinal ${ordinal}`,
    create(pods, pod, podEvents(set, "create", name, release)),
  );
}

export function deleteStatefulPod(set: StatefulSet, pod: Pod, release: Release): Action {
  return remove(pods, pod, undefined, podEvents(set, "delete", pod.metadata.name, release));
}

/** Puts back the label by which a Service can select this one pod. */
export function restoreIdentity(set: StatefulSet, ordinal: number, pod: Pod, release: Release): Action {
  const { name, labels } = pod.metadata;
  const restored = withMetadata(pod, { labels: { ...labels, ...identityLabels(set, ordinal) } });
  return because(
    "the pod has lost the label that holds its name",
    update(pods, restored, podEvents(set, "update", name, release)),
  );
}
