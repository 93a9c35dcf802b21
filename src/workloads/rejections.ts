// Finds out that nodes reject a workload's pods, which its controller then replaces without end.

import { events } from "../model/generated/resources.ts";
import type { Pod } from "../model/generated/types.ts";
import { compareText } from "../model/values/json.ts";
import type { ClusterReader } from "./reader.ts";
import type { Workload } from "./workload.ts";

export interface Rejection {
  readonly pod: Pod;
  readonly why: string;
}

const rejectionReason = /^(OutOf.+|NodeAffinity|NodePorts|TaintToleration|PodOSNotSupported|SysctlForbidden)$/;

/** A rejected pod stays until it is collected, so it counts only if no later pod has been admitted. */
function rejectionAmong(pods: readonly Pod[]): Rejection | undefined {
  const pod = pods
    .filter(({ status }) => status.startTime)
    .sort((a, b) => compareText(a.metadata.creationTimestamp, b.metadata.creationTimestamp))
    .at(-1);
  const why = /^Pod was rejected: (.*)/.exec(pod?.status.message ?? "")?.[1];
  return pod && why ? { pod, why } : undefined;
}

/** A StatefulSet replaces a rejected pod at once, under the same name. Only the node's event is left of it. */
function rejectionOfNamesake(pod: Pod, reader: ClusterReader): Rejection | undefined {
  const { name, namespace } = pod.metadata;
  const event = reader
    .all(events)
    .filter(({ involvedObject: about }) => about.name === name && about.namespace === namespace)
    .findLast(({ reason = "" }) => rejectionReason.test(reason));
  return event?.message ? { pod, why: event.message } : undefined;
}

export function findRejection(workload: Workload, pods: readonly Pod[], reader: ClusterReader): Rejection | undefined {
  const unadmitted =
    workload.kind === "StatefulSet" && pods.find(({ spec, status }) => spec.nodeName && !status.startTime);
  return unadmitted ? rejectionOfNamesake(unadmitted, reader) : rejectionAmong(pods);
}
