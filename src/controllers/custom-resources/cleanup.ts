import { builtInResources, customResourceDefinitions } from "../../model/generated/resources.ts";
import type { CustomResourceDefinition } from "../../model/generated/types.ts";
import { CLEANUP_FINALIZER, isEstablished } from "../../model/kinds/custom-resources.ts";
import { withCondition } from "../../model/meta/conditions.ts";
import { hasFinalizer, isDeleting, withoutFinalizer } from "../../model/meta/object.ts";
import { parseResourceId } from "../../model/meta/resource.ts";
import { remove, update, updateStatus } from "../runner/actions.ts";
import { type Decision, type Observation, objectController } from "../runner/controller.ts";

const DELETIONS_PER_PASS_MAX = 1_000;
const DISCOVERY_RETRY_MS = 1_000;

function decide(definition: CustomResourceDefinition, { view, resources, nowMs }: Observation): Decision {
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
    return { steps: [update(customResourceDefinitions, released, { subresource: "status" })] };
  }

  const report = (reason: string, message: string) => {
    const conditions = withCondition(
      status.conditions,
      { type: "Terminating", status: "True", reason, message },
      nowMs,
    );
    return updateStatus(customResourceDefinitions, definition, { ...status, conditions });
  };
  const deletions = objects
    .filter((object) => !isDeleting(object))
    .slice(0, DELETIONS_PER_PASS_MAX)
    .map((object) => remove(resource, object));
  return {
    steps: [deletions, report("InstanceDeletionInProgress", "CustomResource deletion is in progress")],
    onFailure: ({ message }) => [report("InstanceDeletionFailed", `could not issue all deletes: ${message}`)],
  };
}

/** Deletes the objects of a deleted definition, and lets it go when the last has gone. */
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
