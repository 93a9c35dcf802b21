// While a pod is being resized, its spec has the resources that are wanted, and its status those that it has.

import type { Container, Pod, PodCondition, PodSpec } from "../generated/types.ts";
import { findCondition } from "../meta/conditions.ts";
import { containerStatusesOf } from "./pods.ts";

/** The node has not granted the resize. The reason is `Infeasible` if it never can, and otherwise `Deferred`. */
export const RESIZE_PENDING = "PodResizePending";
/** The node has granted the resize, and a container has yet to get it. */
export const RESIZE_IN_PROGRESS = "PodResizeInProgress";

export function pendingResizeOf({ status }: Pod): PodCondition | undefined {
  return findCondition(status.conditions, RESIZE_PENDING);
}

/** Whether the node may not have granted the spec's resources. */
export function mayAwaitResize(pod: Pod): boolean {
  return pod.metadata.generation !== pod.status.observedGeneration || pendingResizeOf(pod) !== undefined;
}

/** The spec with other resources for the containers for which `resourcesOf` has some. */
export function withResources(
  spec: PodSpec,
  resourcesOf: (name: string) => Container["resources"] | undefined,
): PodSpec {
  const resized = (container: Container) => ({
    ...container,
    resources: resourcesOf(container.name) ?? container.resources,
  });
  return { ...spec, containers: spec.containers.map(resized), initContainers: spec.initContainers?.map(resized) };
}

/** The spec with the resources that the pod's status reports. */
export function reportedSpecOf(pod: Pod): PodSpec {
  const statuses = containerStatusesOf(pod);
  return withResources(pod.spec, (name) => statuses.find((status) => status.name === name)?.resources);
}
