// Whether a CronJob can go on making Jobs.

import { cronJobs, jobs, resourceQuotas } from "../../model/generated/resources.ts";
import type { CronJob } from "../../model/generated/types.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { StatusError } from "../../model/meta/errors.ts";
import { compareQuantities } from "../../model/values/quantity.ts";
import type { SandboxState } from "../sandbox/state.ts";
import { reasonOf } from "./outage.ts";

const JOB_COUNT = "count/jobs.batch";

const jobsKeptBy = ({ spec }: CronJob) =>
  spec.suspend || spec.jobTemplate.spec.ttlSecondsAfterFinished !== undefined
    ? 0
    : (spec.successfulJobsHistoryLimit ?? 0);

/** Finished Jobs count toward a quota, and the oldest goes only when a new one ends. So they can fill it for good. */
function filledQuotaOf(namespace: string | undefined, state: SandboxState): string | undefined {
  const kept = state.inNamespace(cronJobs, namespace).reduce((sum, each) => sum + jobsKeptBy(each), 0);
  const quota = state
    .inNamespace(resourceQuotas, namespace)
    .find(({ spec: { hard } }) => hard?.[JOB_COUNT] && compareQuantities(hard[JOB_COUNT], String(kept)) <= 0);
  return quota && `the quota ${quota.metadata.name} has no room beside the ${kept} finished Jobs that CronJobs keep`;
}

/** Why the CronJob's next Job is refused, now or once its history is full. */
export async function jobRefusalOf(client: Client, cronJob: CronJob, state: SandboxState): Promise<string | undefined> {
  const { namespace } = cronJob.metadata;
  const { metadata, spec } = cronJob.spec.jobTemplate;
  const { labels, annotations } = metadata;
  try {
    await client.create(
      jobs,
      { metadata: { name: "next-job", namespace, labels, annotations }, spec },
      { dryRun: true },
    );
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    return reasonOf(error);
  }
  return filledQuotaOf(namespace, state);
}
