// The subresources that change what a plain update of a pod may not: `ephemeralcontainers` and `resize`.
import type { Container, Pod, PodSpec } from "../../../../model/generated/types.ts";
import { isSidecar } from "../../../../model/kinds/pods.ts";
import { deepEqual, without } from "../../../../model/values/json.ts";
import type { PartSubresource } from "../../../kind.ts";
import type { Report } from "../../../validation/report.ts";
import { MIRROR } from "../../pod-spec/annotations.ts";
import { qosClassOf } from "./creation.ts";
import { containerLists, validateWholePod } from "./validation.ts";

const isMirror = ({ metadata }: Pod) => metadata.annotations?.[MIRROR] !== undefined;

function specSubresource(
  take: (next: PodSpec, previous: PodSpec) => Partial<PodSpec>,
  validate: (next: Pod, at: Report, previous: Pod) => void,
  refusalOf?: (pod: Pod) => string | undefined,
): PartSubresource<Pod> {
  return {
    type: "part",
    verbs: ["get", "patch", "update"],
    ignored: [["status"]],
    prepare: (next, previous) => ({
      ...previous,
      metadata: { ...previous.metadata, managedFields: next.metadata.managedFields },
      spec: { ...previous.spec, ...take(next.spec, previous.spec) },
    }),
    validate(next, at, previous) {
      const refusal = isMirror(previous) ? "static pods cannot be changed in this way" : refusalOf?.(previous);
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

function unresizablePart({ resources: { requests, limits }, resizePolicy }: Container): object {
  return { resizePolicy, requests: without(requests, "cpu", "memory"), limits: without(limits, "cpu", "memory") };
}

function changeFault(container: Container, before: Container, isInit: boolean): string | undefined {
  if (isInit && !isSidecar(container))
    return container === before ? undefined : "resources for non-sidecar init containers are immutable";
  // Upstream cannot resize a container that uses a claim, whether or not that changes.
  if (!before.resources.claims && deepEqual(unresizablePart(container), unresizablePart(before))) return undefined;
  return `only cpu and memory resources ${isInit ? "of sidecars " : ""}are mutable`;
}

function validateNoneRemoved({ resources }: Container, before: Container, at: Report): void {
  for (const side of ["requests", "limits"] as const) {
    const isRemoved = Object.keys(before.resources[side] ?? {}).some((name) => !resources[side]?.[name]);
    if (isRemoved) at.at(side).forbidden(`resource ${side} cannot be removed`);
  }
}

function validateResize({ spec }: Pod, root: Report, previous: Pod): void {
  const at = root.at("spec");
  if (qosClassOf(spec) !== previous.status.qosClass)
    at.invalid(previous.status.qosClass, "Pod QOS Class may not change as a result of resizing");
  const running = previous.status.containerStatuses?.find(({ state }) => state.running);
  if (running && !running.resources) at.forbidden("Pod running on node without support for resize");

  const faults = new Set<string>();
  for (const list of containerLists) {
    if (spec[list]?.length !== previous.spec[list]?.length)
      return at.at(list).forbidden("containers may not be added or removed on resize");
    for (const [index, container] of (spec[list] ?? []).entries()) {
      const fault = changeFault(container, previous.spec[list]?.[index] ?? container, list === "initContainers");
      if (fault) faults.add(fault);
    }
  }
  for (const list of containerLists.toReversed()) {
    at.at(list).each(spec[list], (container, at, index) => {
      const before = previous.spec[list]?.[index] ?? container;
      if (container.name !== before.name)
        at.at("name").forbidden("containers may not be renamed or reordered on resize");
      if (list === "containers" || isSidecar(container)) validateNoneRemoved(container, before, at.at("resources"));
    });
  }
  for (const fault of faults) at.forbidden(fault);
}

function whyUnresizable({ spec }: Pod): string | undefined {
  if (spec.os?.name === "windows") return "Windows pods cannot be resized";
  return spec.resources && "pods with pod-level resources cannot be resized";
}

export const podResize = specSubresource(
  (next, previous) => ({
    containers: takeResources(next.containers, previous.containers),
    initContainers: takeResources(next.initContainers, previous.initContainers),
  }),
  validateResize,
  whyUnresizable,
);
