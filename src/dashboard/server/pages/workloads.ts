import { compareText } from "../../../model/values/json.ts";
import { timeOf } from "../../../model/values/time.ts";
import { progressOf, statusOf, type WorkloadStatus } from "../../../workloads/status.ts";
import { templateOf, topLevelWorkloads, type Workload } from "../../../workloads/workload.ts";
import type { WorkloadRow } from "../../protocol.ts";
import type { Observation } from "../reader.ts";
import { imagesIn, targetOf } from "../targets.ts";
import type { Drawing } from "../update-tracker.ts";

/** A reason is not shown while a workload is progressing, because it then changes with every pod. */
export const shownReasonOf = ({ state, reason }: WorkloadStatus) => (state === "progressing" ? undefined : reason);

export function rowOf(workload: Workload, seen: Observation): WorkloadRow {
  const status = statusOf(workload, seen);
  const template = templateOf(workload);
  return {
    ...targetOf(workload),
    // Many manifests label only their pods.
    labels: { ...template?.metadata.labels, ...workload.metadata.labels },
    images: imagesIn(template?.spec).map(({ image }) => image),
    createdAtMs: timeOf(workload.metadata.creationTimestamp),
    progress: progressOf(workload, seen),
    health: status.state,
    status: status.label,
    why: shownReasonOf(status),
  };
}

export function drawWorkloads(seen: Observation): Drawing {
  const rows = topLevelWorkloads(seen).map((workload) => rowOf(workload, seen));
  rows.sort((a, b) => compareText(a.namespace, b.namespace) || compareText(a.name, b.name));
  return { page: { view: "workloads", rows } };
}
