import { privateAnnotations, withoutHash } from "../../controllers/deployment/versions.ts";
import type { ReplicaSet } from "../../model/generated/types.ts";
import type { Patch } from "../../model/interfaces/client.ts";
import { without } from "../../model/values/json.ts";
import { revisionNumberOf, type WorkloadRevision } from "../../workloads/revisions.ts";
import type { Workload } from "../../workloads/workload.ts";

/**
 * The patch that rolls a Deployment back. It copies the ReplicaSet's template and annotations, except the annotations
 * that the Deployment controller maintains.
 */
function deploymentPatch(replicaSet: ReplicaSet, { metadata }: Workload): Patch {
  const kept = Object.entries(metadata.annotations ?? {}).filter(([key]) => privateAnnotations.includes(key));
  const annotations = {
    ...Object.fromEntries(kept),
    ...without(replicaSet.metadata.annotations, ...privateAnnotations),
  };
  const body = [
    { op: "replace", path: "/spec/template", value: withoutHash(replicaSet.spec.template) },
    { op: "replace", path: "/metadata/annotations", value: annotations },
  ];
  return { type: "json", body };
}

/** The patch that `kubectl rollout undo` sends. A ControllerRevision holds it as its data. */
export function rollbackPatch(revision: WorkloadRevision, workload: Workload): Patch {
  return "spec" in revision ? deploymentPatch(revision, workload) : { type: "strategic", body: revision.data ?? {} };
}

export function describeReuse(reused: WorkloadRevision, [newest]: readonly WorkloadRevision[]): string | undefined {
  if (!newest || reused === newest) return undefined;
  const [former, next] = [revisionNumberOf(reused), revisionNumberOf(newest) + 1];
  return `${reused.kind} ${reused.metadata.name} is reused, so revision ${former} becomes revision ${next}.`;
}
