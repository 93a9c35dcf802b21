// How long a Job waits before it replaces failed pods: 10 s, doubling up to 10 minutes.

import type { Job, Pod } from "../../model/generated/types.ts";
import { backoffMs } from "../../model/interfaces/clock.ts";
import { isSidecar } from "../../model/kinds/pods.ts";
import { findCondition } from "../../model/meta/conditions.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { timeOf } from "../../model/values/time.ts";
import { countOf, maxOf } from "../shared/lists.ts";
import { failuresBefore, hasFailed, isTracked } from "./job-pod.ts";
import { isIgnored } from "./policies.ts";

const BACKOFF_FIRST_MS = 10_000;
const BACKOFF_MAX_MS = 600_000;
const NEVER_MS = Number.NEGATIVE_INFINITY;

/** When a pod ended, from the most exact timestamp that it has. */
export function endedAtMs({ metadata, spec, status }: Pod): number {
  const sidecars = status.initContainerStatuses?.filter(({ name }) =>
    spec.initContainers?.some((each) => each.name === name && isSidecar(each)),
  );
  const times = [...(status.containerStatuses ?? []), ...(sidecars ?? [])].map(
    ({ state }) => state.terminated?.finishedAt,
  );
  if (times.length > 0 && times.every(Boolean)) return maxOf(times, timeOf, NEVER_MS);
  const ready = findCondition(status.conditions, "Ready");
  if (ready?.status === "False" && ready.lastTransitionTime) return timeOf(ready.lastTransitionTime);
  if (!metadata.deletionTimestamp) return timeOf(metadata.creationTimestamp);
  return timeOf(metadata.deletionTimestamp) - Number(metadata.deletionGracePeriodSeconds ?? 0) * 1000;
}

/** When a Job may create pods again, judged by the remaining pods that have failed since the last success. */
export function retryAtMs(job: Job, all: readonly Pod[], failedCount: number): number {
  const failed = all.filter((pod) => hasFailed(job, pod));
  if (failed.length === 0) return NEVER_MS;
  // Pods that the Job itself deleted, as on suspension, look like counted failures. They are included only if the Job's
  // failure count is too high to be explained without them.
  const isCertain = (pod: Pod) => isTracked(pod) || !isDeleting(pod);
  const unexplained = failedCount - countOf(failed, (pod) => isCertain(pod) && !isIgnored(job, pod));
  const failures = unexplained > 0 ? failed : failed.filter(isCertain);
  const lastSuccessMs = maxOf(
    all.filter(({ status }) => status.phase === "Succeeded"),
    endedAtMs,
    NEVER_MS,
  );
  const consecutiveFailures = failures.map(endedAtMs).filter((atMs) => atMs > lastSuccessMs);
  return (
    maxOf(consecutiveFailures, (atMs) => atMs, NEVER_MS) +
    backoffMs(consecutiveFailures.length, BACKOFF_FIRST_MS, BACKOFF_MAX_MS)
  );
}

/** When an index may get a new pod. Under `backoffLimitPerIndex`, each index backs off by its own failures. */
export function indexRetryAtMs(lastFailure: Pod | undefined): number {
  if (!lastFailure) return NEVER_MS;
  const { counted, ignored } = failuresBefore(lastFailure);
  return endedAtMs(lastFailure) + backoffMs(counted + ignored + 1, BACKOFF_FIRST_MS, BACKOFF_MAX_MS);
}
