// When a CronJob is due, and the Job that it then makes.

import type { CronJob, Job } from "../../model/generated/types.ts";
import { controllerReferenceTo } from "../../model/meta/object.ts";
import type { Schedule } from "../../model/values/cron.ts";
import { own } from "../../model/values/json.ts";
import { formatTime, timeOf } from "../../model/values/time.ts";
import { utcOffsetIn } from "../../model/values/time-zone.ts";

const SCHEDULED_ANNOTATION = "batch.kubernetes.io/cronjob-scheduled-timestamp";

export interface Timing {
  /** The latest time that has come and not been run. Earlier ones are lost. */
  readonly dueAtMs: number | undefined;
  /** Estimated, as upstream does, from the gap between the first two. */
  readonly missed: number;
  readonly nextAtMs: number;
}

/** Hourly, last run at 1:00, and now 4:10: 4:00 is due and 3 were missed. With a 5-minute deadline, nothing is due. */
export function timingOf(schedule: Schedule, sinceMs: number, deadlineMs: number, nowMs: number): Timing {
  const earliestMs = Math.max(sinceMs, nowMs - deadlineMs);
  const dueAtMs = schedule.latest(earliestMs, nowMs);
  const nextAtMs = schedule.next(dueAtMs ?? schedule.latest(sinceMs, nowMs) ?? sinceMs);
  if (dueAtMs === undefined) return { dueAtMs, missed: 0, nextAtMs };
  const firstMs = schedule.next(earliestMs);
  return { dueAtMs, missed: Math.floor((nowMs - firstMs) / (schedule.next(firstMs) - firstMs)) + 1, nextAtMs };
}

/** The same time always gives the same name, so that no retry runs it twice. */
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

/** Undefined for a Job that the schedule did not start, such as one from `kubectl create job --from`. */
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
