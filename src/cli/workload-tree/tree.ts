import { jobs, pods, replicaSets } from "../../model/generated/resources.ts";
import { isPodActive, isPodReady } from "../../model/kinds/pods.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { compareText } from "../../model/values/json.ts";
import type { ClusterReader } from "../../workloads/reader.ts";
import { progressOf, statusOf, type WorkloadState, type WorkloadStatus } from "../../workloads/status.ts";
import { desiredPodsOf, isWorkload, type Workload, workloadResourceOf } from "../../workloads/workload.ts";

export interface TreeNode {
  readonly uid: string;
  /** The kind and the name, such as `Deployment web`. */
  readonly title: string;
  readonly state: WorkloadState;
  /** The text beside the title, such as `4/4 ready`. */
  readonly summary: string;
  readonly children: readonly TreeNode[];
}

function summaryOf(workload: Workload, { state, label }: WorkloadStatus, reader: ClusterReader): string {
  const progress = progressOf(workload, reader);
  if (workload.kind === "Pod")
    return isPodActive(workload) && isPodReady(workload) ? `Running on ${workload.spec.nodeName}` : progress;
  if (state !== "healthy" && state !== "complete") return `${label}, ${progress}`;
  if (workload.kind === "Job" || workload.kind === "CronJob") return progress;
  // Only a workload that is fully rolled out is shown as ready, so a script can wait for this line.
  const desired = desiredPodsOf(workload);
  return `${desired}/${desired} ready`;
}

const byAgeAndName = ({ metadata: a }: KubeObject, { metadata: b }: KubeObject) =>
  compareText(a.creationTimestamp, b.creationTimestamp) || compareText(a.name, b.name);

function treeNodeOf(workload: Workload, reader: ClusterReader, isRoot: boolean): TreeNode {
  const { kind, metadata } = workload;
  const status = statusOf(workload, reader);
  const summary = summaryOf(workload, status, reader);
  // The root's reason covers its descendants. While it is progressing, the reason changes with every pod.
  const showsReason = isRoot && status.reason !== undefined && status.state !== "progressing";
  const children = [replicaSets, jobs, pods]
    .flatMap((resource) => reader.controlledBy<KubeObject>(resource, workload))
    .filter(isWorkload)
    .sort(byAgeAndName);
  return {
    uid: metadata.uid,
    title: `${kind} ${metadata.name}`,
    state: status.state,
    summary: showsReason ? `${summary}. ${status.reason}` : summary,
    children: children.map((child) => treeNodeOf(child, reader, false)),
  };
}

/** The object as it is now, with all that it controls. Undefined if the object is gone or is not a workload. */
export function treeOf(object: KubeObject, reader: ClusterReader): TreeNode | undefined {
  const resource = workloadResourceOf(object);
  const workload = resource && reader.get(resource, object.metadata);
  return workload && treeNodeOf(workload, reader, true);
}
