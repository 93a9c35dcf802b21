import { jobs, pods } from "../../model/generated/resources.ts";
import type { Job, JobCondition, JobStatus, Pod } from "../../model/generated/types.ts";
import { isPodReady } from "../../model/kinds/pods.ts";
import { conditionStatus, isConditionTrue, withCondition } from "../../model/meta/conditions.ts";
import { isDeleting, keyOf } from "../../model/meta/object.ts";
import type { Release } from "../../model/release/release.ts";
import { formatTime } from "../../model/values/time.ts";
import { type EventDraft, normal, warning } from "../../reconcile/event-recorder.ts";
import type { Action } from "../runner/actions.ts";
import { because, isolated, sequence, updateStatus } from "../runner/actions.ts";
import type { Controller } from "../runner/controller.ts";
import { type Decision, type Observation, objectController } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";
import { finishedConditionOf } from "../shared/jobs.ts";
import { countOf } from "../shared/lists.ts";
import { childTrigger, claim, type Ownership } from "../shared/ownership.ts";
import { changesCountedState, createPod, deletePod } from "../shared/pods.ts";
import { accountForPods } from "./accounting.ts";
import { FailureStreak } from "./back-off.ts";
import { isTracked, removeTrackingFinalizer, TRACKING_FINALIZER } from "./job-pod.ts";
import { type JobState, jobStateOf } from "./job-state.ts";
import { isManagedElsewhere, ownerlessPods, releaseOrphanedPods } from "./orphaned-pods.ts";
import { batchUntilMs, deadlineMs, type JobOutcome, outcomeOf } from "./outcome.ts";
import { noPodChanges, podChangesOf } from "./pod-changes.ts";

const ownership: Ownership<Job, Pod> = {
  owners: jobs,
  children: pods,
  selectorOf: ({ spec }) => spec.selector,
  finalizer: TRACKING_FINALIZER,
};

const concernsJob = (previous: Pod, next: Pod) =>
  changesCountedState(previous, next) ||
  isTracked(previous) !== isTracked(next) ||
  // Restarts in place count toward the back-off limit.
  (next.spec.restartPolicy === "OnFailure" && previous.status !== next.status);

/** The streaks of the running Jobs, by the Job's key. */
type Streaks = Map<string, { readonly uid: string; readonly streak: FailureStreak }>;

export function jobController(): Controller {
  const streaks: Streaks = new Map();
  return objectController({
    name: "job",
    component: "job-controller",
    resource: jobs,
    triggers: [childTrigger(ownership, concernsJob), ownerlessPods],
    decide: (job, observation) => decide(job, observation, streaks),
    decideMissing(name, { view }) {
      streaks.delete(keyOf(name));
      return releaseOrphanedPods(name, view);
    },
  });
}

function streakOf({ job, all, tracked }: JobState, streaks: Streaks): FailureStreak {
  const { uid } = job.metadata;
  const known = streaks.get(keyOf(job.metadata));
  const streak = known?.uid === uid ? known.streak : new FailureStreak(job, all);
  streaks.set(keyOf(job.metadata), { uid, streak });
  streak.note(job, tracked);
  return streak;
}

function decide(job: Job, observation: Observation, streaks: Streaks): Decision {
  const releases = releaseOrphanedPods(job.metadata, observation.view);
  if (isManagedElsewhere(job) || finishedConditionOf(job)) {
    streaks.delete(keyOf(job.metadata));
    return releases;
  }
  const decision = decideRunning(job, observation, streaks);
  if (releases.steps.length === 0) return decision;
  // These pods belonged to an earlier Job of the same name, and must not hold up this one.
  const release = because(releases.reason, sequence(releases.steps));
  return decision.steps
    ? { ...decision, steps: [release, ...decision.steps] }
    : { ...releases, wakeAtMs: decision.wakeAtMs };
}

function decideRunning(job: Job, { view, nowMs }: Observation, streaks: Streaks): Decision {
  const { owned, changes } = claim(ownership, job, view);
  if (changes) return changes;
  const state = jobStateOf(job, owned);
  const wakeAtMs = batchUntilMs(state, nowMs);
  if (wakeAtMs > nowMs) return { wakeAtMs };
  const outcome = outcomeOf(state, nowMs);
  return outcome ? finishJob(state, outcome, nowMs) : manageJob(state, streakOf(state, streaks), nowMs, view.release);
}

function releaseCounted(released: readonly Pod[]): Action[] {
  return released.map((pod) =>
    because("the Job's status has recorded the pod", isolated(pod, [removeTrackingFinalizer(pod)])),
  );
}

function manageJob(state: JobState, { retryAtMs }: FailureStreak, nowMs: number, release: Release): Decision {
  const { job } = state;
  const { start, stop, wakeAtMs } = isDeleting(job) ? noPodChanges : podChangesOf(state, retryAtMs, nowMs);
  const { counts, released } = accountForPods(state, undefined);
  const staysSuspended = job.spec.suspend && isConditionTrue(job.status.conditions, "Suspended");
  const timed = staysSuspended ? job.status : started(state, nowMs);
  const { status, event } = withSuspension(job, { ...timed, ...counts }, nowMs, release);
  const report = (created: number, stopped: readonly Pod[]) => [
    updateStatus(jobs, job, { ...status, ...podCounts(state, created, stopped) }, { onSuccess: () => event }),
    releaseCounted(released),
  ];
  const scaling = job.spec.suspend
    ? "the Job is suspended"
    : `Job has ${counted(state.active.length, "active pod")} and needs ${state.active.length + start.length - stop.length}`;
  return {
    reason: `Job has ${state.active.length + start.length - stop.length} active, ${state.succeeded} succeeded and ${state.failed} failed pods`,
    steps: [
      // A surplus pod loses its finalizer before it is deleted, so that it does not count as a failure.
      stop.map((pod) =>
        because(scaling, sequence([...(isTracked(pod) ? [removeTrackingFinalizer(pod)] : []), deletePod(job, pod)])),
      ),
      because(scaling, sequence([start.map((pod) => createPod(job, pod))])),
      ...report(start.length, stop),
    ],
    onFailure: (_, { type }) => (type === "updateStatus" ? [] : report(0, [])),
    wakeAtMs: Math.min(wakeAtMs, deadlineMs({ ...job, status })),
  };
}

function finishJob(state: JobState, outcome: JobOutcome, nowMs: number): Decision {
  const { job, active, terminating, tracked } = state;
  const { counts, released } = accountForPods(state, outcome);
  let status: JobStatus = { ...started(state, nowMs), ...counts, ...podCounts(state, 0, active) };
  if (!isConditionTrue(status.conditions, outcome.type))
    status = withJobCondition(status, { ...outcome, status: "True" }, nowMs);
  const reason = `the Job has ${outcome.type === "FailureTarget" ? "failed" : "succeeded"}: ${outcome.reason}`;
  if (active.length + terminating.length + tracked.length > 0) {
    // The outcome is written first, because the evidence for it may be deleted with the pods.
    return {
      reason,
      steps: [updateStatus(jobs, job, status), active.map((pod) => deletePod(job, pod)), releaseCounted(released)],
      onFailure(error, { type }) {
        if (type !== "delete") throw error;
        return [releaseCounted(released)];
      },
    };
  }
  const isSuccess = outcome.type === "SuccessCriteriaMet";
  status = withJobCondition(status, { ...outcome, type: isSuccess ? "Complete" : "Failed", status: "True" }, nowMs);
  if (isSuccess) status = { ...status, completionTime: formatTime(nowMs) };
  return { reason, steps: [updateStatus(jobs, job, status, { onSuccess: () => finishEvents(state, outcome) })] };
}

function finishEvents({ job, succeeded }: JobState, { type, reason, message }: JobOutcome): EventDraft[] {
  if (type === "FailureTarget") return [warning(job, reason, message)];
  const completed = normal(job, "Completed", "Job completed");
  if (succeeded <= (job.spec.completions ?? succeeded)) return [completed];
  return [
    warning(job, "TooManySucceededPods", "Too many succeeded pods running after completion count reached"),
    completed,
  ];
}

/**
 * The status with a start time. A suspended Job with pods gets one too: it did start but lost that write, and it cannot
 * finish without the time.
 */
function started({ job: { spec, status }, all }: JobState, nowMs: number): JobStatus {
  return status.startTime || (spec.suspend && all.length === 0) ? status : { ...status, startTime: formatTime(nowMs) };
}

/** The counts of pods as this pass will leave them. */
function podCounts({ active, terminating }: JobState, created: number, stopped: readonly Pod[]): JobStatus {
  return {
    active: active.length + created - stopped.length,
    terminating: terminating.length + stopped.length,
    ready: countOf(active, isPodReady) - countOf(stopped, isPodReady),
  };
}

function withJobCondition(status: JobStatus, condition: JobCondition, nowMs: number): JobStatus {
  const conditions = withCondition(status.conditions, { ...condition, lastProbeTime: formatTime(nowMs) }, nowMs);
  return { ...status, conditions };
}

/** Updates the `Suspended` condition. Resuming resets the start time, from which `activeDeadlineSeconds` counts. */
function withSuspension(
  job: Job,
  status: JobStatus,
  nowMs: number,
  release: Release,
): { status: JobStatus; event?: EventDraft } {
  const { suspend = false } = job.spec;
  if (isDeleting(job) || suspend === isConditionTrue(status.conditions, "Suspended")) return { status };
  const [change, message] = suspend ? ["Suspended", "Job suspended"] : ["Resumed", "Job resumed"];
  const condition = { type: "Suspended", status: conditionStatus(suspend), reason: `Job${change}`, message };
  // A Job without a start time may be given other placement and resources.
  const whileSuspended = release.isOn("MutableSchedulingDirectivesForSuspendedJobs") ? undefined : status.startTime;
  const startTime = suspend ? whileSuspended : formatTime(nowMs);
  return { status: { ...withJobCondition(status, condition, nowMs), startTime }, event: normal(job, change, message) };
}
