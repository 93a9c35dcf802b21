import { builtInResources, customResourceDefinitions } from "../../model/generated/resources.ts";
import type { CustomResourceDefinition } from "../../model/generated/types.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { CLEANUP_FINALIZER, isEstablished } from "../../model/kinds/custom-resources.ts";
import { withCondition } from "../../model/meta/conditions.ts";
import { hasFinalizer, isDeleting, withoutFinalizer } from "../../model/meta/object.ts";
import { defineResource, parseResourceId } from "../../model/meta/resource.ts";
import { update, updateStatus } from "../runner/actions.ts";
import { type Decision, type Observation, objectController } from "../runner/controller.ts";
import { nextDeletions, type ObjectsOfResource } from "../shared/bulk-deletion.ts";

const DISCOVERY_RETRY_MS = 1_000;

const isCleaningUp = (definition: CustomResourceDefinition) =>
  isDeleting(definition) && hasFinalizer(definition, CLEANUP_FINALIZER);

/** A definition may have the name of a built-in resource, whose objects must stay. */
const ownsObjects = (definition: CustomResourceDefinition) =>
  isEstablished(definition) && !builtInResources.some(({ id }) => id === parseResourceId(definition.metadata.name));

/** The objects of a definition that serves no version cannot be watched, and nobody else can change them. */
async function listUnserved(
  definition: CustomResourceDefinition,
  client: Client,
): Promise<ObjectsOfResource | undefined> {
  const { group, scope, versions } = definition.spec;
  if (!isCleaningUp(definition) || !ownsObjects(definition) || versions.some(({ served }) => served)) return undefined;
  const version = versions.find(({ storage }) => storage)?.name ?? "";
  const namespaced = scope === "Namespaced";
  const resource = defineResource({ singular: "", ...definition.status.acceptedNames, group, version, namespaced });
  return { resource, objects: (await client.list(resource)).items };
}

function decide(
  definition: CustomResourceDefinition,
  observation: Observation,
  unserved?: ObjectsOfResource,
): Decision {
  const { view, resources, nowMs } = observation;
  if (!isCleaningUp(definition)) return {};
  const { metadata, status } = definition;
  const resource =
    unserved?.resource ?? resources.find(({ id, schemaName }) => id === parseResourceId(metadata.name) && !schemaName);
  if (ownsObjects(definition) && !resource) return { wakeAtMs: nowMs + DISCOVERY_RETRY_MS };
  const objects = unserved?.objects ?? (resource ? view.all(resource) : []);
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
  gather: listUnserved,
  decide,
});
