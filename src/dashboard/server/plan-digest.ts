import { createHash } from "node:crypto";
import type { ObjectPlan, Plan } from "../../plan/report/report.ts";
import type { ClusterReader } from "../../workloads/reader.ts";
import { statusOf } from "../../workloads/status.ts";
import { findResourceOf } from "./targets.ts";

function rolloutPromisesOf(object: ObjectPlan, reader: ClusterReader): unknown[] {
  if (!object.rollout) return [];
  const resource = findResourceOf(object);
  const workload = resource && reader.get(resource, object);
  const { outcome, podsCreated, podsDeleted, podsAdopted } = object.rollout;
  // The pods of a rollout that is under way differ in every plan, and a change to it could never be applied.
  const isMoving = workload && statusOf(workload, reader).state === "progressing";
  const effects = isMoving ? [outcome === "stuck"] : [outcome, podsCreated, podsDeleted, podsAdopted];
  return [workload?.metadata.uid, workload?.metadata.generation, ...effects];
}

/** Addresses, uids and pods' names are left out, because the sandbox draws them anew for every plan. */
function promisesOf(object: ObjectPlan, reader: ClusterReader): unknown[] {
  const { kind, group, namespace, name, action, changes, findings } = object;
  return [
    [kind, group, namespace, name, action],
    changes.map(({ field, before }) => [field, before]),
    findings.map(({ code, severity }) => [code, severity]),
    rolloutPromisesOf(object, reader),
  ];
}

/** Two plans of one manifest have the same digest if a user who accepted one has accepted the other. */
export function digestOf({ objects }: Plan, start: ClusterReader): string {
  const promises = objects.map((object) => promisesOf(object, start));
  return createHash("sha256").update(JSON.stringify(promises)).digest("base64url");
}
