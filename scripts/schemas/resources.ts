// Reads discovery: a constant for each resource that some release serves by default, and a row for each alpha or beta one.
import { apiVersionOf } from "../../src/model/meta/resource.ts";
import type { VersionedStruct } from "../../src/model/schema/schema-facts.ts";
import { banner } from "./typescript.ts";
import { type ByRelease, mapReleases, mergeTables, versioned } from "./versions.ts";

export interface DiscoveredGroup {
  metadata: { name?: string };
  versions: {
    version: string;
    resources: {
      resource: string;
      responseKind: { kind: string };
      scope: string;
      singularResource: string;
      verbs: string[];
      shortNames?: string[];
      categories?: string[];
      subresources?: { subresource: string }[];
    }[];
  }[];
}

/**
 * Names a resource's constant: `ConfigMap` and `configmaps` give `configMaps`, and `CSINode` and `csinodes` give
 * `csiNodes`.
 */
function constantName(typeName: string, kind: string, plural: string): string {
  let shared = 0;
  while (shared < kind.length && kind[shared]?.toLowerCase() === plural[shared]) shared++;
  const name = typeName.slice(0, typeName.length - kind.length + shared) + plural.slice(shared);
  return name.replace(/^[A-Z]+(?=[A-Z][a-z])|^[A-Z]/, (initials) => initials.toLowerCase());
}

function resourcesIn(groups: readonly DiscoveredGroup[]) {
  return groups.flatMap(({ metadata: { name: group = "" }, versions }) =>
    versions.flatMap(({ version, resources }) =>
      resources.map((each) => ({
        group,
        version,
        kind: each.responseKind.kind,
        plural: each.resource,
        singular: each.singularResource,
        namespaced: each.scope === "Namespaced",
        verbs: each.verbs.length === 8 ? undefined : each.verbs,
        shortNames: each.shortNames,
        categories: each.categories,
        subresources: each.subresources?.map(({ subresource }) => subresource),
      })),
    ),
  );
}

const typeOf = ({ group, version, kind }: { group: string; version: string; kind: string }) =>
  `${apiVersionOf(group, version)} ${kind}`;

/** The plural of each alpha and beta resource, by its apiVersion and kind. */
export function apiVersionsOf(groups: readonly DiscoveredGroup[]): Record<string, { plural: string }> {
  const prereleases = resourcesIn(groups).filter(({ version }) => /alpha|beta/.test(version));
  return Object.fromEntries(prereleases.map((each) => [typeOf(each), { plural: each.plural }]));
}

export function writeResources(
  groups: ByRelease<readonly DiscoveredGroup[]>,
  structs: Readonly<Record<string, VersionedStruct>>,
): string {
  const tables = mapReleases(groups, (each) => Object.fromEntries(resourcesIn(each).map((one) => [typeOf(one), one])));
  const constants = Object.entries(mergeTables(tables, versioned)).map(([type, facts]) => {
    const [schemaName = facts.kind] =
      Object.entries(structs).find(([, { kinds }]) => kinds?.some((each) => typeOf(each) === type)) ?? [];
    const name = constantName(schemaName, facts.kind, facts.plural);
    const text = JSON.stringify({ ...facts, schemaName });
    return { name, line: `export const ${name} = defineResource<types.${schemaName}>(${text});` };
  });
  return [
    `${banner}import { defineResource, type Resource } from "../meta/resource.ts";`,
    `import type * as types from "./types.ts";\n`,
    ...constants.map(({ line }) => line),
    "\n/** Those of every release, in the order of upstream's discovery. */",
    `export const builtInResources: readonly Resource[] = [${constants.map(({ name }) => name).join(", ")}];\n`,
  ].join("\n");
}
