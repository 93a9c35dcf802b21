// Which pods an undecided Job should start or give up.
import type { Pod, PodTemplateSpec } from "../../model/generated/types.ts";
import { leastProgressFirst } from "../shared/deletion-order.ts";
import { BURST_MAX } from "../shared/pods.ts";
import { indexRetryAtMs, retryAtMs } from "./back-off.ts";
import type { Census } from "./census.ts";
import {
  awaitsTermination,
  type Failures,
  failuresBefore,
  indexedPods,
  indexOf,
  isIndexed,
  jobPod,
} from "./job-pod.ts";
import { isIgnored } from "./policies.ts";

export interface Staffing {
  readonly start: readonly PodTemplateSpec[];
  readonly stop: readonly Pod[];
  readonly wakeAtMs: number;
}

export const noStaffing: Staffing = { start: [], stop: [], wakeAtMs: Number.POSITIVE_INFINITY };

/** With 5 completions, 4 successes and a parallelism of 3, one pod is enough. */
function wantedActive({ job, active, succeeded }: Census): number {
  const { suspend, completions, parallelism = 1 } = job.spec;
  if (suspend) return 0;
  if (completions === undefined) return succeeded > 0 ? active.length : parallelism;
  return Math.max(Math.min(completions - succeeded, parallelism), 0);
}

export function staffingOf(census: Census, nowMs: number): Staffing {
  const { job, all, active, terminating, failed } = census;
  const wanted = wantedActive(census);
  const stop = surplusOf(census, wanted, nowMs).slice(0, BURST_MAX);
  const occupying = awaitsTermination(job) ? [...active, ...terminating] : active;
  const vacancies = Math.min(wanted - occupying.length, BURST_MAX);
  if (stop.length > 0 || vacancies <= 0) return { ...noStaffing, stop };
  if (job.spec.backoffLimitPerIndex === undefined) {
    const wakeAtMs = retryAtMs(job, all, failed);
    if (wakeAtMs > nowMs) return { ...noStaffing, wakeAtMs };
  }
  if (isIndexed(job)) return startIndexes(census, occupying, vacancies, nowMs);
  return { ...noStaffing, start: Array<PodTemplateSpec>(vacancies).fill(jobPod(job)) };
}

function surplusOf({ job, active }: Census, wanted: number, nowMs: number): Pod[] {
  const indexes = isIndexed(job) ? active.map((pod) => indexOf(job, pod)) : [];
  const hasMisfits = indexes.includes(undefined) || new Set(indexes).size < indexes.length;
  if (active.length <= wanted && !hasMisfits) return [];
  const ranked = leastProgressFirst(active, nowMs);
  // Of pods that share an index, the one that has got furthest is the last into the map, and stays.
  const holders = new Map(ranked.map((pod) => [indexOf(job, pod), pod]));
  holders.delete(undefined);
  const isMisfit = (pod: Pod) => isIndexed(job) && holders.get(indexOf(job, pod)) !== pod;
  const fitting = ranked.filter((pod) => !isMisfit(pod));
  return [...ranked.filter(isMisfit), ...fitting.slice(0, Math.max(fitting.length - wanted, 0))];
}

/** The lowest indexes that need a pod. One that is backing off keeps its place, as upstream. */
function startIndexes(census: Census, occupying: readonly Pod[], vacancies: number, nowMs: number): Staffing {
  const { job, succeededIndexes, failedIndexes, awaitingRetry } = census;
  const taken = succeededIndexes.union(failedIndexes).with(occupying.flatMap((pod) => indexOf(job, pod) ?? []));
  const podFor = indexedPods(job);
  const start: PodTemplateSpec[] = [];
  let { wakeAtMs } = noStaffing;
  for (const index of taken.firstAbsent(vacancies, job.spec.completions ?? 0)) {
    const lastFailure = awaitingRetry.get(index);
    const atMs = indexRetryAtMs(lastFailure);
    if (atMs > nowMs) wakeAtMs = Math.min(wakeAtMs, atMs);
    else start.push(podFor(index, failuresThrough(census, lastFailure)));
  }
  return { start, stop: [], wakeAtMs };
}

function failuresThrough({ job }: Census, lastFailure: Pod | undefined): Failures | undefined {
  if (job.spec.backoffLimitPerIndex === undefined) return undefined;
  if (!lastFailure) return { counted: 0, ignored: 0 };
  const { counted, ignored } = failuresBefore(lastFailure);
  return isIgnored(job, lastFailure) ? { counted, ignored: ignored + 1 } : { counted: counted + 1, ignored };
}
