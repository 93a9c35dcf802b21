import { cronJobs, jobs } from "../../model/generated/resources.ts";
import type { CronJob, CronJobStatus } from "../../model/generated/types.ts";
import { messageOf } from "../../model/meta/errors.ts";
import { controllerOf, isDeleting } from "../../model/meta/object.ts";
import { isTimeZone, parseSchedule, type Schedule } from "../../model/values/cron.ts";
import { formatTime, timeOf } from "../../model/values/time.ts";
import { type EventDraft, normal, warning } from "../../reconcile/event-recorder.ts";
import { type Action, because, create, isolated, recordEvent, sequence, updateStatus } from "../runner/actions.ts";
import { type Decision, type Observation, objectController, trigger } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";
import { finishedConditionOf } from "../shared/jobs.ts";
import { controllerKey } from "../shared/ownership.ts";
import { deleteJob, type ObservedJobs, observeJobs } from "./observed-jobs.ts";
import { jobFor, timingOf } from "./runs.ts";

const MISSED_QUIETLY_MAX = 100;
const schedules = new WeakMap<CronJob["spec"], Schedule>();

const jobChanges = trigger(jobs, ({ previous, next }) => {
  const keys = [controllerKey(cronJobs, previous), controllerKey(cronJobs, next)];
  const isProgress = previous && next && keys[0] === keys[1] && !finishedConditionOf(next);
  return isProgress ? undefined : keys.filter((key) => key !== undefined);
});

export const cronJobController = objectController({
  name: "cronjob",
  component: "cronjob-controller",
  resource: cronJobs,
  triggers: [jobChanges],
  decide,
});

function decide(cronJob: CronJob, observation: Observation): Decision {
  const children = observation.view.controlledBy(jobs, cronJob);
  const observed = observeJobs(cronJob, children, observation.view);
  const { actions = [], status = observed.status, wakeAtMs } = nextRun(cronJob, observed, observation);
  const steps = [
    ...observed.checks,
    // The status is written before a finished Job is deleted, so that the Job's outcome and time are not lost.
    updateStatus(cronJobs, cronJob, observed.status),
    ...observed.expired.map((job) =>
      because("the Job is beyond the history limit", isolated(job, [deleteJob(cronJob, job)])),
    ),
    ...observed.events.map(recordEvent),
    because(
      `the run of ${status.lastScheduleTime} is due`,
      sequence([...actions, updateStatus(cronJobs, cronJob, status)]),
    ),
  ];
  return { reason: `CronJob has ${counted(observed.running.length, "running Job")}`, steps, wakeAtMs };
}

interface NextRun {
  readonly actions?: readonly Action[];
  readonly status?: CronJobStatus;
  readonly wakeAtMs?: number;
}

function nextRun(cronJob: CronJob, { status, running }: ObservedJobs, { view, nowMs }: Observation): NextRun {
  const { metadata, spec } = cronJob;
  if (isDeleting(cronJob) || spec.suspend) return {};
  const schedule = scheduleOf(cronJob);
  if ("reason" in schedule) return { actions: [recordEvent(schedule)] };
  const sinceMs = timeOf(status.lastScheduleTime ?? metadata.creationTimestamp);
  const deadlineMs = Number(spec.startingDeadlineSeconds ?? Number.POSITIVE_INFINITY) * 1000;
  const { dueAtMs, missed, nextAtMs: wakeAtMs } = timingOf(schedule, sinceMs, deadlineMs, nowMs);
  if (dueAtMs === undefined) {
    // Upstream uses this message for a schedule whose date never comes, such as 30 February.
    const message = `invalid schedule: ${spec.schedule} : time difference between two schedules is less than 1 second`;
    return Number.isFinite(wakeAtMs)
      ? { wakeAtMs }
      : { actions: [recordEvent(warning(cronJob, "InvalidSchedule", message))] };
  }
  const job = jobFor(cronJob, dueAtMs);
  const existing = view.get(jobs, job.metadata);
  if (existing) {
    // Before 1.37, a run whose Job exists is not recorded again, even if the status has lost it.
    const isLost =
      controllerOf(existing)?.uid === metadata.uid && !status.active?.some(({ uid }) => uid === existing.metadata.uid);
    const isRecorded = isLost && view.release.minor >= 37;
    return isRecorded ? { status: { ...status, lastScheduleTime: formatTime(dueAtMs) }, wakeAtMs } : { wakeAtMs };
  }

  const actions: Action[] = [];
  if (missed > MISSED_QUIETLY_MAX) {
    const message = "too many missed start times. Set or decrease .spec.startingDeadlineSeconds or check clock skew";
    actions.push(recordEvent(warning(cronJob, "TooManyMissedTimes", message)));
  }
  if (spec.concurrencyPolicy === "Forbid" && running.length > 0) {
    const message = "Not starting job because prior execution is running and concurrency policy is Forbid";
    return { actions: [...actions, recordEvent(normal(cronJob, "JobAlreadyActive", message))], wakeAtMs };
  }
  const replaces = spec.concurrencyPolicy === "Replace";
  if (replaces)
    actions.push(
      ...running.map((each) =>
        because("the next run is due, and the concurrency policy is Replace", deleteJob(cronJob, each)),
      ),
    );
  actions.push(createJob(cronJob, job));
  const active = replaces ? [] : status.active;
  return { actions, status: { ...status, active, lastScheduleTime: formatTime(dueAtMs) }, wakeAtMs };
}

function createJob(cronJob: CronJob, job: ReturnType<typeof jobFor>): Action {
  return create(jobs, job, {
    onSuccess: () => normal(cronJob, "SuccessfulCreate", `Created job ${job.metadata.name}`),
    onFailure: ({ reason, message }) =>
      reason === "AlreadyExists" ? undefined : warning(cronJob, "FailedCreate", `Error creating job: ${message}`),
  });
}

/**
 * Parses the schedule, or gives a warning event. Validation refuses bad schedules, but another server may have accepted
 * a time zone that this machine lacks.
 */
function scheduleOf(cronJob: CronJob): Schedule | EventDraft {
  const { schedule, timeZone } = cronJob.spec;
  if (timeZone !== undefined && !isTimeZone(timeZone)) {
    return warning(cronJob, "UnknownTimeZone", `invalid timeZone: "${timeZone}": unknown time zone ${timeZone}`);
  }
  try {
    const parsed = schedules.get(cronJob.spec) ?? parseSchedule(schedule, timeZone);
    schedules.set(cronJob.spec, parsed);
    return parsed;
  } catch (error) {
    return warning(
      cronJob,
      "UnparseableSchedule",
      `unparseable schedule: ${JSON.stringify(schedule)} : ${messageOf(error)}`,
    );
  }
}
