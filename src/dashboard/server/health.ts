import { replicaSets } from "../../model/generated/resources.ts";
import type { Pod } from "../../model/generated/types.ts";
import { isPodActive, isPodReady } from "../../model/kinds/pods.ts";
import { findCondition, isConditionTrue } from "../../model/meta/conditions.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { timeOf } from "../../model/values/time.ts";
import { counted } from "../../model/values/wording.ts";
import { isHeldBack } from "../../plan/analysis/rollout.ts";
import { findObstacle, type Obstacle } from "../../plan/stuck.ts";
import { desiredOf, isRolledOut, podsOf, runsToCompletion, upToDateTest, type Workload } from "../../plan/workloads.ts";
import type { Health } from "../protocol.ts";
import { eventsAbout } from "./events.ts";
import type { Observation } from "./observe.ts";
import { podStatusOf } from "./pod-status.ts";

export interface Standing {
  readonly health: Health;
  readonly status: string;
  readonly why?: string;
}

/** How long a pod may be slow to start or to stop before that is called an obstacle. */
const PATIENCE_MS = 30_000;
const PODS_EXPLAINED_MAX = 20;

/** `plan` asks once all has settled. A live workload is on its way most of the time, and that is no news. */
function isLasting({ type, pod }: Obstacle, nowMs: number): boolean {
  if (!pod || type === "config" || podStatusOf(pod).state === "failing") return true;
  const { deletionTimestamp, creationTimestamp } = pod.metadata;
  return nowMs - timeOf(deletionTimestamp ?? creationTimestamp) > PATIENCE_MS;
}

function obstacleOf(workload: Workload, pods: readonly Pod[], seen: Observation): Obstacle | undefined {
  const active = pods.filter(isPodActive);
  const unready = active.filter((pod) => !isPodReady(pod)).slice(0, PODS_EXPLAINED_MAX);
  // An event about a refused pod stays long after the pod was made.
  const subjects = active.length < desiredOf(workload) ? [workload, ...unready] : unready;
  const events = eventsAbout(subjects, seen);
  const obstacle = findObstacle({ workload, pods, events, replicaSets: seen.controlledBy(replicaSets, workload) });
  return obstacle && isLasting(obstacle, seen.nowMs) ? obstacle : undefined;
}

export function isPaused({ spec }: Workload): boolean {
  return ("paused" in spec && spec.paused === true) || ("suspend" in spec && spec.suspend === true);
}

export function standingOf(workload: Workload, seen: Observation): Standing {
  const { kind } = workload;
  if (isDeleting(workload)) return { health: "progressing", status: "Deleting" };
  if (kind === "Job" && isConditionTrue(workload.status.conditions, "Complete"))
    return { health: "complete", status: "Complete" };
  if (isPaused(workload)) return { health: "paused", status: kind === "Deployment" ? "Paused" : "Suspended" };
  if (kind !== "CronJob" && isRolledOut(workload, seen))
    return runsToCompletion(workload)
      ? { health: "complete", status: "Complete" }
      : { health: "healthy", status: "Healthy" };

  const pods = podsOf(workload, seen);
  const obstacle = obstacleOf(workload, pods, seen);
  if (obstacle?.type === "failed") return { health: "failed", status: "Failed", why: obstacle.sentence };
  if (obstacle) return { health: "stuck", status: "Stuck", why: obstacle.sentence };
  if (kind === "CronJob") return { health: "healthy", status: "Scheduled" };
  const progress = kind === "Deployment" ? findCondition(workload.status.conditions, "Progressing") : undefined;
  if (progress?.reason === "ProgressDeadlineExceeded")
    return { health: "stuck", status: "Stuck", why: progress.message };

  const isUpToDate = upToDateTest(workload, seen) ?? (() => true);
  const outdated = pods.filter((pod) => !isUpToDate(pod));
  const isAtRest = pods.length === desiredOf(workload) && pods.every((pod) => isPodActive(pod) && isPodReady(pod));
  if (isAtRest && outdated.length > 0 && isHeldBack(workload, outdated)) {
    const why = `Its update strategy leaves ${counted(outdated.length, "pod")} on an older revision.`;
    return { health: "paused", status: "Waiting", why };
  }
  return { health: "progressing", status: runsToCompletion(workload) ? "Running" : "Progressing" };
}
