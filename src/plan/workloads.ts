// What the controllers' own objects say of a workload. Nothing here predicts.

import * as resources from "../model/generated/resources.ts";
import type * as types from "../model/generated/types.ts";
import type { ControllerRevision, LabelSelector, Pod, PodTemplateSpec, ReplicaSet } from "../model/generated/types.ts";
import { isPodActive, isPodFinished, podAvailableAtMs } from "../model/kinds/pods.ts";
import { isConditionTrue } from "../model/meta/conditions.ts";
import { controllerOf, isDeleting, type KubeObject, keyOf } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import { deepEqual, without } from "../model/values/json.ts";
import type { State } from "./sandbox/state.ts";

const { controllerRevisions, jobs, pods, replicaSets } = resources;

/** A copy of a cluster, or a live view of one. */
export type Observed = Pick<State, "all" | "controlledBy" | "nowMs">;

interface Workloads {
  Deployment: types.Deployment;
  StatefulSet: types.StatefulSet;
  DaemonSet: types.DaemonSet;
  ReplicaSet: types.ReplicaSet;
  ReplicationController: types.ReplicationController;
  Job: types.Job;
  CronJob: types.CronJob;
  Pod: types.Pod;
}

export type Workload = { [Kind in keyof Workloads]: Workloads[Kind] & { readonly kind: Kind } }[keyof Workloads];

export const workloadResources = [
  resources.deployments,
  resources.statefulSets,
  resources.daemonSets,
  replicaSets,
  resources.replicationControllers,
  jobs,
  resources.cronJobs,
  pods,
] as readonly Resource[] as readonly Resource<Workload>[];

export const workloadResourceOf = (kind: string) => workloadResources.find((each) => each.kind === kind);

/** Whether an object or a reference to one is of a built-in workload kind, and not a namesake. */
export function isWorkloadType({ apiVersion, kind }: { apiVersion: string; kind: string }): boolean {
  return workloadResourceOf(kind)?.apiVersion === apiVersion;
}

/** Leaves out those that another workload runs, such as a Deployment's ReplicaSets. */
export function workloadsIn(state: Observed): Workload[] {
  return workloadResources
    .flatMap((resource) => state.all(resource))
    .filter((workload) => {
      const owner = controllerOf(workload);
      // A pod that an operator runs is that operator's business.
      return !owner || (workload.kind !== "Pod" && !isWorkloadType(owner));
    });
}

export const idOf = ({ kind, metadata }: { kind: string; metadata: { name: string; namespace?: string } }) =>
  `${kind} ${keyOf(metadata)}`;

export function templateOf(workload: Workload): PodTemplateSpec | undefined {
  if (workload.kind === "Pod") return workload;
  return workload.kind === "CronJob" ? workload.spec.jobTemplate.spec.template : workload.spec.template;
}

export function runsToCompletion(workload: Workload): boolean {
  return templateOf(workload)?.spec.restartPolicy !== "Always";
}

/** Only for the kinds whose selector their author chooses. */
export function selectorOf(workload: Workload): LabelSelector | undefined {
  if (workload.kind === "Pod" || workload.kind === "Job" || workload.kind === "CronJob") return undefined;
  return workload.kind === "ReplicationController" ? { matchLabels: workload.spec.selector } : workload.spec.selector;
}

export function replicasOf({ spec }: Workload): number | undefined {
  return "replicas" in spec ? spec.replicas : undefined;
}

export function desiredOf(workload: Workload): number {
  return workload.kind === "DaemonSet" ? workload.status.desiredNumberScheduled : (replicasOf(workload) ?? 1);
}

export function minReadySecondsOf({ spec }: Workload): number {
  return ("minReadySeconds" in spec && spec.minReadySeconds) || 0;
}

export function podsOf(workload: Workload, state: Observed): readonly Pod[] {
  if (workload.kind === "Pod") return [workload];
  const between = [...state.controlledBy(replicaSets, workload), ...state.controlledBy(jobs, workload)];
  return [workload, ...between].flatMap((owner) => state.controlledBy(pods, owner));
}

export function isAvailable(pod: Pod, workload: Workload, nowMs: number): boolean {
  return isPodActive(pod) && podAvailableAtMs(pod, minReadySecondsOf(workload)) <= nowMs;
}

export type Revision = ReplicaSet | ControllerRevision;

export function revisionsOf(workload: Workload, state: Observed): readonly Revision[] {
  return workload.kind === "Deployment"
    ? state.controlledBy(replicaSets, workload)
    : state.controlledBy(controllerRevisions, workload);
}

export function numberOf(revision: Revision): number {
  return Number(
    "spec" in revision ? revision.metadata.annotations?.["deployment.kubernetes.io/revision"] : revision.revision,
  );
}

function hasTemplate({ spec: { template } }: ReplicaSet, wanted: PodTemplateSpec): boolean {
  const comparable = ({ metadata, spec }: PodTemplateSpec) => [
    spec,
    { ...metadata, labels: without(metadata.labels, "pod-template-hash") },
  ];
  return deepEqual(comparable(template), comparable(wanted));
}

/** The revision that holds the workload's template. A paused Deployment may have none. */
export function currentRevisionOf(workload: Workload, state: Observed): Revision | undefined {
  const newestFirst = revisionsOf(workload, state).toSorted((a, b) => numberOf(b) - numberOf(a));
  if (workload.kind !== "Deployment") return newestFirst[0];
  return newestFirst.find((set) => "spec" in set && hasTemplate(set, workload.spec.template));
}

/** Tells pods of the current template from older ones. Undefined for the kinds that keep no revisions. */
export function upToDateTest(workload: Workload, state: Observed): ((pod: Pod) => boolean) | undefined {
  const current = currentRevisionOf(workload, state)?.metadata;
  const hashOf = ({ labels }: KubeObject["metadata"]) => labels?.["controller-revision-hash"];
  switch (workload.kind) {
    case "Deployment":
      return (pod) => controllerOf(pod)?.uid === current?.uid;
    case "StatefulSet":
      // The status names a new revision only after its first pod has been replaced.
      return ({ metadata }) => hashOf(metadata) === (current?.name ?? workload.status.updateRevision);
    case "DaemonSet":
      return ({ metadata }) => current !== undefined && hashOf(metadata) === hashOf(current);
    default:
      return undefined;
  }
}

/** Whether it has all that its spec asks for, so that its controller has nothing left to do. */
export function isRolledOut(workload: Workload, state: Observed): boolean {
  if (workload.kind === "CronJob") return true;
  if (workload.kind === "Job")
    return workload.spec.suspend === true || isConditionTrue(workload.status.conditions, "Complete");
  if (workload.kind === "Pod" && runsToCompletion(workload)) return workload.status.phase === "Succeeded";
  const present = podsOf(workload, state).filter((pod) => !isPodFinished(pod));
  const isUpToDate = upToDateTest(workload, state) ?? (() => true);
  return (
    !isDeleting(workload) &&
    present.length === desiredOf(workload) &&
    present.every((pod) => isUpToDate(pod) && isAvailable(pod, workload, state.nowMs))
  );
}
