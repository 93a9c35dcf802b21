// Pods keep the tracking finalizer only while a running Job may still count them.

import { indexOn } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { jobs, pods } from "../../model/generated/resources.ts";
import type { Job, Pod } from "../../model/generated/types.ts";
import { controllerOf, keyOf, type ObjectName } from "../../model/meta/object.ts";
import { confirm, isolated } from "../runner/actions.ts";
import type { WriteDecision } from "../runner/controller.ts";
import { trigger } from "../runner/controller.ts";
import { endingOf } from "../shared/jobs.ts";
import { refersTo } from "../shared/ownership.ts";
import { isTracked, untrack } from "./job-pod.ts";

/** The key of the Job that a tracked pod names. One that names no controller is under the empty name. */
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

/** Frees the pods that name this Job, where it has gone, has finished, or is a later one of the same name. */
export function releaseAbandoned(name: ObjectName, view: View): WriteDecision {
  const isAbandonedBy = (job: Job | undefined) => (pod: Pod) =>
    !job || job.metadata.uid !== controllerOf(pod)?.uid || (endingOf(job) !== undefined && !isManagedElsewhere(job));
  const abandoned = view.lookup(pods, byTracker, keyOf(name)).filter(isAbandonedBy(view.get(jobs, name)));
  const reason = "no running Job is left to count the pod";
  if (abandoned.length === 0) return { reason, steps: [] };
  // The view of Jobs may trail the view of pods.
  const checks = name.name ? [confirm(jobs, name, (live) => abandoned.every(isAbandonedBy(live)))] : [];
  return { reason, steps: [...checks, abandoned.map((pod) => isolated(pod, [untrack(pod)]))] };
}
