import { isConditionTrue } from "../../model/meta/conditions.ts";
import type { Workload } from "../../workloads/workload.ts";
import type { WorkloadAction } from "../protocol.ts";

/** The actions that kubectl supports for each kind. A Job has no `setImage`, because its template is immutable. */
const actionsByKind: Readonly<Record<Workload["kind"], readonly WorkloadAction[]>> = {
  Deployment: ["scale", "setImage", "restart", "undo", "pause"],
  StatefulSet: ["scale", "setImage", "restart", "undo"],
  DaemonSet: ["setImage", "restart", "undo"],
  ReplicaSet: ["scale", "setImage"],
  ReplicationController: ["scale", "setImage"],
  Job: ["suspend"],
  CronJob: ["setImage", "suspend"],
  Pod: [],
};

function hasEnded(workload: Workload): boolean {
  if (workload.kind !== "Job") return false;
  return ["Complete", "Failed"].some((type) => isConditionTrue(workload.status.conditions, type));
}

export const supportedActionsOf = (workload: Workload) => (hasEnded(workload) ? [] : actionsByKind[workload.kind]);
