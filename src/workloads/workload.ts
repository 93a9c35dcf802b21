// The built-in workload kinds, and one way to read the fields that they spell differently.

import * as resources from "../model/generated/resources.ts";
import type * as types from "../model/generated/types.ts";
import type { LabelSelector, Pod, PodTemplateSpec } from "../model/generated/types.ts";
import { isPodActive, podAvailableAtMs } from "../model/kinds/pods.ts";
import { controllerOf, type KubeObject } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import { isOfResource, type TypeMeta } from "./group-kind.ts";
import type { ClusterReader } from "./reader.ts";

const { jobs, pods, replicaSets } = resources;

interface WorkloadsByKind {
  Deployment: types.Deployment;
  StatefulSet: types.StatefulSet;
  DaemonSet: types.DaemonSet;
  ReplicaSet: types.ReplicaSet;
  ReplicationController: types.ReplicationController;
  Job: types.Job;
  CronJob: types.CronJob;
  Pod: types.Pod;
}

/**
 * A pod, or a built-in object that runs pods. An object gets this type only from `workloadResources` or `isWorkload`,
 * which settle its API group, so `kind` alone is enough to tell one Workload from another.
 */
export type Workload = {
  [Kind in keyof WorkloadsByKind]: WorkloadsByKind[Kind] & { readonly kind: Kind };
}[keyof WorkloadsByKind];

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

/** The built-in workload resource of an object or a reference. Undefined for every other kind, custom ones included. */
export function workloadResourceOf(type: TypeMeta): Resource<Workload> | undefined {
  return workloadResources.find((resource) => isOfResource(type, resource));
}

/** An object in a removed API version is no Workload, because its fields differ. */
export function isWorkload(object: KubeObject): object is Workload {
  return workloadResourceOf(object)?.apiVersion === object.apiVersion;
}

/** Every workload except those that another one controls, such as a Deployment's ReplicaSets. */
export function topLevelWorkloads(reader: ClusterReader): Workload[] {
  return workloadResources
    .flatMap((resource) => reader.all(resource))
    .filter((workload) => {
      const owner = controllerOf(workload);
      // An operator's Deployment is listed, but an operator's bare pods are not.
      return !owner || (workload.kind !== "Pod" && !workloadResourceOf(owner));
    });
}

export function templateOf(workload: Workload): PodTemplateSpec | undefined {
  if (workload.kind === "Pod") return workload;
  return workload.kind === "CronJob" ? workload.spec.jobTemplate.spec.template : workload.spec.template;
}

export function runsToCompletion(workload: Workload): boolean {
  return templateOf(workload)?.spec.restartPolicy !== "Always";
}

/** The selector that the workload's author wrote. Pods and CronJobs have none, and a Job's is generated. */
export function selectorOf(workload: Workload): LabelSelector | undefined {
  if (workload.kind === "Pod" || workload.kind === "Job" || workload.kind === "CronJob") return undefined;
  return workload.kind === "ReplicationController" ? { matchLabels: workload.spec.selector } : workload.spec.selector;
}

export function replicasOf({ spec }: Workload): number | undefined {
  return "replicas" in spec ? spec.replicas : undefined;
}

export function desiredPodsOf(workload: Workload): number {
  return workload.kind === "DaemonSet" ? workload.status.desiredNumberScheduled : (replicasOf(workload) ?? 1);
}

export function minReadySecondsOf({ spec }: Workload): number {
  return ("minReadySeconds" in spec && spec.minReadySeconds) || 0;
}

/** Whether a Deployment is paused, or a Job or a CronJob is suspended. */
export function isPaused({ spec }: Workload): boolean {
  return ("paused" in spec && spec.paused === true) || ("suspend" in spec && spec.suspend === true);
}

/** The pods that the workload controls, directly or through its ReplicaSets or Jobs. */
export function podsOf(workload: Workload, reader: ClusterReader): readonly Pod[] {
  if (workload.kind === "Pod") return [workload];
  const children = [...reader.controlledBy(replicaSets, workload), ...reader.controlledBy(jobs, workload)];
  return [workload, ...children].flatMap((owner) => reader.controlledBy(pods, owner));
}

export function isAvailable(pod: Pod, workload: Workload, nowMs: number): boolean {
  return isPodActive(pod) && podAvailableAtMs(pod, minReadySecondsOf(workload)) <= nowMs;
}
