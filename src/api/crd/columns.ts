import type { CustomResourceColumnDefinition } from "../../model/generated/types.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { type Json, stringifyJson } from "../../model/values/json.ts";
import { canonicalTime } from "../../model/values/time.ts";
import { ageOf, nameColumn } from "../columns.ts";
import type { Column } from "../kind.ts";
import { parseJsonPath } from "./json-path.ts";

const age: CustomResourceColumnDefinition = { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" };

/** A value of another type than its column's leaves the cell empty. */
function cellOf(value: Json | undefined, type: string, nowMs: number): Json {
  if (value == null) return null;
  if (type === "string") return typeof value === "string" ? value : stringifyJson(value);
  if (type === "boolean") return typeof value === "boolean" ? value : null;
  if (type !== "date") {
    if (typeof value === "number") return type === "integer" ? Math.trunc(value) : value;
    return typeof value === "bigint" ? value : null;
  }
  if (typeof value !== "string") return null;
  const time = value && canonicalTime(value, "time");
  return time === undefined ? "<invalid>" : ageOf(time, nowMs);
}

export function columnsOf(definitions: readonly CustomResourceColumnDefinition[] = [age]): Column<KubeObject>[] {
  const columns = definitions.map(({ name, type, format, description, priority, jsonPath }): Column<KubeObject> => {
    const find = parseJsonPath(jsonPath);
    return {
      name,
      type,
      format,
      description: description ?? `Custom resource definition column (in JSONPath format): ${jsonPath}`,
      wide: Boolean(priority),
      cell: (object, nowMs) => cellOf(find?.(object)[0], type, nowMs),
    };
  });
  return [nameColumn, ...columns];
}
