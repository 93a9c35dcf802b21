// Pods keep the tracking finalizer only while a running Job may still count them.

import { indexOn } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { jobs, pods } from "../../model/generated/resources.ts";
import type { Job, Pod } from "../../model/generated/types.ts";
import { controllerOf, keyOf, type ObjectName } from "../../model/meta/object.ts";
import { confirm, isolated } from "../runner/actions.ts";
import type { WriteDecision } from "../runner/controller.ts";
import { trigger } from "../runner/controller.ts";
import { finishedConditionOf } from "../shared/jobs.ts";
import { refersTo } from "../shared/ownership.ts";
import { isTracked, removeTrackingFinalizer } from "./job-pod.ts";

/** The key of the Job that controls a tracked pod. For a pod with no controller, the key has an empty name. */
function trackerKey(pod: Pod): string | undefined {
  if (!isTracked(pod)) return undefined;
  const owner = controllerOf(pod);
  if (owner && !refersTo(owner, jobs)) return undefined;
  return keyOf({ namespace: pod.metadata.namespace, name: owner?.name ?? "" });
}

const byTracker = indexOn(trackerKey);

export const ownerlessPods = trigger(pods, ({ next }) => {
  const key = next && !controllerOf(next) && trackerKey(next);
  return key ? [key] : undefined;
});

export const isManagedElsewhere = ({ spec }: Job) =>
  (spec.managedBy ?? "kubernetes.io/job-controller") !== "kubernetes.io/job-controller";

/**
 * Removes the finalizer from the pods of a Job that has gone, has finished, or was replaced by one of the same name.
 */
export function releaseOrphanedPods(name: ObjectName, view: View): WriteDecision {
  const isOrphanedFrom = (job: Job | undefined) => (pod: Pod) =>
    !job ||
    job.metadata.uid !== controllerOf(pod)?.uid ||
    (finishedConditionOf(job) !== undefined && !isManagedElsewhere(job));
  const orphaned = view.lookup(pods, byTracker, keyOf(name)).filter(isOrphanedFrom(view.get(jobs, name)));
  const reason = "no running Job is left to count the pod";
  if (orphaned.length === 0) return { reason, steps: [] };
  // A live read confirms the Job's state, since the view of Jobs may be behind the view of pods.
  const checks = name.name ? [confirm(jobs, name, (live) => orphaned.every(isOrphanedFrom(live)))] : [];
  return { reason, steps: [...checks, orphaned.map((pod) => isolated(pod, [removeTrackingFinalizer(pod)]))] };
}
