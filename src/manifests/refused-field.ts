import type { FieldCause } from "../model/meta/field-cause.ts";
import type { Path } from "../model/schema/decode-error.ts";
import { valueAt } from "../model/values/paths.ts";
import type { Manifest } from "./manifest.ts";

/** The path in the manifest of a field that the API has refused. It differs where the API moves a value first. */
export function pathInManifest({ object }: Pick<Manifest, "object">, { path }: FieldCause): Path {
  const [field, key] = path;
  if (object.apiVersion !== "v1" || object.kind !== "Secret" || field !== "data" || key === undefined) return path;
  return valueAt(object, ["stringData", key]) === undefined ? path : ["stringData", key];
}
