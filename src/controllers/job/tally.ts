// Counting each pod exactly once, across restarts and lost writes. Its uid is noted in the status, then its finalizer
// is removed, and only when the view shows that does the uid give way to a higher count.
import type { JobStatus, Pod } from "../../model/generated/types.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { BURST_MAX } from "../shared/pods.ts";
import { type Census, hasSucceeded, isCountable } from "./census.ts";
import { hasFailed, isIndexed } from "./job-pod.ts";
import type { JobOutcome } from "./outcome.ts";
import { isIgnored } from "./policies.ts";

export interface Tally {
  readonly counts: Pick<
    JobStatus,
    "succeeded" | "failed" | "completedIndexes" | "failedIndexes" | "uncountedTerminatedPods"
  >;
  /** Pods whose finalizer can go once `counts` is stored. */
  readonly released: readonly Pod[];
}

export function tally(census: Census, verdict: JobOutcome | undefined): Tally {
  const { job, tracked, noted, succeededIndexes, failedIndexes } = census;
  const { spec, status } = job;
  const held = new Set(census.awaitingRetry.values());
  const hasEnded = (pod: Pod) => hasSucceeded(pod) || (hasFailed(job, pod) && !held.has(pod));
  const released = tracked
    .filter((pod) => verdict || isDeleting(job) || noted.has(pod.metadata.uid) || hasEnded(pod))
    .slice(0, BURST_MAX);

  const fresh = released.filter((pod) => !noted.has(pod.metadata.uid) && isCountable(job, pod));
  // Pods that a failing Job cuts short count as failed. Those that a succeeding one cuts short count as nothing.
  const isFailure = (pod: Pod) =>
    !hasSucceeded(pod) && (hasFailed(job, pod) || verdict?.type === "FailureTarget") && !isIgnored(job, pod);
  const trackedUids = new Set(tracked.map(({ metadata }) => metadata.uid));
  const advance = (count = 0, uids: readonly string[] = [], added: readonly Pod[] = []) => {
    const waiting = uids.filter((uid) => trackedUids.has(uid));
    return {
      count: count + uids.length - waiting.length,
      uids: [...waiting, ...added.map(({ metadata }) => metadata.uid)],
    };
  };
  const uncounted = status.uncountedTerminatedPods;
  // An index is a set member, so recording it twice is harmless and needs no uid.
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
