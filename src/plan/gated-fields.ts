import { canonicalize } from "../model/schema/canonical.ts";
import type { Path } from "../model/schema/decode-error.ts";
import { structSchema } from "../model/schema/schema.ts";
import type { FeatureGate } from "../model/schema/schema-facts.ts";
import type { JsonObject } from "../model/values/json.ts";
import { valueAt } from "../model/values/paths.ts";
import { listAt } from "./fields.ts";

const volumeLists = [
  ["spec", "volumes"],
  ["spec", "template", "spec", "volumes"],
  ["spec", "jobTemplate", "spec", "template", "spec", "volumes"],
];

/** The fields of a built-in object that a server keeps only if their feature gate is on. */
export function gatedFieldsOf(object: JsonObject, schemaName: string): { path: Path; gate: FeatureGate }[] {
  const fields: { path: Path; gate: FeatureGate }[] = [];
  canonicalize(object, structSchema(schemaName), { onGatedField: (path, gate) => fields.push({ path, gate }) });
  // An image volume goes with its mounts, so the schema has no gate for it.
  for (const path of volumeLists) {
    for (const [index, volume] of listAt(object, ...path).entries())
      if (valueAt(volume, ["image"])) fields.push({ path: [...path, index, "image"], gate: "ImageVolume" });
  }
  return fields;
}
