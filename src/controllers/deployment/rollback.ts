// `spec.rollbackTo` of the old APIs lives on as an annotation. `kubectl rollout undo` does not use it.

import { deployments } from "../../model/generated/resources.ts";
import type { Deployment, ReplicaSet } from "../../model/generated/types.ts";
import { withMetadata } from "../../model/meta/object.ts";
import { without } from "../../model/values/json.ts";
import { type EventDraft, normal, warning } from "../../reconcile/event-recorder.ts";
import { type Action, update } from "../runner/actions.ts";
import { isSameVersion, privateAnnotations, ROLLBACK_TO, revisionNumber, withoutHash } from "./versions.ts";

/** Rolls back to a revision, where 0 means the one before the latest. The annotation is removed even if that fails. */
export function rollBack(deployment: Deployment, sets: readonly ReplicaSet[], requested: number): Action {
  const finish = (next: Deployment, event: EventDraft) => {
    const annotations = without(next.metadata.annotations, ROLLBACK_TO);
    return update(deployments, withMetadata(next, { annotations }), { onSuccess: () => event });
  };
  const revision = requested || sets.map(revisionNumber).sort((a, b) => b - a)[1];
  const target = sets.find((set) => revisionNumber(set) === revision);
  const { name, annotations = {} } = deployment.metadata;
  if (!target) {
    const message = revision ? "Unable to find the revision to rollback to." : "Unable to find last revision.";
    return finish(deployment, warning(deployment, "DeploymentRollbackRevisionNotFound", message));
  }
  if (isSameVersion(target.spec.template, deployment.spec.template)) {
    const message = `The rollback revision contains the same template as current deployment "${name}"`;
    return finish(deployment, warning(deployment, "DeploymentRollbackTemplateUnchanged", message));
  }
  const kept = Object.fromEntries(Object.entries(annotations).filter(([key]) => privateAnnotations.includes(key)));
  const restored = withMetadata(
    { ...deployment, spec: { ...deployment.spec, template: withoutHash(target.spec.template) } },
    { annotations: { ...kept, ...without(target.metadata.annotations, ...privateAnnotations) } },
  );
  return finish(
    restored,
    normal(deployment, "DeploymentRollback", `Rolled back deployment "${name}" to revision ${revision}`),
  );
}
