// Why the node agent writes a pod's status, in words for `-v` and `wherry why`.

import type { Pod, PodStatus } from "../model/generated/types.ts";
import { pendingResizeOf, RESIZE_PENDING } from "../model/kinds/pod-resize.ts";
import { findCondition, isConditionTrue } from "../model/meta/conditions.ts";
import { isDeleting } from "../model/meta/object.ts";

/** Uses no container's message, since a program may have written a secret there. */
export function podStatusReason(pod: Pod, status: PodStatus): string {
  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  if (status.phase === "Succeeded" || status.phase === "Failed") {
    if (isDeleting(pod)) return "the pod is being deleted, and its containers have stopped";
    if (status.reason === "DeadlineExceeded") return "the pod ran past its activeDeadlineSeconds";
    const failed = containers.find(({ state }) => state.terminated?.exitCode);
    if (!failed) return "every container exited with code 0";
    return `container ${failed.name} exited with code ${failed.state.terminated?.exitCode}`;
  }
  if (isDeleting(pod)) return "the pod is being deleted, and its containers are stopping";
  const refusedResize = findCondition(status.conditions, RESIZE_PENDING);
  if (refusedResize && refusedResize !== pendingResizeOf(pod))
    return `the node does not resize the pod: ${refusedResize.message}`;
  if (isConditionTrue(status.conditions, "Ready")) return "every container is running and ready";
  const unready = containers.find(({ ready }) => !ready);
  if (!unready) return "every container is ready, but a readiness gate is not met";
  const { waiting, terminated } = unready.state;
  if (waiting) return `container ${unready.name} is waiting: ${waiting.reason}`;
  if (terminated) return `container ${unready.name} exited with code ${terminated.exitCode}`;
  return `container ${unready.name} is running, but is not ready`;
}
