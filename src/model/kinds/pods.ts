import type { Container, ContainerRestartRule, ContainerStatus, Pod, PodSpec, Volume } from "../generated/types.ts";
import { findCondition, isConditionTrue } from "../meta/conditions.ts";
import { isDeleting } from "../meta/object.ts";
import { timeOf } from "../values/time.ts";

export function isPodReady(pod: Pod): boolean {
  return isConditionTrue(pod.status.conditions, "Ready");
}

export function isPodFinished({ status: { phase } }: Pod): boolean {
  return phase === "Succeeded" || phase === "Failed";
}

/** A pod counts as a replica while it is neither finished nor being deleted. */
export function isPodActive(pod: Pod): boolean {
  return !isPodFinished(pod) && !isDeleting(pod);
}

/** When the pod will have been ready for `minReadySeconds`. Infinity if it is not ready. */
export function podAvailableAtMs(pod: Pod, minReadySeconds = 0): number {
  const ready = findCondition(pod.status.conditions, "Ready");
  if (ready?.status !== "True") return Number.POSITIVE_INFINITY;
  if (minReadySeconds === 0) return Number.NEGATIVE_INFINITY;
  return ready.lastTransitionTime
    ? timeOf(ready.lastTransitionTime) + minReadySeconds * 1000
    : Number.POSITIVE_INFINITY;
}

/** An init container that keeps running beside the others. */
export function isSidecar(initContainer: Container): boolean {
  return initContainer.restartPolicy === "Always";
}

export function containerStatusesOf({ status }: Pod): ContainerStatus[] {
  const { initContainerStatuses = [], containerStatuses = [], ephemeralContainerStatuses = [] } = status;
  return [...initContainerStatuses, ...containerStatuses, ...ephemeralContainerStatuses];
}

export function allContainers({ initContainers, containers, ephemeralContainers }: PodSpec): Container[] {
  return [...(initContainers ?? []), ...(containers ?? []), ...(ephemeralContainers ?? [])];
}

/** The volumes that some container uses. A kubelet sets up only these, so any other may name what does not exist. */
export function usedVolumesOf(spec: PodSpec): Volume[] {
  const all = allContainers(spec);
  return (spec.volumes ?? []).filter(({ name }) =>
    all.some(
      ({ volumeMounts, volumeDevices }) =>
        volumeMounts?.some((mount) => mount.name === name) || volumeDevices?.some((device) => device.name === name),
    ),
  );
}

/** A pod of the class `system-cluster-critical` or above. */
export const isPodCritical = ({ spec }: Pod) => (spec.priority ?? 0) >= 2_000_000_000;

/** The first of a container's restart rules that covers an exit code. */
export function restartRuleFor({ restartPolicyRules }: Container, code: number): ContainerRestartRule | undefined {
  return restartPolicyRules?.find(
    ({ exitCodes }) => Boolean(exitCodes?.values?.includes(code)) === (exitCodes?.operator === "In"),
  );
}
