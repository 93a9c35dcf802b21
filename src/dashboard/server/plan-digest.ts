import { createHash } from "node:crypto";
import type { ObjectPlan, Plan } from "../../plan/report/report.ts";
import type { ClusterReader } from "../../workloads/reader.ts";
import { findResourceOf } from "./targets.ts";

function rolloutPromisesOf(object: ObjectPlan, reader: ClusterReader): unknown[] {
  if (!object.rollout) return [];
  const resource = findResourceOf(object);
  const workload = resource && reader.get(resource, object);
  const { outcome, podsCreated, podsDeleted, podsAdopted, minAvailable } = object.rollout;
  const { uid, generation } = workload?.metadata ?? {};
  return [uid, generation, outcome, podsCreated, podsDeleted, podsAdopted, minAvailable];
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
