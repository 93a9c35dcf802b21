import { compareText } from "../../../model/values/json.ts";
import { timeOf } from "../../../model/values/time.ts";
import { desiredOf, isAvailable, podsOf, templateOf, type Workload, workloadsIn } from "../../../plan/workloads.ts";
import type { WorkloadRow } from "../../protocol.ts";
import type { Drawing } from "../changes.ts";
import { standingOf } from "../health.ts";
import type { Observation } from "../observe.ts";
import { podStatusOf } from "../pod-status.ts";
import { imagesIn, targetOf } from "../targets.ts";

export function progressOf(workload: Workload, seen: Observation): string {
  if (workload.kind === "Pod") return podStatusOf(workload).status;
  if (workload.kind === "CronJob") return workload.spec.schedule;
  if (workload.kind === "Job") return `${workload.status.succeeded ?? 0}/${workload.spec.completions ?? 1} completed`;
  const available = podsOf(workload, seen).filter((pod) => isAvailable(pod, workload, seen.nowMs));
  return `${available.length}/${desiredOf(workload)} available`;
}

export function rowOf(workload: Workload, seen: Observation): WorkloadRow {
  const { health, status, why } = standingOf(workload, seen);
  const template = templateOf(workload);
  return {
    ...targetOf(workload),
    // Many manifests label only their pods.
    labels: { ...template?.metadata.labels, ...workload.metadata.labels },
    images: imagesIn(template?.spec).map(({ image }) => image),
    createdAtMs: timeOf(workload.metadata.creationTimestamp),
    progress: progressOf(workload, seen),
    health,
    status,
    why,
  };
}

export function drawWorkloads(seen: Observation): Drawing {
  const rows = workloadsIn(seen).map((workload) => rowOf(workload, seen));
  rows.sort((a, b) => compareText(a.namespace, b.namespace) || compareText(a.name, b.name));
  return { page: { view: "workloads", rows } };
}
