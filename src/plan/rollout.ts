// Reconstructs a workload's rollout from the writes that were made to its pods.

import { controllerRevisions, jobs, pods, replicaSets } from "../model/generated/resources.ts";
import type { Pod } from "../model/generated/types.ts";
import { isPodActive, isPodFinished, podAvailableAtMs } from "../model/kinds/pods.ts";
import { controllerOf, isDeleting, type KubeObject } from "../model/meta/object.ts";
import { deepEqual } from "../model/values/json.ts";
import { needsManualUpdate, revisionsOf, upToDatePredicate, type WorkloadRevision } from "../workloads/revisions.ts";
import { isRolledOut } from "../workloads/status.ts";
import {
  desiredPodsOf,
  isAvailable,
  minReadySecondsOf,
  podsOf,
  templateOf,
  type Workload,
} from "../workloads/workload.ts";
import { objectIdOf } from "./object-id.ts";
import type { PodCounts, Rollout } from "./report/report.ts";
import type { SandboxWrite } from "./sandbox/recording.ts";
import type { SandboxState } from "./sandbox/state.ts";

/** A workload before and after a change. `old` is undefined if it is created, and `current` if it is deleted. */
export interface WorkloadChange {
  readonly old: Workload | undefined;
  readonly current: Workload | undefined;
  readonly before: SandboxState;
  readonly after: SandboxState;
  /** The writes to the workload's pods, in order. */
  readonly writes: readonly SandboxWrite[];
}

/** Groups the writes to pods by the `objectIdOf` of the top-level workload that controls each pod. */
export function podWritesByWorkload(
  before: SandboxState,
  writes: readonly SandboxWrite[],
): Map<string, SandboxWrite[]> {
  const intermediateOwners = [replicaSets, jobs].flatMap((resource): KubeObject[] => [
    ...before.all<KubeObject>(resource),
    ...writes.filter((write) => write.resource === resource.id).map(({ object }) => object),
  ]);
  const topOwnersByUid = new Map(intermediateOwners.map((object) => [object.metadata.uid, controllerOf(object)]));
  const grouped = new Map<string, SandboxWrite[]>();
  for (const write of writes.filter(({ resource }) => resource === pods.id)) {
    const { name, namespace } = write.object.metadata;
    const owner = controllerOf(write.object) ?? { apiVersion: pods.apiVersion, kind: pods.kind, name, uid: "" };
    const topOwner = topOwnersByUid.get(owner.uid) ?? owner;
    const id = objectIdOf(topOwner, { name: topOwner.name, namespace });
    if (!grouped.get(id)?.push(write)) grouped.set(id, [write]);
  }
  return grouped;
}

const uidsOf = (objects: readonly KubeObject[]) => new Set(objects.map(({ metadata }) => metadata.uid));
const ownPodsBefore = ({ old, before }: WorkloadChange) => (old ? podsOf(old, before) : []);

/** The pods that the workload takes over, by themselves or with their ReplicaSet, as they were before the change. */
function adoptedPods(change: WorkloadChange): Pod[] {
  const { current, before, after, writes } = change;
  if (!current) return [];
  const own = uidsOf(ownPodsBefore(change));
  const held = [...podsOf(current, after), ...writes.map(({ object }) => object)];
  const adopted = held.flatMap(({ metadata }) => {
    const earlier = before.get(pods, metadata);
    return earlier?.metadata.uid === metadata.uid && !own.has(metadata.uid) ? earlier : [];
  });
  return [...new Set(adopted)];
}

const podsBefore = (change: WorkloadChange) => [...ownPodsBefore(change), ...adoptedPods(change)];

/**
 * Tells whether a pod is up to date after the change. A ReplicaSet keeps no revisions and replaces no pod, so its
 * earlier pods are outdated once its template changes.
 */
function upToDatePredicateAfter(change: WorkloadChange): (pod: Pod) => boolean {
  const { old, current, after } = change;
  if (!current) return () => false;
  const keepsOldPods = current.kind === "ReplicaSet" || current.kind === "ReplicationController";
  const hasNewTemplate = old && keepsOldPods && !deepEqual(templateOf(old), templateOf(current));
  const outdated = new Set(hasNewTemplate ? podsBefore(change).map(({ metadata }) => metadata.uid) : []);
  const isOfCurrentRevision = upToDatePredicate(current, after);
  return (pod) => isOfCurrentRevision(pod) && !outdated.has(pod.metadata.uid);
}

export function outdatedPods(change: WorkloadChange): Pod[] {
  const isUpToDate = upToDatePredicateAfter(change);
  const remaining = change.current ? podsOf(change.current, change.after) : [];
  return remaining.filter((pod) => isPodActive(pod) && !isUpToDate(pod));
}

/** Counts the workload's pods after every write, and whenever `minReadySeconds` runs out for one of them. */
function timelineOf(change: WorkloadChange, workload: Workload): PodCounts[] {
  const { old = workload, before, after, writes } = change;
  const isUpToDate = upToDatePredicateAfter(change);
  const podStates = new Map<string, { group: "old" | "new" | "terminating"; availableAtMs: number }>();
  const recordPod = (pod: Pod, isGone: boolean, owner: Workload) => {
    if (isGone || isPodFinished(pod)) return void podStates.delete(pod.metadata.uid);
    const group = isDeleting(pod) ? "terminating" : isUpToDate(pod) ? "new" : "old";
    const availableAtMs = isDeleting(pod) ? Number.POSITIVE_INFINITY : podAvailableAtMs(pod, minReadySecondsOf(owner));
    podStates.set(pod.metadata.uid, { group, availableAtMs });
  };

  const timeline: PodCounts[] = [];
  let sampledAtMs = before.nowMs;
  const sample = (atMs: number) => {
    const counts = { seconds: (atMs - before.nowMs) / 1000, old: 0, new: 0, terminating: 0, available: 0 };
    for (const { group, availableAtMs } of podStates.values()) {
      counts[group]++;
      if (availableAtMs <= atMs) counts.available++;
    }
    if (!deepEqual({ ...timeline.at(-1), seconds: counts.seconds }, counts)) timeline.push(counts);
    sampledAtMs = atMs;
  };
  const passTimeUntil = (endMs: number) => {
    if (endMs === sampledAtMs) return;
    const due = [...podStates.values()]
      .map((each) => each.availableAtMs)
      .filter((ms) => ms > sampledAtMs && ms <= endMs);
    for (const atMs of new Set(due.sort((a, b) => a - b))) sample(atMs);
  };

  for (const pod of podsBefore(change)) recordPod(pod, false, old);
  sample(before.nowMs);
  for (const { object, deleted, atMs } of writes) {
    passTimeUntil(atMs);
    recordPod(object as Pod, deleted, workload);
    sample(atMs);
  }
  passTimeUntil(after.nowMs);
  return timeline;
}

function outcomeOf(change: WorkloadChange, hasPodChanges: boolean): Rollout["outcome"] {
  const { old, current, before, after } = change;
  if (!current) return hasPodChanges ? "complete" : "none";
  const outdated = outdatedPods(change);
  if (outdated.length > 0) {
    const earlier = new Set(podsBefore(change).map(({ metadata }) => metadata.uid));
    const newPods = podsOf(current, after).filter((pod) => isPodActive(pod) && !earlier.has(pod.metadata.uid));
    const isHealthy = newPods.every((pod) => isAvailable(pod, current, after.nowMs));
    return isHealthy && needsManualUpdate(current, outdated) ? "manual" : "stuck";
  }
  if (isRolledOut(current, after)) return hasPodChanges ? "complete" : "none";
  if (hasPodChanges) return "stuck";
  if (current.kind === "Deployment" && current.spec.paused) return "none";
  // A workload that was unhealthy before, and whose template and size stay the same, has no rollout.
  const isAsBefore =
    old && desiredPodsOf(old) === desiredPodsOf(current) && deepEqual(templateOf(old), templateOf(current));
  return isAsBefore && !isRolledOut(old, before) ? "none" : "stuck";
}

export function rolloutOf(change: WorkloadChange, causes: readonly string[]): Rollout {
  const { old, current, before, after, writes } = change;
  const workload = current ?? old;
  const timeline = workload ? timelineOf(change, workload) : [];
  const earlierPods = podsBefore(change);
  const earlier = uidsOf(earlierPods);
  const alreadyTerminating = uidsOf(earlierPods.filter(isDeleting));
  const created = [...uidsOf(writes.map(({ object }) => object))].filter((uid) => !earlier.has(uid));
  const terminating = writes.filter(({ object, deleted }) => deleted || isDeleting(object)).map(({ object }) => object);
  const deleted = [...uidsOf(terminating)].filter((uid) => !alreadyTerminating.has(uid));
  const outcome = outcomeOf(change, created.length + deleted.length > 0);
  const isNew = (revision: WorkloadRevision) =>
    before.get<KubeObject>("spec" in revision ? replicaSets : controllerRevisions, revision.metadata)?.metadata.uid !==
    revision.metadata.uid;
  return {
    outcome,
    podsCreated: created.length,
    podsDeleted: deleted.length,
    podsAdopted: adoptedPods(change).length,
    minAvailable: timeline.reduce((least, { available }) => Math.min(least, available), timeline[0]?.available ?? 0),
    peakPods: timeline.reduce((most, counts) => Math.max(most, counts.old + counts.new + counts.terminating), 0),
    seconds: outcome === "none" ? 0 : Math.round(10 * (timeline.at(-1)?.seconds ?? 0)) / 10,
    causes: outcome === "none" ? [] : causes,
    newRevisions: (current ? revisionsOf(current, after) : [])
      .filter(isNew)
      .map(({ kind, metadata }) => `${kind} ${metadata.name}`),
    timeline,
  };
}
