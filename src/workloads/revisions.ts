// The revisions of a workload's pod template, and which pods run the current one.

import { controllerRevisions, replicaSets } from "../model/generated/resources.ts";
import type { ControllerRevision, Pod, PodTemplateSpec, ReplicaSet, StatefulSet } from "../model/generated/types.ts";
import { controllerOf, type KubeObject } from "../model/meta/object.ts";
import { deepEqual, without } from "../model/values/json.ts";
import type { ClusterReader } from "./reader.ts";
import type { Workload } from "./workload.ts";

export type WorkloadRevision = ReplicaSet | ControllerRevision;

export function revisionNumberOf(revision: WorkloadRevision): number {
  return Number(
    "spec" in revision ? revision.metadata.annotations?.["deployment.kubernetes.io/revision"] : revision.revision,
  );
}

/** The numbers that a ReplicaSet had before a rollback reused it. A ControllerRevision does not record them. */
export function formerNumbersOf({ metadata }: WorkloadRevision): string[] {
  return metadata.annotations?.["deployment.kubernetes.io/revision-history"]?.split(",") ?? [];
}

/** The workload's revisions, newest first. */
export function revisionsOf(workload: Workload, reader: ClusterReader): readonly WorkloadRevision[] {
  const revisions: readonly WorkloadRevision[] =
    workload.kind === "Deployment"
      ? reader.controlledBy(replicaSets, workload)
      : reader.controlledBy(controllerRevisions, workload);
  return revisions.toSorted((a, b) => revisionNumberOf(b) - revisionNumberOf(a));
}

function withoutHash({ metadata, spec }: Partial<PodTemplateSpec>): Partial<PodTemplateSpec> {
  return { metadata: { ...metadata, labels: without(metadata?.labels, "pod-template-hash") }, spec };
}

/** The template that a revision holds, without the label that a Deployment adds. */
export function templateIn(revision: WorkloadRevision): Partial<PodTemplateSpec> {
  const { spec } = "spec" in revision ? revision : ((revision.data ?? {}) as { spec?: { template?: PodTemplateSpec } });
  return withoutHash(spec?.template ?? {});
}

/** The ReplicaSet or ControllerRevision that the controller reuses if the workload is given this template. */
export function revisionWithTemplate(revisions: readonly WorkloadRevision[], wanted: PodTemplateSpec) {
  return revisions.find((revision) => deepEqual(templateIn(revision), withoutHash(wanted)));
}

/** The revision that holds the workload's template. A paused Deployment may have none. */
export function currentRevisionOf(workload: Workload, reader: ClusterReader): WorkloadRevision | undefined {
  const revisions = revisionsOf(workload, reader);
  if (workload.kind !== "Deployment") return revisions[0];
  return revisionWithTemplate(revisions, workload.spec.template);
}

/** Tells whether a pod is of the current revision. For a kind that keeps no revisions, every pod is. */
export function upToDatePredicate(workload: Workload, reader: ClusterReader): (pod: Pod) => boolean {
  const current = currentRevisionOf(workload, reader)?.metadata;
  const hashOf = ({ labels }: KubeObject["metadata"]) => labels?.["controller-revision-hash"];
  switch (workload.kind) {
    case "Deployment":
      return (pod) => controllerOf(pod)?.uid === current?.uid;
    case "StatefulSet":
      // A StatefulSet's status names a new revision only after its first pod has been replaced.
      return ({ metadata }) => hashOf(metadata) === (current?.name ?? workload.status.updateRevision);
    case "DaemonSet": {
      // As upstream, the template's generation counts too, so a new DaemonSet keeps the orphans of its first generation.
      const generation = workload.metadata.annotations?.["deprecated.daemonset.template.generation"];
      return ({ metadata }) =>
        (current !== undefined && hashOf(metadata) === hashOf(current)) ||
        (generation !== undefined && metadata.labels?.["pod-template-generation"] === generation);
    }
    default:
      return () => true;
  }
}

/** Whether the pod keeps its revision, even when it is made again. */
export function isBelowPartition({ spec }: StatefulSet, { metadata }: Pod): boolean {
  const firstUpdatedOrdinal = (spec.ordinals?.start ?? 0) + (spec.updateStrategy.rollingUpdate?.partition ?? 0);
  return Number(/\d+$/.exec(metadata.name)?.[0]) < firstUpdatedOrdinal;
}

/** Whether the spec tells the controller not to replace these outdated pods, as `OnDelete` or a partition does. */
export function needsManualUpdate(workload: Workload, outdated: readonly Pod[]): boolean {
  if (workload.kind === "Deployment") return workload.spec.paused === true;
  if (workload.kind !== "StatefulSet" && workload.kind !== "DaemonSet") return true;
  if (workload.spec.updateStrategy.type === "OnDelete") return true;
  return workload.kind === "StatefulSet" && outdated.every((pod) => isBelowPartition(workload, pod));
}
