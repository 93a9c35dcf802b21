import { compareText } from "../../../model/values/json.ts";
import { timeOf } from "../../../model/values/time.ts";
import { progressOf, statusOf, type WorkloadStatus } from "../../../workloads/status.ts";
import { templateOf, topLevelWorkloads, type Workload } from "../../../workloads/workload.ts";
import type { ObjectRef, WorkloadRow } from "../../protocol.ts";
import { imagesIn } from "../images.ts";
import type { DashboardReader } from "../reader.ts";
import { targetOf } from "../targets.ts";
import type { PageContent } from "../update-tracker.ts";

/** A reason is not shown while a workload is progressing, because it then changes with every pod. */
export const shownReasonOf = ({ state, reason, remark }: WorkloadStatus) =>
  state === "progressing" ? undefined : (reason ?? remark);

export const compareRefs = (a: ObjectRef, b: ObjectRef) =>
  compareText(a.namespace, b.namespace) || compareText(a.name, b.name);

export function rowOf(workload: Workload, reader: DashboardReader): WorkloadRow {
  const status = statusOf(workload, reader);
  const template = templateOf(workload);
  return {
    ...targetOf(workload),
    // The template's labels are included, because many manifests label only their pods.
    labels: { ...template?.metadata.labels, ...workload.metadata.labels },
    images: imagesIn(template?.spec).map(({ image }) => image),
    createdAtMs: timeOf(workload.metadata.creationTimestamp),
    progress: progressOf(workload, reader),
    health: status.state,
    status: status.label,
    why: shownReasonOf(status),
  };
}

export function buildWorkloadsPage(reader: DashboardReader): PageContent {
  const rows = topLevelWorkloads(reader).map((workload) => rowOf(workload, reader));
  rows.sort(compareRefs);
  return { page: { view: "workloads", rows } };
}
