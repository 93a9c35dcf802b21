// Brings a CronJob's status and its history of finished Jobs up to date with the Jobs that exist.

import type { View } from "../../informers/view.ts";
import { jobs } from "../../model/generated/resources.ts";
import type { CronJob, CronJobStatus, Job, ObjectReference } from "../../model/generated/types.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { compareText } from "../../model/values/json.ts";
import { timeOf } from "../../model/values/time.ts";
import { type EventDraft, normal, warning } from "../../reconcile/event-recorder.ts";
import { type Action, confirm, remove } from "../runner/actions.ts";
import { finishedConditionOf } from "../shared/jobs.ts";
import { compareNames } from "../shared/lists.ts";
import { scheduledAtMs } from "./runs.ts";

export interface ObservedJobs {
  readonly status: CronJobStatus;
  /** The Jobs in `status.active`. */
  readonly running: readonly Job[];
  /** Finished Jobs beyond the history limits. */
  readonly expired: readonly Job[];
  /** Live reads that must confirm that missing Jobs have gone before the status is written. */
  readonly checks: readonly Action[];
  readonly events: readonly EventDraft[];
}

export function observeJobs(cronJob: CronJob, children: readonly Job[], view: View): ObservedJobs {
  const { namespace } = cronJob.metadata;
  const { lastScheduleTime } = cronJob.status;
  let { lastSuccessfulTime } = cronJob.status;
  const running = new Map<ObjectReference, Job>();
  const checks: Action[] = [];
  const events: EventDraft[] = [];
  const expired = beyondHistory(cronJob, children);

  for (const reference of cronJob.status.active ?? []) {
    const { name = "", uid } = reference;
    const job = view.get(jobs, { namespace, name });
    const finished = job && finishedConditionOf(job);
    if (!job || job.metadata.uid !== uid) {
      checks.push(confirm(jobs, { namespace, name }, (live) => live?.metadata.uid !== uid));
      events.push(normal(cronJob, "MissingJob", `Active job went missing: ${name}`));
    } else if (finished) {
      if (expired.includes(job)) continue;
      events.push(normal(cronJob, "SawCompletedJob", `Saw completed job: ${name}, condition: ${finished.type}`));
    } else running.set(reference, job);
  }

  const known = new Set(running.values());
  for (const job of children) {
    const { completionTime } = job.status;
    if (timeOf(completionTime) > timeOf(lastSuccessfulTime)) lastSuccessfulTime = completionTime;
    if (known.has(job) || finishedConditionOf(job) || isDeleting(job)) continue;
    // A new Job joins `status.active` here and not at its creation, because its uid is unknown until then.
    if (scheduledAtMs(cronJob, job) === timeOf(lastScheduleTime)) running.set(referenceTo(job), job);
    else
      events.push(
        warning(
          cronJob,
          "UnexpectedJob",
          `Saw a job that the controller did not create or forgot: ${job.metadata.name}`,
        ),
      );
  }
  const status = { active: [...running.keys()], lastScheduleTime, lastSuccessfulTime };
  return { status, running: [...running.values()], expired, checks, events };
}

function referenceTo({ kind, apiVersion, metadata: { namespace, name, uid, resourceVersion } }: Job): ObjectReference {
  return { kind, namespace, name, uid, apiVersion, resourceVersion };
}

export function deleteJob(cronJob: CronJob, job: Job): Action {
  return remove(
    jobs,
    job,
    { propagationPolicy: "Background" },
    {
      onSuccess: () => normal(cronJob, "SuccessfulDelete", `Deleted job ${job.metadata.name}`),
      onFailure: ({ message }) => warning(cronJob, "FailedDelete", `Deleted job: ${message}`),
    },
  );
}

function beyondHistory(cronJob: CronJob, children: readonly Job[]): Job[] {
  const beyond = (type: string, limit = children.length) =>
    children
      .filter((job) => finishedConditionOf(job)?.type === type)
      .sort((a, b) => compareText(b.status.startTime ?? "", a.status.startTime ?? "") || compareNames(b, a))
      .slice(limit)
      .reverse();
  const { successfulJobsHistoryLimit, failedJobsHistoryLimit } = cronJob.spec;
  const expired = [...beyond("Complete", successfulJobsHistoryLimit), ...beyond("Failed", failedJobsHistoryLimit)];
  return expired.filter((job) => !isDeleting(job));
}
