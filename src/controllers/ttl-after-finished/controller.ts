import { jobs } from "../../model/generated/resources.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { timeOf } from "../../model/values/time.ts";
import { remove } from "../runner/actions.ts";
import { objectController } from "../runner/controller.ts";
import { finishedConditionOf } from "../shared/jobs.ts";

/**
 * The shortest life of a Job. No real Job is faster, and Helm waits for ever on a hook that goes before Helm watches
 * it.
 */
const LIFETIME_MS_MIN = 3_000;

export const ttlAfterFinishedController = objectController({
  name: "ttl-after-finished",
  component: "ttl-after-finished-controller",
  resource: jobs,
  wakesOn: ({ object }) => object.spec.ttlSecondsAfterFinished !== undefined,
  decide(job, { nowMs }) {
    const { ttlSecondsAfterFinished } = job.spec;
    const endedAt = finishedConditionOf(job)?.lastTransitionTime;
    if (ttlSecondsAfterFinished === undefined || !endedAt || isDeleting(job)) return {};
    const expiresAtMs = Math.max(
      timeOf(endedAt) + ttlSecondsAfterFinished * 1000,
      timeOf(job.metadata.creationTimestamp) + LIFETIME_MS_MIN,
    );
    if (nowMs < expiresAtMs) return { wakeAtMs: expiresAtMs };
    // The precondition keeps a stale view from deleting a Job whose TTL has just been extended.
    const preconditions = { resourceVersion: job.metadata.resourceVersion };
    return {
      reason: `the Job's ttlSecondsAfterFinished of ${ttlSecondsAfterFinished} has passed`,
      steps: [remove(jobs, job, { propagationPolicy: "Foreground", preconditions })],
    };
  },
});
