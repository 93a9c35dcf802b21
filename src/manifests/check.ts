// Finds the mistakes in an object that need no server to detect, each with the path of its field.

import { parseApiVersion } from "../model/meta/resource.ts";
import { canonicalize } from "../model/schema/canonical.ts";
import { DecodeError, formatPath, type Path } from "../model/schema/decode-error.ts";
import { allSchemas, type Schema, structSchema } from "../model/schema/schema.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject, own, stringifyJson } from "../model/values/json.ts";

export interface Mistake {
  readonly path: Path;
  readonly problem: string;
}

const typeKeys = ["apiVersion", "kind"];

/** Returns the object's key that equals `key` if case is ignored, such as `Kind` for `kind`. */
export function spellingOf(object: JsonObject, key: string): string | undefined {
  return Object.keys(object).find((each) => each.toLowerCase() === key.toLowerCase());
}

export function findTypeMistake(object: JsonObject): Mistake | undefined {
  for (const key of typeKeys) {
    const value = object[key];
    if (typeof value === "string" && value !== "") continue;
    if (value) return { path: [key], problem: `${key} must be a string, not ${describe(value)}` };
    const spelling = spellingOf(object, key) ?? key;
    const advice = spelling === key ? "" : `: write "${key}", not "${spelling}"`;
    return { path: [spelling], problem: `${key} is not set${advice}` };
  }
  return undefined;
}

/** Finds a value of the wrong type. A built-in kind is checked throughout, and any other only in its metadata. */
export function findValueMistake(object: JsonObject): Mistake | undefined {
  const name = allSchemas.nameOfKind({ ...parseApiVersion(String(object.apiVersion)), kind: String(object.kind) });
  const [root, value] = name ? [[], object] : [["metadata"], object.metadata];
  const schema = structSchema(name ?? "ObjectMeta");
  try {
    canonicalize(value, schema);
    return undefined;
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    const path = [...root, ...error.path];
    const problem = explain(path.reduce(childOf, object), error.path.reduce(schemaBelow, schema));
    return { path, problem: `${formatPath(path)}${problem ? ` ${problem}` : `: ${error.message}`}` };
  }
}

function childOf(parent: Json, step: string | number): Json {
  return (isJsonArray(parent) ? parent[Number(step)] : isJsonObject(parent) ? own(parent, String(step)) : null) ?? null;
}

function schemaBelow(schema: Schema | undefined, step: string | number): Schema | undefined {
  if (schema?.type === "struct") return schema.fields.get(String(step))?.schema;
  return schema?.type === "list" ? schema.items : schema?.type === "map" ? schema.values : undefined;
}

const expectations: Partial<Record<Schema["type"], string>> = {
  string: "a string",
  boolean: "true or false",
  int32: "a 32-bit integer",
  int64: "a 64-bit integer",
  double: "a number",
  intOrString: "an integer or a string",
  quantity: "a quantity such as 500m or 1Gi",
  list: "a list",
  map: "a map",
  struct: "a map",
};

function explain(value: Json, schema: Schema | undefined): string | undefined {
  const expected = schema && expectations[schema.type];
  const advice = schema?.type === "string" && typeof value !== "object" ? ": put it in quotes" : "";
  return expected && `must be ${expected}, not ${describe(value, schema.type === "string")}${advice}`;
}

/** Describes a value for a message. One that was meant as a string may be a secret, so `isPrivate` leaves it out. */
function describe(value: Json, isPrivate = false): string {
  if (typeof value === "object") return isJsonArray(value) ? "a list" : "a map";
  const type = (typeof value).replace("bigint", "number");
  return isPrivate || type === "string" ? `a ${type}` : `the ${type} ${stringifyJson(value)}`;
}
