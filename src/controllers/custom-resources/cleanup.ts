import { builtInResources, customResourceDefinitions } from "../../model/generated/resources.ts";
import type { CustomResourceDefinition } from "../../model/generated/types.ts";
import { CLEANUP_FINALIZER, isEstablished } from "../../model/kinds/custom-resources.ts";
import { withCondition } from "../../model/meta/conditions.ts";
import { hasFinalizer, isDeleting, withoutFinalizer } from "../../model/meta/object.ts";
import { parseResourceId } from "../../model/meta/resource.ts";
import { update, updateStatus } from "../runner/actions.ts";
import { type Decision, type Observation, objectController } from "../runner/controller.ts";
import { nextDeletions } from "../shared/bulk-deletion.ts";

const DISCOVERY_RETRY_MS = 1_000;

function decide(definition: CustomResourceDefinition, observation: Observation): Decision {
  const { view, resources, nowMs } = observation;
  if (!isDeleting(definition) || !hasFinalizer(definition, CLEANUP_FINALIZER)) return {};
  const { metadata, spec, status } = definition;
  const ownsObjects =
    isEstablished(definition) &&
    spec.versions.some(({ served }) => served) &&
    !builtInResources.some(({ id }) => id === parseResourceId(metadata.name));
  const resource = resources.find(({ id, schemaName }) => id === parseResourceId(metadata.name) && !schemaName);
  if (ownsObjects && !resource) return { wakeAtMs: nowMs + DISCOVERY_RETRY_MS };
  const objects = resource ? view.all(resource) : [];
  if (!resource || objects.length === 0) {
    const released = withoutFinalizer(definition, CLEANUP_FINALIZER);
    return {
      reason: "the deleted CustomResourceDefinition has no objects left",
      steps: [update(customResourceDefinitions, released, { subresource: "status" })],
    };
  }

  const report = (reason: string, message: string) => {
    const conditions = withCondition(
      status.conditions,
      { type: "Terminating", status: "True", reason, message },
      nowMs,
    );
    return updateStatus(customResourceDefinitions, definition, { ...status, conditions });
  };
  const { deletions, refusal, wakeAtMs } = nextDeletions([{ resource, objects }], observation);
  const progress = refusal
    ? report("InstanceDeletionFailed", `could not issue all deletes: ${refusal.message}`)
    : report("InstanceDeletionInProgress", "CustomResource deletion is in progress");
  return {
    reason: `CustomResourceDefinition ${metadata.name} is being deleted`,
    steps: [deletions, progress],
    wakeAtMs,
    // A refused deletion causes no watch event, so only another pass can report it.
    repeats: deletions.length > 0,
  };
}

/** Deletes the objects of a deleted CRD, and removes the CRD's finalizer when the last has gone. */
export const cleanupController = objectController({
  name: "crd-cleanup",
  component: "crd-cleanup",
  fieldManager: "kube-apiserver",
  resource: customResourceDefinitions,
  wakesOn: ({ object }) => isDeleting(object),
  everyResource(_change, { id, schemaName }, { view }) {
    const definition = schemaName ? undefined : view.get(customResourceDefinitions, { name: String(id) });
    return definition && isDeleting(definition) ? [String(id)] : undefined;
  },
  decide,
});
