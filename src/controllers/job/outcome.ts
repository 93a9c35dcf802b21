// Whether a Job's fate is sealed. It says so at once, and becomes Complete or Failed when its last pod has ended.
import type { Job, Pod } from "../../model/generated/types.ts";
import { timeOf } from "../../model/values/time.ts";
import { sumOf } from "../shared/lists.ts";
import { endedAtMs } from "./back-off.ts";
import { type Census, hasSucceeded } from "./census.ts";
import { hasFailed } from "./job-pod.ts";
import { metSuccessRule, rulingOn } from "./policies.ts";

export interface JobOutcome {
  readonly type: "SuccessCriteriaMet" | "FailureTarget";
  readonly reason: string;
  readonly message: string;
}

const success = (reason: string, message: string): JobOutcome => ({ type: "SuccessCriteriaMet", reason, message });
const failure = (reason: string, message: string): JobOutcome => ({ type: "FailureTarget", reason, message });

/** At least a second after a time that was cut to the second. */
const GATHERING_MS = 2_000;

/**
 * Upstream looks at pods once a second, so those that end together are judged together: three that fail at once are
 * not two deleted and one failed. We wait for the same effect, but only when an ending could seal the Job's fate.
 */
export function gatherUntilMs({ job, active, tracked }: Census, nowMs: number): number {
  if (active.length === 0 || recordedVerdict(job)) return nowMs;
  const isDecisive = (pod: Pod) => pod.status.phase === "Failed" || (hasSucceeded(pod) && job.spec.successPolicy);
  const firstMs = tracked
    .filter(isDecisive)
    .reduce((min, pod) => Math.min(min, endedAtMs(pod)), Number.POSITIVE_INFINITY);
  return firstMs <= nowMs ? firstMs + GATHERING_MS : nowMs;
}

export function verdictOn(census: Census, nowMs: number): JobOutcome | undefined {
  return recordedVerdict(census.job) ?? failureOf(census, nowMs) ?? successOf(census);
}

function recordedVerdict({ status: { conditions = [] } }: Job): JobOutcome | undefined {
  for (const { type, status, reason = "", message = "" } of conditions) {
    if (status === "True" && (type === "SuccessCriteriaMet" || type === "FailureTarget"))
      return { type, reason, message };
  }
  return undefined;
}

export function deadlineMs({ spec, status }: Job): number {
  if (spec.activeDeadlineSeconds === undefined || spec.suspend || !status.startTime) return Number.POSITIVE_INFINITY;
  return timeOf(status.startTime) + Number(spec.activeDeadlineSeconds) * 1000;
}

function failureOf(census: Census, nowMs: number): JobOutcome | undefined {
  const { job, tracked, active, failed, succeeded, failedIndexes } = census;
  const { backoffLimit = 6, maxFailedIndexes = Number.POSITIVE_INFINITY, completions = 0, template } = job.spec;
  const fatal = tracked
    .map((pod) => (hasFailed(job, pod) ? rulingOn(job, pod) : undefined))
    .find((ruling) => ruling?.action === "FailJob");
  if (fatal) return failure("PodFailurePolicy", fatal.message);
  // Restarts in place use up the limit one sooner than failed pods do, as upstream.
  const restarts = template.spec.restartPolicy === "OnFailure" ? sumOf(active, restartsOf) : 0;
  if (failed > backoffLimit || restarts >= Math.max(backoffLimit, 1)) {
    return failure("BackoffLimitExceeded", "Job has reached the specified backoff limit");
  }
  if (nowMs >= deadlineMs(job)) return failure("DeadlineExceeded", "Job was active longer than specified deadline");
  if (failedIndexes.size > maxFailedIndexes) {
    return failure("MaxFailedIndexesExceeded", "Job has exceeded the specified maximal number of failed indexes");
  }
  const isSpent = failedIndexes.size > 0 && failedIndexes.size + succeeded >= completions;
  return isSpent ? failure("FailedIndexes", "Job has failed indexes") : undefined;
}

function restartsOf({ status: { initContainerStatuses = [], containerStatuses = [] } }: Pod): number {
  return sumOf([...initContainerStatuses, ...containerStatuses], ({ restartCount }) => restartCount);
}

function successOf({ job, active, succeeded, succeededIndexes }: Census): JobOutcome | undefined {
  const rule = metSuccessRule(job, succeededIndexes);
  if (rule !== undefined) return success("SuccessPolicy", `Matched rules at index ${rule}`);
  // With no number of completions, one success means that the work queue is empty.
  const isDone = succeeded >= (job.spec.completions ?? 1) && active.length === 0;
  return isDone ? success("CompletionsReached", "Reached expected number of succeeded pods") : undefined;
}
