// Making, removing and counting the pods of a workload.

import { pods } from "../../model/generated/resources.ts";
import type { Pod, PodTemplateSpec } from "../../model/generated/types.ts";
import { findCondition } from "../../model/meta/conditions.ts";
import { controllerReferenceTo, isDeleting, type KubeObject } from "../../model/meta/object.ts";
import { normal, warning } from "../../reconcile/event-recorder.ts";
import { type Action, create, remove } from "../runner/actions.ts";

/** The most pods that one pass creates or deletes. Their arrival in the view starts the next pass. */
export const BURST_MAX = 500;

const NAME_LENGTH_MAX = 253;

/** Makes a pod that shares the template's spec, so that a thousand pods hold one copy of it. */
export function podFromTemplate(owner: KubeObject, { metadata, spec }: PodTemplateSpec): PodTemplateSpec {
  const { name, namespace } = owner.metadata;
  const { labels, annotations, finalizers } = metadata;
  const generateName = name.length < NAME_LENGTH_MAX ? `${name}-` : name;
  const ownerReferences = [controllerReferenceTo(owner)];
  return { metadata: { generateName, namespace, labels, annotations, ownerReferences, finalizers }, spec };
}

export function withLabels(template: PodTemplateSpec, labels: Record<string, string>): PodTemplateSpec {
  return { ...template, metadata: { ...template.metadata, labels: { ...template.metadata.labels, ...labels } } };
}

export function withAnnotations(template: PodTemplateSpec, added: Record<string, string>): PodTemplateSpec {
  const annotations = { ...template.metadata.annotations, ...added };
  return { ...template, metadata: { ...template.metadata, annotations } };
}

export function createPod(owner: KubeObject, pod: PodTemplateSpec): Action {
  return create(pods, pod, {
    onSuccess: ({ metadata }) => normal(owner, "SuccessfulCreate", `Created pod: ${metadata.name}`),
    onFailure: ({ message }) => warning(owner, "FailedCreate", `Error creating: ${message}`),
  });
}

export function deletePod(owner: KubeObject, pod: Pod): Action {
  return remove(pods, pod, undefined, {
    onSuccess: () => normal(owner, "SuccessfulDelete", `Deleted pod: ${pod.metadata.name}`),
    onFailure: ({ message }) => warning(owner, "FailedDelete", `Error deleting: ${message}`),
  });
}

/** Whether an update moves a pod between the states that workloads count. Being bound to a node does not. */
export function changesCountedState(previous: Pod, next: Pod): boolean {
  if (previous.status.phase !== next.status.phase || isDeleting(previous) !== isDeleting(next)) return true;
  const [before, after] = [previous, next].map(({ status }) => findCondition(status.conditions, "Ready"));
  if (before?.status !== "True" && after?.status !== "True") return false;
  return before?.status !== after?.status || before?.lastTransitionTime !== after?.lastTransitionTime;
}

/** When the next of these pods will have served its `minReadySeconds`, which no watch event announces. */
export function nextAvailableAtMs(all: readonly { readonly availableAtMs: number }[], nowMs: number): number {
  let soonestMs = Number.POSITIVE_INFINITY;
  for (const { availableAtMs } of all)
    if (availableAtMs > nowMs && availableAtMs < soonestMs) soonestMs = availableAtMs;
  return soonestMs;
}
