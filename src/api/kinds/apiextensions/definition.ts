import { customResourceDefinitions } from "../../../model/generated/resources.ts";
import type { CustomResourceDefinition, CustomResourceDefinitionSpec } from "../../../model/generated/types.ts";
import { CLEANUP_FINALIZER, isEstablished } from "../../../model/kinds/custom-resources.ts";
import { withCondition } from "../../../model/meta/conditions.ts";
import { withMetadata } from "../../../model/meta/object.ts";
import type { Release } from "../../../model/release/release.ts";
import { withDefaults } from "../../../model/schema/canonical.ts";
import { createdAtColumn, nameColumn } from "../../columns.ts";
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

const unknownFormatsOf = (definition: CustomResourceDefinition | undefined, { minor }: Release) =>
  definition?.spec.versions.flatMap((version) => checks.loaded.formatWarnings(schemaOf(version), minor)) ?? [];

const versionsCell = ({ spec }: CustomResourceDefinition) =>
  spec.versions
    .filter(({ served }) => served)
    .map(({ name, storage }) => (storage ? `${name}(storage)` : name))
    .sort()
    .join(",");

export const customResourceDefinitionKind = defineKind<CustomResourceDefinition>({
  resource: customResourceDefinitions,
  acceptsAnyFinalizer: true,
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
  warnings(next, previous, release) {
    const known = unknownFormatsOf(previous, release);
    return unknownFormatsOf(next, release).filter((warning) => !known.includes(warning));
  },
  requiresResourceVersion: true,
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
  columns: [
    nameColumn,
    { name: "Scope", since: 37, cell: ({ spec }) => spec.scope },
    { name: "Versions", since: 37, cell: versionsCell },
    createdAtColumn,
    { name: "Group", since: 37, wide: true, cell: ({ spec }) => spec.group },
    { name: "Kind", since: 37, wide: true, cell: ({ spec }) => spec.names.kind },
    { name: "ShortNames", since: 37, wide: true, cell: ({ spec }) => spec.names.shortNames?.join(",") ?? "" },
    { name: "Established", since: 37, wide: true, type: "boolean", cell: isEstablished },
  ],
});
