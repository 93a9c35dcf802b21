// The subresources that change what a plain update of a pod may not: `ephemeralcontainers` and `resize`.

import type { Container, Pod, PodSpec } from "../../../../model/generated/types.ts";
import { isSidecar } from "../../../../model/kinds/pods.ts";
import type { Release } from "../../../../model/release/release.ts";
import { deepEqual, without } from "../../../../model/values/json.ts";
import type { PartSubresource } from "../../../kind.ts";
import type { Report } from "../../../validation/report.ts";
import { MIRROR } from "../../pod-spec/annotations.ts";
import { qosClassOf } from "./creation.ts";
import { containerLists, validateWholePod } from "./validation.ts";

const HAS_POD_LEVEL = "pods with pod-level resources cannot be resized";

const isMirror = ({ metadata }: Pod) => metadata.annotations?.[MIRROR] !== undefined;

function specSubresource(
  take: (next: PodSpec, previous: PodSpec, release: Release) => Partial<PodSpec>,
  validate: (next: Pod, at: Report, previous: Pod) => void,
  refusalOf?: (pod: Pod, release: Release) => string | undefined,
): PartSubresource<Pod> {
  return {
    type: "part",
    verbs: ["get", "patch", "update"],
    ignored: [["status"]],
    prepare: (next, previous, { release }) => ({
      ...previous,
      metadata: { ...previous.metadata, managedFields: next.metadata.managedFields },
      spec: { ...previous.spec, ...take(next.spec, previous.spec, release) },
    }),
    validate(next, at, previous) {
      const refusal = isMirror(previous)
        ? "static pods cannot be changed in this way"
        : refusalOf?.(previous, at.release);
      if (refusal) return at.key("").forbidden(refusal);
      validateWholePod(next, at);
      validate(next, at, previous);
    },
  };
}

export const podEphemeralContainers = specSubresource(
  ({ ephemeralContainers }) => ({ ephemeralContainers }),
  (next, at, previous) => {
    for (const before of previous.spec.ephemeralContainers ?? []) {
      const now = next.spec.ephemeralContainers?.findLast(({ name }) => name === before.name);
      if (deepEqual(now, before)) continue;
      at.at("spec.ephemeralContainers").forbidden(
        `the existing container "${before.name}" may not be ${now ? "changed" : "removed"}`,
      );
    }
  },
);

/** Containers that were added, removed or reordered are passed on as they came, for validation to refuse. */
function takeResources(next: readonly Container[] | undefined, previous: readonly Container[] | undefined) {
  if (next?.length !== previous?.length) return next;
  return previous?.map((container, index) => {
    const { name, resources, resizePolicy } = next?.[index] ?? container;
    return { ...container, name, resources, resizePolicy };
  });
}

type Sized = Pick<Container, "resources" | "resizePolicy">;

function unresizablePart({ resources: { requests, limits }, resizePolicy }: Sized): object {
  return { resizePolicy, requests: without(requests, "cpu", "memory"), limits: without(limits, "cpu", "memory") };
}

function changeFault(container: Container, before: Container, isInit: boolean, release: Release): string | undefined {
  if (isInit && !isSidecar(container) && !release.isOn("InPlacePodVerticalScalingInitContainers"))
    return container === before ? undefined : "resources for non-sidecar init containers are immutable";
  // Until 1.37 upstream cannot resize a container that uses a claim, whether or not that changes.
  const { claims } = before.resources;
  const hasSoundClaims = release.minor >= 37 ? deepEqual(container.resources.claims, claims) : !claims;
  if (hasSoundClaims && deepEqual(unresizablePart(container), unresizablePart(before))) return undefined;
  return `only cpu and memory resources ${isInit ? "of sidecars " : ""}are mutable`;
}

function validateNoneRemoved({ resources }: Sized, before: Sized, at: Report): void {
  for (const side of ["requests", "limits"] as const) {
    const isRemoved = Object.keys(before.resources[side] ?? {}).some((name) => !resources[side]?.[name]);
    if (isRemoved) at.at(side).forbidden(`resource ${side} cannot be removed`);
  }
}

function validatePodLevelChange({ resources }: PodSpec, { resources: before }: PodSpec, at: Report): void {
  if (!resources) return before && at.at("resources").forbidden("the pod's resources cannot be removed");
  validateNoneRemoved({ resources }, { resources: before ?? {} }, at.at("resources"));
  if (resources.claims || !deepEqual(unresizablePart({ resources }), unresizablePart({ resources: before ?? {} })))
    at.forbidden("only cpu and memory resources are mutable at the level of the pod");
}

function validateResize({ spec }: Pod, root: Report, previous: Pod): void {
  const at = root.at("spec");
  if (previous.spec.resources && !at.release.isOn("InPlacePodLevelResourcesVerticalScaling"))
    return root.key("").forbidden(HAS_POD_LEVEL);
  if (qosClassOf(spec, at.release) !== previous.status.qosClass)
    at.invalid(previous.status.qosClass, "Pod QOS Class may not change as a result of resizing");
  validatePodLevelChange(spec, previous.spec, at);
  const running = previous.status.containerStatuses?.find(({ state }) => state.running);
  if (running && !running.resources) at.forbidden("Pod running on node without support for resize");

  const faults = new Map<string, [Report, string]>();
  for (const list of containerLists) {
    if (spec[list]?.length !== previous.spec[list]?.length)
      return at.at(list).forbidden("containers may not be added or removed on resize");
    for (const [index, container] of (spec[list] ?? []).entries()) {
      const fault = changeFault(
        container,
        previous.spec[list]?.[index] ?? container,
        list === "initContainers",
        at.release,
      );
      const isOwnFault = list === "initContainers" && at.release.isOn("InPlacePodVerticalScalingInitContainers");
      if (fault) faults.set(isOwnFault ? `${list}[${index}]` : fault, [isOwnFault ? at.at(list).at(index) : at, fault]);
    }
  }
  for (const list of containerLists.toReversed()) {
    at.at(list).each(spec[list], (container, at, index) => {
      const before = previous.spec[list]?.[index] ?? container;
      if (container.name !== before.name)
        at.at("name").forbidden("containers may not be renamed or reordered on resize");
      if (list === "containers" || isSidecar(container) || at.release.isOn("InPlacePodVerticalScalingInitContainers"))
        validateNoneRemoved(container, before, at.at("resources"));
    });
  }
  for (const [at, fault] of faults.values()) at.forbidden(fault);
}

function whyUnresizable({ spec }: Pod, { minor }: Release): string | undefined {
  if (spec.os?.name === "windows") return "Windows pods cannot be resized";
  return spec.resources && minor < 35 ? HAS_POD_LEVEL : undefined;
}

export const podResize = specSubresource(
  (next, previous, release) => ({
    ...(release.isOn("InPlacePodLevelResourcesVerticalScaling") && {
      // From 1.37 a resize that leaves out the pod's own resources keeps them.
      resources: next.resources ?? (release.minor >= 37 ? previous.resources : undefined),
    }),
    containers: takeResources(next.containers, previous.containers),
    initContainers: takeResources(next.initContainers, previous.initContainers),
  }),
  validateResize,
  whyUnresizable,
);
