// Whether a CronJob can go on making Jobs.

import { cronJobs, jobs, resourceQuotas } from "../../model/generated/resources.ts";
import type { CronJob, Job, ResourceQuota } from "../../model/generated/types.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { StatusError } from "../../model/meta/errors.ts";
import { compareQuantities } from "../../model/values/quantity.ts";
import type { FailedTrial } from "../analysis/simulation-result.ts";
import type { SandboxState } from "../sandbox/state.ts";
import { reasonOf } from "./outage.ts";

const JOB_COUNT = "count/jobs.batch";

const jobsKeptBy = ({ spec }: CronJob) =>
  spec.suspend || spec.jobTemplate.spec.ttlSecondsAfterFinished !== undefined
    ? 0
    : (spec.successfulJobsHistoryLimit ?? 0);

const staysForGood = ({ metadata, spec }: Job) =>
  !metadata.ownerReferences?.length && spec.ttlSecondsAfterFinished === undefined;

/** A quota with a scope counts no Jobs. */
const jobLimitOf = ({ spec: { hard, scopes, scopeSelector } }: ResourceQuota) =>
  scopes?.length || scopeSelector?.matchExpressions?.length ? undefined : hard?.[JOB_COUNT];

const refusedFor = (reason: string, remedy: string): FailedTrial => ({
  problem: `is never made, because its Job is refused: ${reason}`,
  remedy,
});

/** Finished Jobs count toward a quota, and the oldest goes only when a new one ends. So they can fill it for good. */
function filledQuotaOf(namespace: string | undefined, state: SandboxState): FailedTrial | undefined {
  const ofCronJobs = state.inNamespace(cronJobs, namespace).reduce((sum, each) => sum + jobsKeptBy(each), 0);
  const kept = ofCronJobs + state.inNamespace(jobs, namespace).filter(staysForGood).length;
  const quota = state.inNamespace(resourceQuotas, namespace).find((each) => {
    const limit = jobLimitOf(each);
    return limit !== undefined && compareQuantities(limit, String(kept)) <= 0;
  });
  if (!quota) return undefined;
  const { name } = quota.metadata;
  const raise = `Raise ${JOB_COUNT} to at least ${kept + 1}`;
  if (kept === 0) return refusedFor(`the quota ${name} allows none`, `${raise}.`);
  const refusal = refusedFor(
    `the finished Jobs that are kept, ${kept} in all, will fill the quota ${name}`,
    `${raise}, or keep fewer with successfulJobsHistoryLimit or ttlSecondsAfterFinished.`,
  );
  return { ...refusal, isOfJobCount: true };
}

/** Why the CronJob's next Job is refused, now or once its history is full. A suspended one makes none. */
export async function jobRefusalOf(
  client: Client,
  cronJob: CronJob,
  state: SandboxState,
): Promise<FailedTrial | undefined> {
  if (cronJob.spec.suspend) return undefined;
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
    // A quota may be full only of Jobs that go by themselves.
    if (!error.message.includes("exceeded quota"))
      return refusedFor(reasonOf(error), "Change the Job template to meet that, in this change or an earlier one.");
  }
  return filledQuotaOf(namespace, state);
}
