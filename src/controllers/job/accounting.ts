// Counts each of a Job's pods exactly once, across restarts and lost writes. First the pod's uid goes into
// `status.uncountedTerminatedPods`. Then its finalizer is removed. Once the view shows that, a higher count replaces
// the uid.
import type { JobStatus, Pod } from "../../model/generated/types.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { BURST_MAX } from "../shared/pods.ts";
import { hasFailed, isIndexed } from "./job-pod.ts";
import { hasSucceeded, isCountable, type JobState } from "./job-state.ts";
import type { JobOutcome } from "./outcome.ts";
import { isIgnored } from "./policies.ts";

export interface PodAccounting {
  readonly counts: Pick<
    JobStatus,
    "succeeded" | "failed" | "completedIndexes" | "failedIndexes" | "uncountedTerminatedPods"
  >;
  /** Pods whose finalizer can go once `counts` is stored. */
  readonly released: readonly Pod[];
}

export function accountForPods(state: JobState, outcome: JobOutcome | undefined): PodAccounting {
  const { job, tracked, uncountedUids, succeededIndexes, failedIndexes } = state;
  const { spec, status } = job;
  const held = new Set(state.awaitingRetry.values());
  const hasEnded = (pod: Pod) => hasSucceeded(pod) || (hasFailed(job, pod) && !held.has(pod));
  const released = tracked
    .filter((pod) => outcome || isDeleting(job) || uncountedUids.has(pod.metadata.uid) || hasEnded(pod))
    .slice(0, BURST_MAX);

  const fresh = released.filter((pod) => !uncountedUids.has(pod.metadata.uid) && isCountable(job, pod));
  // Pods that are deleted because the Job has failed count as failed. If the Job has succeeded, they are not counted.
  const isFailure = (pod: Pod) =>
    !hasSucceeded(pod) && (hasFailed(job, pod) || outcome?.type === "FailureTarget") && !isIgnored(job, pod);
  const trackedUids = new Set(tracked.map(({ metadata }) => metadata.uid));
  const advance = (count = 0, uids: readonly string[] = [], added: readonly Pod[] = []) => {
    const waiting = uids.filter((uid) => trackedUids.has(uid));
    return {
      count: count + uids.length - waiting.length,
      uids: [...waiting, ...added.map(({ metadata }) => metadata.uid)],
    };
  };
  const uncounted = status.uncountedTerminatedPods;
  // An Indexed Job needs no uids for its successes, because recording an index twice does no harm.
  const succeeded = isIndexed(job)
    ? { count: succeededIndexes.size, uids: [] }
    : advance(status.succeeded, uncounted?.succeeded, fresh.filter(hasSucceeded));
  const failed = advance(status.failed, uncounted?.failed, fresh.filter(isFailure));
  const counts = {
    succeeded: succeeded.count,
    failed: failed.count,
    completedIndexes: String(succeededIndexes),
    failedIndexes: spec.backoffLimitPerIndex === undefined ? undefined : String(failedIndexes),
    uncountedTerminatedPods: { succeeded: succeeded.uids, failed: failed.uids },
  };
  return { counts, released };
}
