// What no decision may do, given the view that it was made from. The arithmetic is repeated here on purpose: a check
// that borrowed the controller's would share its mistakes.

import assert from "node:assert/strict";
import type { Action, Step } from "../../src/controllers/runner/actions.ts";
import type { Controller, Decision, Observation } from "../../src/controllers/runner/controller.ts";
import { deployments, jobs, pods, replicaSets, statefulSets } from "../../src/model/generated/resources.ts";
import type { Deployment, Job, JobStatus, Pod, ReplicaSet, StatefulSet } from "../../src/model/generated/types.ts";
import { isPodFinished, podAvailableAtMs } from "../../src/model/kinds/pods.ts";
import { type IntOrString, isDeleting, nameOfKey } from "../../src/model/meta/object.ts";
import type { Resource } from "../../src/model/meta/resource.ts";
import { deepEqual } from "../../src/model/values/json.ts";

export function checkDecision({ name }: Controller, key: string, observation: Observation, decision: Decision): void {
  const actions = actionsIn(decision.steps ?? []);
  const check = <T extends Deployment | StatefulSet | Job>(resource: Resource<T>, rules: Rules<T>) => {
    const object = observation.view.get(resource, nameOfKey(key));
    if (object) rules(object, actions, observation);
  };
  if (name === "deployment") check(deployments, checkDeployment);
  if (name === "statefulset") check(statefulSets, checkStatefulSet);
  if (name === "job") check(jobs, checkJob);
}

function actionsIn(steps: readonly Step[]): Action[] {
  return steps.flat().flatMap((action) => ("steps" in action ? actionsIn(action.steps) : action));
}

type Rules<T> = (object: T, actions: readonly Action[], observation: Observation) => void;

function written<T>(actions: readonly Action[], resource: Resource, ...types: Action["type"][]): T[] {
  return actions.flatMap((action) =>
    "object" in action && action.resource === resource && types.includes(action.type) ? [action.object as T] : [],
  );
}

const sum = (amounts: number[]) => amounts.reduce((a, b) => a + b, 0);
const share = (value: IntOrString = 0, total: number) =>
  typeof value === "number" ? value : (Number.parseInt(value, 10) * total) / 100;

const checkDeployment: Rules<Deployment> = (deployment, actions, { view }) => {
  const { replicas = 1, strategy, paused, template } = deployment.spec;
  const before = view.controlledBy(replicaSets, deployment);
  const writes = written<ReplicaSet>(actions, replicaSets, "create", "update");
  const after = [...new Map([...before, ...writes].map((set) => [set.metadata.name, set])).values()];
  const size = (sets: ReplicaSet[]) => sum(sets.map(({ spec }) => spec.replicas ?? 0));
  const serving = (sets: ReplicaSet[]) =>
    sum(sets.map(({ spec, status }) => Math.min(spec.replicas ?? 0, status?.availableReplicas ?? 0)));
  const surge = Math.ceil(share(strategy.rollingUpdate?.maxSurge, replicas));
  assert(
    size(after) <= Math.max(size(before), replicas + surge),
    `${size(after)} pods are more than ${replicas} + ${surge}`,
  );

  // The remaining rules do not apply to a change of scale, which is shared out by size alone, whatever is available.
  const sizedFor = ({ metadata }: ReplicaSet) =>
    Number(metadata.annotations?.["deployment.kubernetes.io/desired-replicas"]);
  if (paused || before.some((set) => set.spec.replicas && sizedFor(set) !== replicas)) return;
  if (strategy.type === "Recreate") {
    const isNew = ({ spec }: ReplicaSet) =>
      deepEqual(spec.template.metadata.annotations, template.metadata.annotations);
    const oldPods = before.filter((set) => !isNew(set)).flatMap((set) => view.controlledBy(pods, set));
    const grows = size(after.filter(isNew)) > size(before.filter(isNew));
    assert(!grows || oldPods.every(isPodFinished), "a new version starts while an old pod runs");
    return;
  }
  const floor =
    replicas - (Math.floor(share(strategy.rollingUpdate?.maxUnavailable, replicas)) || (surge === 0 ? 1 : 0));
  assert(
    serving(after) >= Math.min(serving(before), floor),
    `${serving(after)} available pods are fewer than ${floor}`,
  );
};

const checkStatefulSet: Rules<StatefulSet> = (set, actions, { view, nowMs }) => {
  const { replicas = 1, ordinals, minReadySeconds, podManagementPolicy, updateStrategy } = set.spec;
  const start = ordinals?.start ?? 0;
  const ordinalOf = ({ metadata }: Pod) => Number(metadata.name.split("-").at(-1));
  const members = new Map(view.controlledBy(pods, set).map((pod) => [ordinalOf(pod), pod]));
  const wanted = Array.from({ length: replicas }, (_, offset) => start + offset);
  const isUp = (ordinal: number) => {
    const pod = members.get(ordinal);
    return pod !== undefined && !isDeleting(pod) && podAvailableAtMs(pod, minReadySeconds) <= nowMs;
  };
  const isUpdated = (ordinal: number) =>
    deepEqual(members.get(ordinal)?.metadata.annotations, set.spec.template.metadata.annotations);
  const created = written<Pod>(actions, pods, "create").map(ordinalOf);
  const deleted = written<Pod>(actions, pods, "delete")
    .filter((pod) => !isPodFinished(pod))
    .map(ordinalOf);

  for (const ordinal of deleted.filter((each) => wanted.includes(each))) {
    assert(updateStrategy.type !== "OnDelete", `pod ${ordinal} is replaced under OnDelete`);
    assert(ordinal >= start + (updateStrategy.rollingUpdate?.partition ?? 0), `pod ${ordinal} is below the partition`);
    assert(
      wanted.every((each) => each <= ordinal || (isUp(each) && isUpdated(each))),
      `pod ${ordinal} is updated out of turn`,
    );
  }
  if (podManagementPolicy === "Parallel") return;
  assert(created.length + deleted.length <= 1, "two pods change at once");
  for (const ordinal of created)
    assert(
      wanted.every((each) => each >= ordinal || isUp(each)),
      `pod ${ordinal} starts out of turn`,
    );
  for (const ordinal of deleted) {
    assert(wanted.every(isUp), `pod ${ordinal} stops while another is down`);
    assert(
      [...members.keys()].every((each) => each <= ordinal || wanted.includes(each)),
      `pod ${ordinal} stops out of turn`,
    );
  }
};

const checkJob: Rules<Job> = (job, actions, { view }) => {
  const owned = view.controlledBy(pods, job);
  const created = written<Pod>(actions, pods, "create").length;
  const active = owned.filter((pod) => !isPodFinished(pod) && !isDeleting(pod)).length;
  assert(created === 0 || active + created <= (job.spec.parallelism ?? 1), "more pods run than the parallelism");
  for (const action of actions) {
    if (action.type !== "updateStatus") continue;
    const stillUncounted = uncountedIn(action.status as JobStatus);
    const counted = uncountedIn(job.status).filter((uid) => !stillUncounted.includes(uid));
    const early = owned.find(({ metadata }) => counted.includes(metadata.uid) && metadata.finalizers);
    assert(!early, `${early?.metadata.name} is counted while it could be listed as uncounted again`);
  }
};

function uncountedIn({ uncountedTerminatedPods: { succeeded = [], failed = [] } = {} }: JobStatus): string[] {
  return [...succeeded, ...failed];
}

/**
 * Checks the Job statuses that were stored: every counted pod was listed as uncounted first, and none is counted twice.
 */
export function jobCountChecker(): (job: Job) => void {
  const countsByJob = new Map<string, { uncountedUids: string[]; counted: Set<string> }>();
  return ({ metadata: { uid, name }, spec, status }) => {
    const { uncountedUids: earlier = [], counted = new Set<string>() } = countsByJob.get(uid) ?? {};
    const uncountedUids = uncountedIn(status);
    assert(
      new Set(uncountedUids).size === uncountedUids.length && !uncountedUids.some((pod) => counted.has(pod)),
      `${name} lists a pod as uncounted twice`,
    );
    for (const pod of earlier) if (!uncountedUids.includes(pod)) counted.add(pod);
    const total = (status.failed ?? 0) + (spec.completionMode === "Indexed" ? 0 : (status.succeeded ?? 0));
    assert.equal(total, counted.size, `${name} has counted ${total} of ${counted.size} pods`);
    countsByJob.set(uid, { uncountedUids, counted });
  };
}
