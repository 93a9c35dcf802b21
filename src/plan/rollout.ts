// Reads a workload's rollout off the writes that the controllers made.

import { jobs, pods, replicaSets } from "../model/generated/resources.ts";
import type { Pod } from "../model/generated/types.ts";
import { isPodActive, isPodFinished, podAvailableAtMs } from "../model/kinds/pods.ts";
import { controllerOf, isDeleting, type KubeObject } from "../model/meta/object.ts";
import { formatPath } from "../model/schema/decode-error.ts";
import { deepEqual } from "../model/values/json.ts";
import { needsManualUpdate, revisionsOf, upToDatePredicate } from "../workloads/revisions.ts";
import { isRolledOut } from "../workloads/status.ts";
import {
  desiredPodsOf,
  isAvailable,
  minReadySecondsOf,
  podsOf,
  templateOf,
  type Workload,
} from "../workloads/workload.ts";
import type { Difference } from "./diff/differences.ts";
import { objectIdOf } from "./object-id.ts";
import type { Moment, Rollout } from "./report/report.ts";
import type { TimedWrite } from "./sandbox/sandbox.ts";
import type { State } from "./sandbox/state.ts";

/** A workload through a change. It is absent from the state in which it does not exist. */
export interface Passage {
  readonly old: Workload | undefined;
  readonly current: Workload | undefined;
  readonly before: State;
  readonly after: State;
  /** Of its pods. */
  readonly writes: readonly TimedWrite[];
}

/** The writes to pods, by the id of each workload that runs them, directly or not. */
export function podWritesByWorkload(before: State, writes: readonly TimedWrite[]): Map<string, TimedWrite[]> {
  const between = [replicaSets, jobs].flatMap((resource): KubeObject[] => [
    ...before.all<KubeObject>(resource),
    ...writes.filter((write) => write.resource === resource.id).map(({ object }) => object),
  ]);
  const ownersAbove = new Map(between.map((object) => [object.metadata.uid, controllerOf(object)]));
  const grouped = new Map<string, TimedWrite[]>();
  for (const write of writes.filter(({ resource }) => resource === pods.id)) {
    const { name, namespace } = write.object.metadata;
    const owner = controllerOf(write.object) ?? { apiVersion: pods.apiVersion, kind: pods.kind, name, uid: "" };
    const top = ownersAbove.get(owner.uid) ?? owner;
    const id = objectIdOf(top, { name: top.name, namespace });
    if (!grouped.get(id)?.push(write)) grouped.set(id, [write]);
  }
  return grouped;
}

const podsBefore = ({ old, before }: Passage) => (old ? podsOf(old, before) : []);

/** A ReplicaSet never replaces a pod, so those that it had are out of date once its template changes. */
function upToDateIn(passage: Passage): (pod: Pod) => boolean {
  const { old, current, after } = passage;
  if (!current) return () => false;
  const keepsOldPods = current.kind === "ReplicaSet" || current.kind === "ReplicationController";
  const hasNewTemplate = old && keepsOldPods && !deepEqual(templateOf(old), templateOf(current));
  const outdated = new Set(hasNewTemplate ? podsBefore(passage).map(({ metadata }) => metadata.uid) : []);
  const isOfCurrentRevision = upToDatePredicate(current, after);
  return (pod) => isOfCurrentRevision(pod) && !outdated.has(pod.metadata.uid);
}

export function outdatedPods(passage: Passage): Pod[] {
  const isUpToDate = upToDateIn(passage);
  const remaining = passage.current ? podsOf(passage.current, passage.after) : [];
  return remaining.filter((pod) => isPodActive(pod) && !isUpToDate(pod));
}

/** The counts after every write, and whenever `minReadySeconds` runs out for a pod. */
function momentsOf(passage: Passage, workload: Workload): Moment[] {
  const { old = workload, before, after, writes } = passage;
  const isUpToDate = upToDateIn(passage);
  const standings = new Map<string, { group: "old" | "new" | "terminating"; availableAtMs: number }>();
  const note = (pod: Pod, isGone: boolean, owner: Workload) => {
    if (isGone || isPodFinished(pod)) return void standings.delete(pod.metadata.uid);
    const group = isDeleting(pod) ? "terminating" : isUpToDate(pod) ? "new" : "old";
    const availableAtMs = isDeleting(pod) ? Number.POSITIVE_INFINITY : podAvailableAtMs(pod, minReadySecondsOf(owner));
    standings.set(pod.metadata.uid, { group, availableAtMs });
  };

  const moments: Moment[] = [];
  let sampledAtMs = before.nowMs;
  const sample = (atMs: number) => {
    const moment = { seconds: (atMs - before.nowMs) / 1000, old: 0, new: 0, terminating: 0, available: 0 };
    for (const { group, availableAtMs } of standings.values()) {
      moment[group]++;
      if (availableAtMs <= atMs) moment.available++;
    }
    if (!deepEqual({ ...moments.at(-1), seconds: moment.seconds }, moment)) moments.push(moment);
    sampledAtMs = atMs;
  };
  const passTimeUntil = (endMs: number) => {
    if (endMs === sampledAtMs) return;
    const due = [...standings.values()]
      .map((each) => each.availableAtMs)
      .filter((ms) => ms > sampledAtMs && ms <= endMs);
    for (const atMs of new Set(due.sort((a, b) => a - b))) sample(atMs);
  };

  for (const pod of podsBefore(passage)) note(pod, false, old);
  sample(before.nowMs);
  for (const { object, deleted, atMs } of writes) {
    passTimeUntil(atMs);
    note(object as Pod, deleted, workload);
    sample(atMs);
  }
  passTimeUntil(after.nowMs);
  return moments;
}

function outcomeOf(passage: Passage, hasMoved: boolean): Rollout["outcome"] {
  const { old, current, before, after } = passage;
  if (!current) return hasMoved ? "complete" : "none";
  const outdated = outdatedPods(passage);
  if (outdated.length > 0) {
    const earlier = new Set(podsBefore(passage).map(({ metadata }) => metadata.uid));
    const newcomers = podsOf(current, after).filter((pod) => isPodActive(pod) && !earlier.has(pod.metadata.uid));
    const isHealthy = newcomers.every((pod) => isAvailable(pod, current, after.nowMs));
    return isHealthy && needsManualUpdate(current, outdated) ? "manual" : "stuck";
  }
  if (isRolledOut(current, after)) return hasMoved ? "complete" : "none";
  if (hasMoved) return "stuck";
  if (current.kind === "Deployment" && current.spec.paused) return "none";
  // Trouble that was there before, and that the change does not touch, is no rollout.
  const isAsBefore =
    old && desiredPodsOf(old) === desiredPodsOf(current) && deepEqual(templateOf(old), templateOf(current));
  return isAsBefore && !isRolledOut(old, before) ? "none" : "stuck";
}

const movesPods = /^spec\.(template|replicas|ordinals|paused|suspend|parallelism|updateStrategy\.(type|.*partition))/;

export function rolloutOf(passage: Passage, differences: readonly Difference[]): Rollout {
  const { old, current, before, after, writes } = passage;
  const workload = current ?? old;
  const timeline = workload ? momentsOf(passage, workload) : [];
  const uidsOf = (objects: readonly KubeObject[]) => new Set(objects.map(({ metadata }) => metadata.uid));
  const earlier = uidsOf(podsBefore(passage));
  const leftEarlier = uidsOf(podsBefore(passage).filter(isDeleting));
  const created = [...uidsOf(writes.map(({ object }) => object))].filter((uid) => !earlier.has(uid));
  const leaving = writes.filter(({ object, deleted }) => deleted || isDeleting(object)).map(({ object }) => object);
  const deleted = [...uidsOf(leaving)].filter((uid) => !leftEarlier.has(uid));
  const outcome = outcomeOf(passage, created.length + deleted.length > 0);
  const oldRevisions = uidsOf(old ? revisionsOf(old, before) : []);
  return {
    outcome,
    podsCreated: created.length,
    podsDeleted: deleted.length,
    minAvailable: timeline.reduce((least, { available }) => Math.min(least, available), timeline[0]?.available ?? 0),
    peakPods: timeline.reduce((most, moment) => Math.max(most, moment.old + moment.new + moment.terminating), 0),
    seconds: outcome === "none" ? 0 : Math.round(10 * (timeline.at(-1)?.seconds ?? 0)) / 10,
    causes:
      outcome === "none"
        ? []
        : differences.map(({ path }) => formatPath(path)).filter((field) => movesPods.test(field)),
    newRevisions: (current ? revisionsOf(current, after) : [])
      .filter(({ metadata }) => !oldRevisions.has(metadata.uid))
      .map(({ kind, metadata }) => `${kind} ${metadata.name}`),
    timeline,
  };
}
