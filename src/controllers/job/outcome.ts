// Whether a Job has succeeded or failed. An interim condition says so at once, and the Job becomes Complete or Failed
// when its last pod has ended.
import type { Job, Pod } from "../../model/generated/types.ts";
import { timeOf } from "../../model/values/time.ts";
import { sumOf } from "../shared/lists.ts";
import { endedAtMs } from "./back-off.ts";
import { hasFailed } from "./job-pod.ts";
import { hasSucceeded, type JobState } from "./job-state.ts";
import { matchFailurePolicy, metSuccessRule } from "./policies.ts";

export interface JobOutcome {
  readonly type: "SuccessCriteriaMet" | "FailureTarget";
  readonly reason: string;
  readonly message: string;
}

const success = (reason: string, message: string): JobOutcome => ({ type: "SuccessCriteriaMet", reason, message });
const failure = (reason: string, message: string): JobOutcome => ({ type: "FailureTarget", reason, message });

/** Two seconds from a timestamp that was rounded down is at least one second from the moment itself. */
const BATCH_PERIOD_MS = 2_000;

/**
 * Until when to delay a decision. Upstream batches pod changes for a second, so three pods that fail together count as
 * three failures, not one failure and two deletions. This delay has the same effect, and applies only when a finished
 * pod could decide the Job's outcome.
 */
export function batchUntilMs({ job, active, tracked }: JobState, nowMs: number): number {
  if (active.length === 0 || recordedOutcome(job)) return nowMs;
  const isDecisive = (pod: Pod) => pod.status.phase === "Failed" || (hasSucceeded(pod) && job.spec.successPolicy);
  const firstMs = tracked
    .filter(isDecisive)
    .reduce((min, pod) => Math.min(min, endedAtMs(pod)), Number.POSITIVE_INFINITY);
  return firstMs <= nowMs ? firstMs + BATCH_PERIOD_MS : nowMs;
}

export function outcomeOf(state: JobState, nowMs: number): JobOutcome | undefined {
  return recordedOutcome(state.job) ?? failureOf(state, nowMs) ?? successOf(state);
}

function recordedOutcome({ status: { conditions = [] } }: Job): JobOutcome | undefined {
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

function failureOf(state: JobState, nowMs: number): JobOutcome | undefined {
  const { job, tracked, active, failed, succeeded, failedIndexes } = state;
  const { backoffLimit = 6, maxFailedIndexes = Number.POSITIVE_INFINITY, completions = 0, template } = job.spec;
  const fatal = tracked
    .map((pod) => (hasFailed(job, pod) ? matchFailurePolicy(job, pod) : undefined))
    .find((match) => match?.action === "FailJob");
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
  const hasNoIndexLeft = failedIndexes.size > 0 && failedIndexes.size + succeeded >= completions;
  return hasNoIndexLeft ? failure("FailedIndexes", "Job has failed indexes") : undefined;
}

function restartsOf({ status: { initContainerStatuses = [], containerStatuses = [] } }: Pod): number {
  return sumOf([...initContainerStatuses, ...containerStatuses], ({ restartCount }) => restartCount);
}

function successOf({ job, active, succeeded, succeededIndexes }: JobState): JobOutcome | undefined {
  const rule = metSuccessRule(job, succeededIndexes);
  if (rule !== undefined) return success("SuccessPolicy", `Matched rules at index ${rule}`);
  // With no number of completions, one success means that the work queue is empty.
  const isDone = succeeded >= (job.spec.completions ?? 1) && active.length === 0;
  return isDone ? success("CompletionsReached", "Reached expected number of succeeded pods") : undefined;
}
