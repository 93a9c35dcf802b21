// When a CronJob is due, and the Job that it then makes.

import type { CronJob, Job } from "../../model/generated/types.ts";
import { controllerReferenceTo } from "../../model/meta/object.ts";
import type { Schedule } from "../../model/values/cron.ts";
import { own } from "../../model/values/json.ts";
import { formatTime, timeOf } from "../../model/values/time.ts";
import { utcOffsetIn } from "../../model/values/time-zone.ts";

const SCHEDULED_ANNOTATION = "batch.kubernetes.io/cronjob-scheduled-timestamp";

export interface ScheduleTiming {
  /** The latest scheduled time that has passed without a run. Earlier times are skipped. */
  readonly dueAtMs: number | undefined;
  /** The number of missed runs, estimated as upstream does from the gap between the first two. */
  readonly missed: number;
  readonly nextAtMs: number;
}

/**
 * Finds the run that is due. For an hourly schedule last run at 1:00, at 4:10 the run of 4:00 is due and 3 were missed.
 * With a deadline of 5 minutes, no run is due.
 */
export function timingOf(schedule: Schedule, sinceMs: number, deadlineMs: number, nowMs: number): ScheduleTiming {
  const earliestMs = Math.max(sinceMs, nowMs - deadlineMs);
  const dueAtMs = schedule.latest(earliestMs, nowMs);
  const nextAtMs = schedule.next(dueAtMs ?? schedule.latest(sinceMs, nowMs) ?? sinceMs);
  if (dueAtMs === undefined) return { dueAtMs, missed: 0, nextAtMs };
  const firstMs = schedule.next(earliestMs);
  return { dueAtMs, missed: Math.floor((nowMs - firstMs) / (schedule.next(firstMs) - firstMs)) + 1, nextAtMs };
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
