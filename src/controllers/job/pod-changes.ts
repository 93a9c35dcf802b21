// Which pods a running Job should create or delete.
import type { Pod, PodTemplateSpec } from "../../model/generated/types.ts";
import { leastProgressFirst } from "../shared/deletion-order.ts";
import { BURST_MAX } from "../shared/pods.ts";
import { indexRetryAtMs } from "./back-off.ts";
import {
  awaitsTermination,
  failuresBefore,
  type IndexFailures,
  indexedPods,
  indexOf,
  isIndexed,
  jobPod,
} from "./job-pod.ts";
import type { JobState } from "./job-state.ts";
import { isIgnored } from "./policies.ts";

export interface PodChanges {
  readonly start: readonly PodTemplateSpec[];
  readonly stop: readonly Pod[];
  readonly wakeAtMs: number;
}

export const noPodChanges: PodChanges = { start: [], stop: [], wakeAtMs: Number.POSITIVE_INFINITY };

/** How many pods should be active. With 5 completions, 4 successes and a parallelism of 3, one is enough. */
function wantedActive({ job, active, succeeded }: JobState): number {
  const { suspend, completions, parallelism = 1 } = job.spec;
  if (suspend) return 0;
  if (completions === undefined) return succeeded > 0 ? active.length : parallelism;
  return Math.max(Math.min(completions - succeeded, parallelism), 0);
}

export function podChangesOf(state: JobState, retryAtMs: number, nowMs: number): PodChanges {
  const { job, active, terminating } = state;
  const wanted = wantedActive(state);
  const stop = surplusOf(state, wanted, nowMs).slice(0, BURST_MAX);
  const counting = awaitsTermination(job) ? [...active, ...terminating] : active;
  const missing = Math.min(wanted - counting.length, BURST_MAX);
  if (stop.length > 0 || missing <= 0) return { ...noPodChanges, stop };
  if (job.spec.backoffLimitPerIndex === undefined && retryAtMs > nowMs) return { ...noPodChanges, wakeAtMs: retryAtMs };
  if (isIndexed(job)) return startIndexes(state, counting, missing, nowMs);
  return { ...noPodChanges, start: Array<PodTemplateSpec>(missing).fill(jobPod(job)) };
}

function surplusOf({ job, active }: JobState, wanted: number, nowMs: number): Pod[] {
  const indexes = isIndexed(job) ? active.map((pod) => indexOf(job, pod)) : [];
  const hasInvalidIndexes = indexes.includes(undefined) || new Set(indexes).size < indexes.length;
  if (active.length <= wanted && !hasInvalidIndexes) return [];
  const ranked = leastProgressFirst(active, nowMs);
  // Of pods that share an index, the one with the most progress enters the map last, and so is kept.
  const podByIndex = new Map(ranked.map((pod) => [indexOf(job, pod), pod]));
  podByIndex.delete(undefined);
  const hasInvalidIndex = (pod: Pod) => isIndexed(job) && podByIndex.get(indexOf(job, pod)) !== pod;
  const valid = ranked.filter((pod) => !hasInvalidIndex(pod));
  return [...ranked.filter(hasInvalidIndex), ...valid.slice(0, Math.max(valid.length - wanted, 0))];
}

/**
 * Starts the lowest indexes that need a pod. As upstream, an index that is backing off is not skipped for a higher one.
 */
function startIndexes(state: JobState, counting: readonly Pod[], missing: number, nowMs: number): PodChanges {
  const { job, succeededIndexes, failedIndexes, awaitingRetry } = state;
  const taken = succeededIndexes.union(failedIndexes).with(counting.flatMap((pod) => indexOf(job, pod) ?? []));
  const podFor = indexedPods(job);
  const start: PodTemplateSpec[] = [];
  let { wakeAtMs } = noPodChanges;
  for (const index of taken.firstAbsent(missing, job.spec.completions ?? 0)) {
    const lastFailure = awaitingRetry.get(index);
    const atMs = indexRetryAtMs(lastFailure);
    if (atMs > nowMs) wakeAtMs = Math.min(wakeAtMs, atMs);
    else start.push(podFor(index, failuresThrough(state, lastFailure)));
  }
  return { start, stop: [], wakeAtMs };
}

function failuresThrough({ job }: JobState, lastFailure: Pod | undefined): IndexFailures | undefined {
  if (job.spec.backoffLimitPerIndex === undefined) return undefined;
  if (!lastFailure) return { counted: 0, ignored: 0 };
  const { counted, ignored } = failuresBefore(lastFailure);
  return isIgnored(job, lastFailure) ? { counted, ignored: ignored + 1 } : { counted: counted + 1, ignored };
}
