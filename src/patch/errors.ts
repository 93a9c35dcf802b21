// The errors with which upstream refuses a patch. Their messages quote values in Go's notation.
import { badRequest, StatusError } from "../model/meta/errors.ts";
import { isJsonArray, isJsonObject, type Json } from "../model/values/json.ts";

/** An error that upstream does not classify, and so answers with a 500 that has no reason. */
export function unclassified(message: string): StatusError {
  return new StatusError(500, "", message);
}

export function wrongJsonType(value: Json, goType: string, prefix = ""): StatusError {
  const found = isJsonArray(value) ? "array" : (typeof value).replace("boolean", "bool").replace("bigint", "number");
  return badRequest(`${prefix}json: cannot unmarshal ${found} into Go value of type ${goType}`);
}

export function goValue(value: Json | undefined): string {
  if (isJsonArray(value)) return `[${value.map(goValue).join(" ")}]`;
  if (!isJsonObject(value)) return String(value ?? "<nil>");
  const entries = Object.keys(value)
    .sort()
    .map((key) => `${key}:${goValue(value[key])}`);
  return `map[${entries.join(" ")}]`;
}

export function goType(value: Json | undefined): string {
  if (value == null) return "<nil>";
  if (typeof value === "object") return isJsonArray(value) ? "[]interface {}" : "map[string]interface {}";
  if (typeof value === "number" && !Number.isInteger(value)) return "float64";
  return typeof value === "string" ? "string" : typeof value === "boolean" ? "bool" : "int64";
}
