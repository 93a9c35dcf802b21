// Why a change to a workload will not reach its pods as one may expect. Each caveat is one or two sentences.

import { deployments, horizontalPodAutoscalers, nodes } from "../model/generated/resources.ts";
import { controllerOf } from "../model/meta/object.ts";
import { unitsOf } from "../model/values/quantity.ts";
import { isOfResource, qualifiedKindOf } from "./group-kind.ts";
import type { ClusterReader } from "./reader.ts";
import { type Workload, workloadResourceOf } from "./workload.ts";

function ownerCaveatOf(workload: Workload, whatDeploymentDoes: string): string | undefined {
  const owner = controllerOf(workload);
  if (!owner) return undefined;
  const subject = `${qualifiedKindOf(owner)} ${owner.name} controls this ${workload.kind}`;
  return isOfResource(owner, deployments)
    ? `${subject}, and ${whatDeploymentDoes}. Change the Deployment instead.`
    : `${subject}, and its operator may undo the change.`;
}

function autoscalerCaveatOf(workload: Workload, reader: ClusterReader): string | undefined {
  const { name, namespace } = workload.metadata;
  const autoscaler = reader
    .all(horizontalPodAutoscalers)
    .find(
      ({ metadata, spec: { scaleTargetRef: target } }) =>
        metadata.namespace === namespace &&
        target.name === name &&
        workloadResourceOf(target) === workloadResourceOf(workload),
    );
  if (!autoscaler) return undefined;
  const { minReplicas = 1, maxReplicas } = autoscaler.spec;
  return `HorizontalPodAutoscaler ${autoscaler.metadata.name} goes on scaling it, between ${minReplicas} and ${maxReplicas} replicas, unless it is scaled to 0.`;
}

export function scaleCaveatOf(workload: Workload, reader: ClusterReader): string | undefined {
  return ownerCaveatOf(workload, "sets its size back at once") ?? autoscalerCaveatOf(workload, reader);
}

export function roomCaveatOf(replicas: number, reader: ClusterReader): string | undefined {
  const room = reader.all(nodes).reduce((sum, { status }) => sum + unitsOf(status.allocatable?.pods), 0);
  return replicas > room ? `The nodes can run ${room} pods in all, so the rest will wait or be refused.` : undefined;
}

function strategyCaveatOf(workload: Workload): string | undefined {
  switch (workload.kind) {
    case "Deployment":
      return workload.spec.paused ? "It is paused, so no pod is replaced until it is resumed." : undefined;
    case "ReplicaSet":
    case "ReplicationController":
      return `A ${workload.kind} replaces no pod, so only the pods that it makes from now on get the change.`;
    case "CronJob":
      return "Only the Jobs that it starts from now on get the change.";
    case "StatefulSet":
    case "DaemonSet": {
      const { type, rollingUpdate = {} } = workload.spec.updateStrategy;
      if (type === "OnDelete") return "Its strategy is OnDelete, so a pod gets the change only once you delete it.";
      const partition = "partition" in rollingUpdate && rollingUpdate.partition;
      return partition ? `Its partition is ${partition}, so the pods below that do not get the change.` : undefined;
    }
    default:
      return undefined;
  }
}

export function templateCaveatOf(workload: Workload): string | undefined {
  const ofOwner = ownerCaveatOf(workload, "keeps its pods on the Deployment's own template");
  const owner = controllerOf(workload);
  if (owner && isOfResource(owner, deployments)) return ofOwner;
  return [ofOwner, strategyCaveatOf(workload)].filter(Boolean).join(" ") || undefined;
}
