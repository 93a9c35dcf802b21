// When a CronJob is due, and the Job that it then makes.

import type { CronJob, Job } from "../../model/generated/types.ts";
import { controllerReferenceTo } from "../../model/meta/object.ts";
import type { Schedule } from "../../model/values/cron.ts";
import { own } from "../../model/values/json.ts";
import { formatTime, timeOf } from "../../model/values/time.ts";
import { utcOffsetIn } from "../../model/values/time-zone.ts";

const SCHEDULED_ANNOTATION = "batch.kubernetes.io/cronjob-scheduled-timestamp";

export interface ScheduleTiming {
  /** The scheduled time to run for now. Earlier times are skipped. */
  readonly dueAtMs: number | undefined;
  /** The number of missed runs, estimated as upstream does from the gap between the first two. */
  readonly missed: number;
  readonly nextAtMs: number;
}

/**
 * Finds the run that is due. For an hourly schedule last run at 1:00, at 4:10 the run of 4:00 is due and 3 were missed.
 * With a deadline of 5 minutes, no run is due.
 *
 * As upstream, it takes the gap between the first two missed runs for the schedule's period, and looks back less than
 * two periods. So `10,20 3 * * *`, resumed at 9:00, has no run due.
 */
export function timingOf(schedule: Schedule, sinceMs: number, deadlineMs: number, nowMs: number): ScheduleTiming {
  const firstMs = schedule.next(Math.max(sinceMs, nowMs - deadlineMs));
  if (firstMs > nowMs) {
    return { dueAtMs: undefined, missed: 0, nextAtMs: schedule.next(schedule.latest(sinceMs, nowMs) ?? sinceMs) };
  }
  const periodMs = schedule.next(firstMs) - firstMs;
  const missed = Math.floor((nowMs - firstMs) / periodMs) + 1;
  const dueAtMs = missed === 1 ? firstMs : schedule.latest(firstMs + (missed - 2) * periodMs, nowMs);
  return { dueAtMs, missed, nextAtMs: schedule.next(dueAtMs ?? nowMs) };
}

/** A Job's name follows from its scheduled time, so that a retry cannot start the same run twice. */
const jobName = ({ metadata }: CronJob, atMs: number) => `${metadata.name}-${Math.floor(atMs / 60_000)}`;

export function jobFor(cronJob: CronJob, atMs: number) {
  const { jobTemplate, timeZone } = cronJob.spec;
  const metadata = {
    name: jobName(cronJob, atMs),
    namespace: cronJob.metadata.namespace,
    labels: jobTemplate.metadata.labels,
    annotations: { ...jobTemplate.metadata.annotations, [SCHEDULED_ANNOTATION]: formatInZone(atMs, timeZone) },
    ownerReferences: [controllerReferenceTo(cronJob)],
  };
  return { metadata, spec: jobTemplate.spec };
}

/** The time for which a Job was scheduled, or undefined for one that `kubectl create job --from` started. */
export function scheduledAtMs(cronJob: CronJob, { metadata }: Job): number | undefined {
  const atMs = timeOf(own(metadata.annotations, SCHEDULED_ANNOTATION));
  return metadata.name === jobName(cronJob, atMs) ? atMs : undefined;
}

function formatInZone(atMs: number, timeZone: string | undefined): string {
  const offsetMs = timeZone ? utcOffsetIn(timeZone)(atMs) : 0;
  if (offsetMs === 0) return formatTime(atMs);
  const offset = formatTime(Math.abs(offsetMs)).slice(11, 16);
  return `${formatTime(atMs + offsetMs).slice(0, -1)}${offsetMs < 0 ? "-" : "+"}${offset}`;
}
