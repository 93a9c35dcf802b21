import { customResourceDefinitions } from "../../model/generated/resources.ts";
import type { CustomResourceDefinition, CustomResourceDefinitionNames } from "../../model/generated/types.ts";
import { claimNames, isEstablished } from "../../model/kinds/custom-resources.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import type { Cache } from "../../store/cache.ts";
import type { Kind } from "../kind.ts";
import type { Registry } from "../registry.ts";
import type { Outbound } from "../webhooks/outbound.ts";
import { kindsOf } from "./kinds.ts";

interface Served {
  definition: CustomResourceDefinition;
  readonly names: CustomResourceDefinitionNames;
  readonly kinds: readonly Kind[];
}

/** A definition whose names are free is served at once, before the controller has said so in its status. */
function servedNamesOf(definition: CustomResourceDefinition, storage: Cache) {
  if (isEstablished(definition)) return definition.status.acceptedNames;
  const { names, conflict } = claimNames(definition, storage.list(customResourceDefinitions));
  return conflict ? undefined : names;
}

/** Keeps the registry in step with the stored definitions, whichever server wrote them. */
export function serveCustomResources(storage: Cache, registry: Registry, outbound: Outbound): void {
  const served = new Map<string, Served>();

  function follow(definition: CustomResourceDefinition, isGone = false): void {
    const { spec, metadata } = definition;
    const current = served.get(metadata.name);
    const names = isGone ? undefined : servedNamesOf(definition, storage);
    // Redefining a kind ends its watches, so a change of status or metadata must not.
    if (current && deepEqual(current.definition.spec, spec) && deepEqual(current.names, names)) {
      current.definition = definition;
      return;
    }
    for (const kind of current?.kinds ?? []) {
      registry.remove(kind);
      registry.unserved.delete(kind);
    }
    served.delete(metadata.name);
    if (isGone && current?.kinds[0]) storage.forgetHistory(current.kinds[0].resource.id);
    if (!names) return;
    const isTerminating = () => isDeleting(next.definition);
    // A built-in kind is never displaced.
    const kinds = kindsOf(spec, names, { release: registry.release, outbound, isTerminating }).filter(
      ({ resource }) => !registry.find(resource),
    );
    const next: Served = { definition, names, kinds };
    served.set(metadata.name, next);
    for (const kind of kinds) {
      if (spec.versions.some(({ served }) => served)) registry.add(kind);
      else registry.unserved.add(kind);
    }
  }

  for (const definition of storage.list(customResourceDefinitions)) follow(definition);
  storage.watch(customResourceDefinitions, storage.revision, ({ object, deleted }) =>
    follow(object as CustomResourceDefinition, deleted),
  );
}
