// The rules for a pod beyond those for a template: what it may be created with, and what may change afterwards.
import type { Affinity, NodeSelectorRequirement, Pod, PodSpec, Toleration } from "../../../../model/generated/types.ts";
import { hasLabels } from "../../../../model/meta/label-selector.ts";
import { deepEqual, own } from "../../../../model/values/json.ts";
import { INT32_MAX } from "../../../validation/formats.ts";
import type { Report } from "../../../validation/report.ts";
import { APP_ARMOR_PREFIX, MIRROR, validatePodAnnotations, validateProfilesAgree } from "../../pod-spec/annotations.ts";
import { validateImageSpelling } from "../../pod-spec/containers.ts";
import { REQUIRED, validateToleration } from "../../pod-spec/scheduling.ts";
import { validatePodSpec } from "../../pod-spec/spec.ts";

export const containerLists = ["containers", "initContainers"] as const;

export function validateWholePod({ metadata, spec }: Pod, at: Report): void {
  validatePodAnnotations(metadata.annotations, spec, at.at("metadata.annotations"));
  validatePodSpec(spec, metadata.name ?? "", at.at("spec"));
  at.at("spec.volumes").each(spec.serviceAccountName ? [] : spec.volumes, ({ projected }, at) => {
    at.at("projected.sources").each(projected?.sources, (source, at) => {
      at.forbiddenFields(source, ["serviceAccountToken"], "must not be specified when serviceAccountName is not set");
    });
  });
  for (const list of containerLists) at.at("spec").at(list).each(spec[list], validateImageSpelling);
}

export function validateNewPod(pod: Pod, at: Report): void {
  const { metadata, spec } = pod;
  validateWholePod(pod, at);
  at.at("spec").forbiddenFields(
    spec,
    ["ephemeralContainers"],
    "cannot be set on create; use the ephemeralcontainers subresource",
  );
  if (spec.nodeName && spec.schedulingGates)
    at.at("spec.nodeName").forbidden("cannot be set while there are schedulingGates");
  validateProfilesAgree(metadata.annotations, spec, at.at("spec"));
}

export function validateAnnotationChange(next: Pod, previous: Pod, root: Report): void {
  const now = next.metadata.annotations;
  const before = previous.metadata.annotations;
  if (now === before) return;
  const at = root.at("metadata.annotations");
  validatePodAnnotations(now, next.spec, at);
  for (const key of Object.keys({ ...before, ...now })) {
    const isFixed = key === MIRROR || key.startsWith(APP_ARMOR_PREFIX);
    if (isFixed && own(now, key) !== own(before, key))
      at.key(key).onUpdate().forbidden("may not be added, changed or removed");
  }
}

function validateTolerationsKept(
  next: readonly Toleration[] = [],
  previous: readonly Toleration[] = [],
  at: Report,
): void {
  const isSame = (a: Toleration, b: Toleration) =>
    deepEqual({ ...a, tolerationSeconds: 0 }, { ...b, tolerationSeconds: 0 });
  if (!previous.every((old) => next.some((each) => isSame(each, old)))) {
    at.onUpdate().forbidden("an existing toleration cannot be changed, except for its tolerationSeconds");
  }
  at.each(next, validateToleration);
}

/** While a pod is gated, its choice of nodes may narrow. */
function validateNarrowing(next: PodSpec, previous: PodSpec, at: Report): void {
  if (!hasLabels(next.nodeSelector, previous.nodeSelector)) {
    at.at("nodeSelector").invalid(next.nodeSelector, "only additions to spec.nodeSelector are allowed");
  }
  const termsOf = ({ affinity }: PodSpec) => affinity?.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms ?? [];
  const terms = termsOf(next);
  const before = termsOf(previous);
  const list = at.at(`affinity.nodeAffinity.${REQUIRED}.nodeSelectorTerms`);
  if (before.length === 0) return;
  if (terms.length !== before.length) return list.onUpdate().invalid(terms, "terms may not be added or removed");
  const startsWith = (all: readonly NodeSelectorRequirement[] = [], first: readonly NodeSelectorRequirement[] = []) =>
    deepEqual(all.slice(0, first.length), first);
  list.each(terms, (term, at, index) => {
    const { matchExpressions, matchFields } = before[index] ?? {};
    const wasEmpty = !matchExpressions && !matchFields;
    const extendsIt = startsWith(term.matchExpressions, matchExpressions) && startsWith(term.matchFields, matchFields);
    if (wasEmpty ? !deepEqual(term, {}) : !extendsIt) at.onUpdate().invalid(term, "only additions are allowed");
  });
}

/** The spec without the parts that an update may change. */
function fixedPart(spec: PodSpec, isGated: boolean): object {
  const podAffinity = ({ podAffinity, podAntiAffinity }: Affinity = {}) => ({ podAffinity, podAntiAffinity });
  return {
    ...spec,
    containers: spec.containers.map((container) => ({ ...container, image: undefined })),
    initContainers: spec.initContainers?.map((container) => ({ ...container, image: undefined })),
    activeDeadlineSeconds: undefined,
    tolerations: undefined,
    schedulingGates: undefined,
    ...(isGated && { nodeSelector: undefined, affinity: podAffinity(spec.affinity) }),
  };
}

const CHANGEABLE =
  "pod updates may not change fields other than `spec.containers[*].image`,`spec.initContainers[*].image`,`spec.activeDeadlineSeconds`,`spec.tolerations` (only additions to existing tolerations),`spec.terminationGracePeriodSeconds` (allow it to be set to 1 if it was previously negative)";

function validateSpecChange(next: PodSpec, previous: PodSpec, at: Report): void {
  const resized = containerLists.find((list) => next[list]?.length !== previous[list]?.length);
  if (resized) return at.at(resized).onUpdate().forbidden("pod updates may not add or remove containers");

  const deadline = next.activeDeadlineSeconds;
  const deadlineBefore = previous.activeDeadlineSeconds;
  const deadlineAt = at.at("activeDeadlineSeconds");
  if (deadline === undefined) {
    if (deadlineBefore !== undefined) deadlineAt.onUpdate().invalid(null, "cannot be removed once it is set");
  } else if (deadline < 0 || deadline > (deadlineBefore ?? INT32_MAX)) {
    return deadlineAt.invalid(deadline, `must be between 0 and ${deadlineBefore ?? INT32_MAX}: it can only shrink`);
  }

  validateTolerationsKept(next.tolerations, previous.tolerations, at.at("tolerations"));
  at.at("schedulingGates").each(next.schedulingGates, ({ name }, at) => {
    if (!previous.schedulingGates?.some((gate) => gate.name === name))
      at.at("name").onUpdate().forbidden("gates can only be removed");
  });
  const isGated = previous.schedulingGates !== undefined;
  if (isGated) validateNarrowing(next, previous, at);
  if (!deepEqual(fixedPart(next, isGated), fixedPart(previous, isGated))) at.onUpdate().forbidden(CHANGEABLE);
}

export function validatePodChange(next: Pod, previous: Pod, at: Report): void {
  if (next.spec !== previous.spec) validateWholePod(next, at);
  validateAnnotationChange(next, previous, at);
  if (next.spec !== previous.spec) validateSpecChange(next.spec, previous.spec, at.at("spec"));
}
