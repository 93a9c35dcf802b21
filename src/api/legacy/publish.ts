// The OpenAPI definitions of an old workload version: those of apps/v1, with its differences.

import { parseApiVersion } from "../../model/meta/resource.ts";
import type { JsonObject } from "../../model/values/json.ts";
import type { Definitions } from "../openapi/definitions.ts";
import type { OldWorkload } from "./conversions.ts";
import { carriers } from "./retired-fields.ts";

export function publishOldWorkload(old: OldWorkload, deprecation: string, definitions: Definitions) {
  const { kind, retiredField } = old;
  const { group, version } = parseApiVersion(old.apiVersion);
  const variant = (name: string, properties: JsonObject, changes: JsonObject) => {
    const current = definitions.definitionOf(name);
    const definition = { ...current, properties: { ...(current.properties as JsonObject), ...properties }, ...changes };
    return definitions.add(`io.k8s.api.${group}.${version}.${name}`, definition);
  };
  const typed = (kind: string) => ({ "x-kubernetes-group-version-kind": [{ group, kind, version }] });

  const spec = variant(
    `${kind}Spec`,
    retiredField ? { [retiredField]: carriers[retiredField].openApi } : {},
    old.derivesFromTemplate ? { required: ["template"] } : {},
  );
  const object = variant(
    kind,
    { spec: definitions.annotate(spec, { description: definitions.describe(kind, "spec") }) },
    { ...typed(kind), description: `DEPRECATED: ${deprecation}. ${definitions.describe(kind) ?? ""}` },
  );
  const items = { type: "array", items: object };
  return { object, list: variant(`${kind}List`, { items }, typed(`${kind}List`)) };
}
