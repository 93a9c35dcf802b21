// A Job's state: the counts in its status, plus the finished pods that the status does not include yet.
import type { Job, Pod } from "../../model/generated/types.ts";
import { isPodActive, isPodFinished } from "../../model/kinds/pods.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { countOf } from "../shared/lists.ts";
import { endedAtMs } from "./back-off.ts";
import { IndexSet } from "./index-set.ts";
import { failuresBefore, hasFailed, indexOf, isIndexed, isTracked } from "./job-pod.ts";
import { isIgnored, matchFailurePolicy } from "./policies.ts";

export interface JobState {
  readonly job: Job;
  readonly all: readonly Pod[];
  readonly active: readonly Pod[];
  readonly terminating: readonly Pod[];
  /** The pods that still have the tracking finalizer. */
  readonly tracked: readonly Pod[];
  /** The uids in `status.uncountedTerminatedPods`. */
  readonly uncountedUids: ReadonlySet<string>;
  readonly succeeded: number;
  readonly failed: number;
  readonly succeededIndexes: IndexSet;
  readonly failedIndexes: IndexSet;
  /** Under `backoffLimitPerIndex`, the pod that holds an index's failure count until a replacement takes it over. */
  readonly awaitingRetry: ReadonlyMap<number, Pod>;
}

export const hasSucceeded = ({ status }: Pod) => status.phase === "Succeeded";

/** Whether a pod counts toward the Job. In an Indexed Job, a pod with no valid index does not. */
export const isCountable = (job: Job, pod: Pod) => !isIndexed(job) || indexOf(job, pod) !== undefined;

export function jobStateOf(job: Job, all: readonly Pod[]): JobState {
  const { spec, status } = job;
  const { succeeded: uncountedSucceeded = [], failed: uncountedFailed = [] } = status.uncountedTerminatedPods ?? {};
  const uncountedUids = new Set([...uncountedSucceeded, ...uncountedFailed]);
  const tracked = all.filter(isTracked);
  const active = all.filter(isPodActive);
  const unrecorded = tracked.filter((pod) => !uncountedUids.has(pod.metadata.uid) && isCountable(job, pod));
  const indexesOf = (some: readonly Pod[]) => (isIndexed(job) ? some.flatMap((pod) => indexOf(job, pod) ?? []) : []);
  const recorded = (text: string | undefined) => IndexSet.parse(text, spec.completions ?? 0);

  const successes = unrecorded.filter(hasSucceeded);
  const recordedFailures = recorded(status.failedIndexes);
  const succeededIndexes = recorded(status.completedIndexes).with(
    indexesOf(successes).filter((index) => !recordedFailures.has(index)),
  );
  const indexFailures = spec.backoffLimitPerIndex === undefined ? [] : tracked.filter((pod) => hasFailed(job, pod));
  const exhausted = indexesOf(indexFailures.filter((pod) => exhaustsIndex(job, pod)));
  const failedIndexes = recordedFailures.with(exhausted.filter((index) => !succeededIndexes.has(index)));
  return {
    job,
    all,
    active,
    terminating: all.filter((pod) => isDeleting(pod) && !isPodFinished(pod)),
    tracked,
    uncountedUids,
    succeeded: isIndexed(job)
      ? succeededIndexes.size
      : (status.succeeded ?? 0) + uncountedSucceeded.length + successes.length,
    failed:
      (status.failed ?? 0) +
      uncountedFailed.length +
      countOf(unrecorded, (pod) => hasFailed(job, pod) && !isIgnored(job, pod)),
    succeededIndexes,
    failedIndexes,
    awaitingRetry: latestByIndex(job, indexFailures, succeededIndexes.union(failedIndexes).with(indexesOf(active))),
  };
}

function exhaustsIndex(job: Job, failed: Pod): boolean {
  const action = matchFailurePolicy(job, failed)?.action;
  if (action === "Ignore") return false;
  return action === "FailIndex" || failuresBefore(failed).counted >= (job.spec.backoffLimitPerIndex ?? 0);
}

function latestByIndex(job: Job, failures: readonly Pod[], except: IndexSet): Map<number, Pod> {
  const attempt = (pod: Pod) => failuresBefore(pod).counted + failuresBefore(pod).ignored;
  const latest = new Map<number, Pod>();
  for (const pod of failures.toSorted((a, b) => attempt(a) - attempt(b) || endedAtMs(a) - endedAtMs(b))) {
    const index = indexOf(job, pod);
    if (index !== undefined && !except.has(index)) latest.set(index, pod);
  }
  return latest;
}
