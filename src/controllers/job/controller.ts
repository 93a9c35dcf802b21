import { jobs, pods } from "../../model/generated/resources.ts";
import type { Job, JobCondition, JobStatus, Pod } from "../../model/generated/types.ts";
import { isPodReady } from "../../model/kinds/pods.ts";
import { conditionStatus, isConditionTrue, withCondition } from "../../model/meta/conditions.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { formatTime } from "../../model/values/time.ts";
import { type EventDraft, normal, warning } from "../../reconcile/event-recorder.ts";
import type { Action } from "../runner/actions.ts";
import { because, isolated, sequence, updateStatus } from "../runner/actions.ts";
import { type Decision, type Observation, objectController } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";
import { endingOf } from "../shared/jobs.ts";
import { countOf } from "../shared/lists.ts";
import { childTrigger, claim, type Ownership } from "../shared/ownership.ts";
import { changesStanding, createPod, deletePod } from "../shared/pods.ts";
import { isManagedElsewhere, ownerlessPods, releaseAbandoned } from "./abandoned.ts";
import { type Census, takeCensus } from "./census.ts";
import { isTracked, TRACKING_FINALIZER, untrack } from "./job-pod.ts";
import { deadlineMs, gatherUntilMs, type JobOutcome, verdictOn } from "./outcome.ts";
import { noStaffing, staffingOf } from "./staffing.ts";
import { tally } from "./tally.ts";

const ownership: Ownership<Job, Pod> = {
  owners: jobs,
  children: pods,
  selectorOf: ({ spec }) => spec.selector,
  finalizer: TRACKING_FINALIZER,
};

const concernsJob = (previous: Pod, next: Pod) =>
  changesStanding(previous, next) ||
  isTracked(previous) !== isTracked(next) ||
  // Restarts in place count toward the back-off limit.
  (next.spec.restartPolicy === "OnFailure" && previous.status !== next.status);

export const jobController = objectController({
  name: "job",
  component: "job-controller",
  resource: jobs,
  triggers: [childTrigger(ownership, concernsJob), ownerlessPods],
  decide,
  decideMissing: (name, { view }) => releaseAbandoned(name, view),
});

function decide(job: Job, observation: Observation): Decision {
  const releases = releaseAbandoned(job.metadata, observation.view);
  if (isManagedElsewhere(job) || endingOf(job)) return releases;
  const decision = decideRunning(job, observation);
  if (releases.steps.length === 0) return decision;
  // These pods belonged to an earlier Job of the same name, and must not hold up this one.
  const release = because(releases.reason, sequence(releases.steps));
  return decision.steps
    ? { ...decision, steps: [release, ...decision.steps] }
    : { ...releases, wakeAtMs: decision.wakeAtMs };
}

function decideRunning(job: Job, { view, nowMs }: Observation): Decision {
  const { owned, changes } = claim(ownership, job, view);
  if (changes) return changes;
  const census = takeCensus(job, owned);
  const wakeAtMs = gatherUntilMs(census, nowMs);
  if (wakeAtMs > nowMs) return { wakeAtMs };
  const verdict = verdictOn(census, nowMs);
  return verdict ? windDown(census, verdict, nowMs) : carryOn(census, nowMs);
}

function releaseCounted(released: readonly Pod[]): Action[] {
  return released.map((pod) => because("the Job's status has recorded the pod", isolated(pod, [untrack(pod)])));
}

function carryOn(census: Census, nowMs: number): Decision {
  const { job } = census;
  const { start, stop, wakeAtMs } = isDeleting(job) ? noStaffing : staffingOf(census, nowMs);
  const { counts, released } = tally(census, undefined);
  const { status, note } = withSuspension(job, { ...started(census, nowMs), ...counts }, nowMs);
  const report = (created: number, stopped: readonly Pod[]) => [
    updateStatus(jobs, job, { ...status, ...podCounts(census, created, stopped) }, { onSuccess: () => note }),
    releaseCounted(released),
  ];
  const scaling = job.spec.suspend
    ? "the Job is suspended"
    : `Job has ${counted(census.active.length, "active pod")} and needs ${census.active.length + start.length - stop.length}`;
  return {
    reason: `Job has ${census.active.length + start.length - stop.length} active, ${census.succeeded} succeeded and ${census.failed} failed pods`,
    steps: [
      // These lose their finalizer first, so that their end is not taken for a failure.
      stop.map((pod) => because(scaling, sequence([...(isTracked(pod) ? [untrack(pod)] : []), deletePod(job, pod)]))),
      because(scaling, sequence([start.map((pod) => createPod(job, pod))])),
      ...report(start.length, stop),
    ],
    onFailure: (_, { type }) => (type === "updateStatus" ? [] : report(0, [])),
    wakeAtMs: Math.min(wakeAtMs, deadlineMs({ ...job, status })),
  };
}

function windDown(census: Census, verdict: JobOutcome, nowMs: number): Decision {
  const { job, active, terminating, tracked } = census;
  const { counts, released } = tally(census, verdict);
  let status: JobStatus = { ...started(census, nowMs), ...counts, ...podCounts(census, 0, active) };
  if (!isConditionTrue(status.conditions, verdict.type))
    status = stamped(status, { ...verdict, status: "True" }, nowMs);
  const reason = `the Job has ${verdict.type === "FailureTarget" ? "failed" : "succeeded"}: ${verdict.reason}`;
  if (active.length + terminating.length + tracked.length > 0) {
    // The verdict is stored first: the evidence for it may go with the pods.
    return {
      reason,
      steps: [updateStatus(jobs, job, status), active.map((pod) => deletePod(job, pod)), releaseCounted(released)],
      onFailure(error, { type }) {
        if (type !== "delete") throw error;
        return [releaseCounted(released)];
      },
    };
  }
  const isSuccess = verdict.type === "SuccessCriteriaMet";
  status = stamped(status, { ...verdict, type: isSuccess ? "Complete" : "Failed", status: "True" }, nowMs);
  if (isSuccess) status = { ...status, completionTime: formatTime(nowMs) };
  return { reason, steps: [updateStatus(jobs, job, status, { onSuccess: () => closingNotes(census, verdict) })] };
}

function closingNotes({ job, succeeded }: Census, { type, reason, message }: JobOutcome): EventDraft[] {
  if (type === "FailureTarget") return [warning(job, reason, message)];
  const completed = normal(job, "Completed", "Job completed");
  if (succeeded <= (job.spec.completions ?? succeeded)) return [completed];
  return [
    warning(job, "TooManySucceededPods", "Too many succeeded pods running after completion count reached"),
    completed,
  ];
}

/** A suspended Job that has pods did start, though the write that said so was lost. It cannot finish without a time. */
function started({ job: { spec, status }, all }: Census, nowMs: number): JobStatus {
  return status.startTime || (spec.suspend && all.length === 0) ? status : { ...status, startTime: formatTime(nowMs) };
}

/** As this pass will leave them. */
function podCounts({ active, terminating }: Census, created: number, stopped: readonly Pod[]): JobStatus {
  return {
    active: active.length + created - stopped.length,
    terminating: terminating.length + stopped.length,
    ready: countOf(active, isPodReady) - countOf(stopped, isPodReady),
  };
}

function stamped(status: JobStatus, condition: JobCondition, nowMs: number): JobStatus {
  const conditions = withCondition(status.conditions, { ...condition, lastProbeTime: formatTime(nowMs) }, nowMs);
  return { ...status, conditions };
}

/** Resuming restarts the clock of `activeDeadlineSeconds`. */
function withSuspension(job: Job, status: JobStatus, nowMs: number): { status: JobStatus; note?: EventDraft } {
  const { suspend = false } = job.spec;
  if (isDeleting(job) || suspend === isConditionTrue(status.conditions, "Suspended")) return { status };
  const [change, message] = suspend ? ["Suspended", "Job suspended"] : ["Resumed", "Job resumed"];
  const condition = { type: "Suspended", status: conditionStatus(suspend), reason: `Job${change}`, message };
  const startTime = suspend ? status.startTime : formatTime(nowMs);
  return { status: { ...stamped(status, condition, nowMs), startTime }, note: normal(job, change, message) };
}
