import { customResourceDefinitions } from "../../../model/generated/resources.ts";
import type { CustomResourceDefinition, CustomResourceDefinitionSpec } from "../../../model/generated/types.ts";
import { CLEANUP_FINALIZER } from "../../../model/kinds/custom-resources.ts";
import { withCondition } from "../../../model/meta/conditions.ts";
import { withMetadata } from "../../../model/meta/object.ts";
import { defineResource } from "../../../model/meta/resource.ts";
import { withDefaults } from "../../../model/schema/canonical.ts";
import type { Context } from "../../context.ts";
import { checks } from "../../crd/checks.ts";
import { schemaOf } from "../../crd/schema.ts";
import { defineKind, specChanged, statusSubresource } from "../../kind.ts";
import { filling, withChanges } from "../defaults.ts";

function withSpecDefaults(spec: CustomResourceDefinitionSpec): CustomResourceDefinitionSpec {
  const { kind } = spec.names;
  const names = kind ? withDefaults(spec.names, { singular: kind.toLowerCase(), listKind: `${kind}List` }) : spec.names;
  return withDefaults(withChanges(spec, { names }), { conversion: { strategy: "None" } });
}

const pendingDeletion = {
  type: "Terminating",
  status: "True",
  reason: "InstanceDeletionPending",
  message: "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon",
};

const unknownFormatsOf = (definition: CustomResourceDefinition | undefined) =>
  definition?.spec.versions.flatMap((version) => checks.loaded.formatWarnings(schemaOf(version))) ?? [];

/** No client can reach the objects of a definition that serves no version, so no controller can delete them. */
async function removeUnserved(
  { spec }: CustomResourceDefinition,
  { storage, registry, request }: Context,
): Promise<void> {
  const { group, names, scope, versions } = spec;
  if (versions.some(({ served }) => served)) return;
  const resource = defineResource({ singular: "", ...names, group, version: "", namespaced: scope === "Namespaced" });
  // A definition may have the name of a built-in resource, whose objects must stay.
  if (registry.viewsOf(resource.id).length > 0) return;
  await Promise.all([...storage.list(resource)].map((object) => storage.remove(resource, object, request)));
}

export const customResourceDefinitionKind = defineKind<CustomResourceDefinition>({
  resource: customResourceDefinitions,
  load: checks.load,
  defaults: { CustomResourceDefinitionSpec: withSpecDefaults, ApiextensionsV1ServiceReference: filling({ port: 443 }) },
  prepare(next) {
    const stored = next.spec.versions?.find(({ storage }) => storage)?.name;
    if (stored === undefined) return next;
    return {
      ...next,
      status: { ...next.status, storedVersions: [...new Set(next.status.storedVersions).add(stored)] },
    };
  },
  isNewGeneration: specChanged,
  validate: (next, at, previous) => checks.loaded.validateDefinition(next, at, previous),
  warnings(next, previous) {
    const known = unknownFormatsOf(previous);
    return unknownFormatsOf(next).filter((warning) => !known.includes(warning));
  },
  requiresResourceVersion: true,
  async afterWrite(next, previous, context) {
    if (!next && previous) await removeUnserved(previous, context);
  },
  beginDeletion(definition, { clock }) {
    const { metadata, status } = definition;
    const conditions = withCondition(status.conditions, pendingDeletion, clock.now());
    const finalizers = [...new Set(metadata.finalizers).add(CLEANUP_FINALIZER)];
    return withMetadata({ ...definition, status: { ...status, conditions } }, { finalizers });
  },
  subresources: {
    status: statusSubresource({
      validate: ({ status }, at) => checks.loaded.validateNames(status.acceptedNames, at.at("status.acceptedNames")),
    }),
  },
});
