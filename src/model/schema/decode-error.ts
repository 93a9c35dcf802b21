import { isJsonArray, type Json } from "../values/json.ts";
import type { Schema } from "./schema.ts";

export type Path = readonly (string | number)[];

/** A value of the wrong type or form. The message is the one that upstream's decoder gives. */
export class DecodeError extends Error {
  readonly path: Path;

  constructor(message: string, path: Path = []) {
    super(message);
    this.path = path;
  }
}

export function formatPath(path: Path): string {
  return path.map((step, index) => (typeof step === "number" ? `[${step}]` : index ? `.${step}` : step)).join("");
}

const goScalarNames: Readonly<Record<string, string>> = {
  boolean: "bool",
  double: "float64",
  bytes: "[]uint8",
  intOrString: "int32",
  time: "string",
  microTime: "string",
  quantity: "resource.Quantity",
};

function goTypeName(schema: Schema): string {
  if (schema.type === "struct") return `v1.${schema.name}`;
  if (schema.type === "list") return `[]${goTypeName(schema.items)}`;
  if (schema.type === "map") return `map[string]${goTypeName(schema.values)}`;
  return goScalarNames[schema.type] ?? schema.type;
}

/** Words a type mismatch as upstream does, Go's type names included, because people search for these messages. */
export function describeMismatch(value: Json, schema: Schema, structName: string, path: Path): string {
  if (schema.type === "quantity") {
    return "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
  }
  if (typeof value === "string" && schema.type === "bytes") {
    const bad = value.search(/[^A-Za-z0-9+/=\r\n]/);
    return `illegal base64 data at input byte ${bad < 0 ? value.length - (value.length % 4) : bad}`;
  }
  if (typeof value === "string" && (schema.type === "time" || schema.type === "microTime")) {
    const layout = `2006-01-02T15:04:05${schema.type === "time" ? "" : ".000000"}Z07:00`;
    return `parsing time ${JSON.stringify(value)} as "${layout}": cannot parse it`;
  }
  const isNumber = typeof value === "number" || typeof value === "bigint";
  const number = isNumber && schema.type.startsWith("int") ? `number ${value}` : "number";
  const found = isNumber ? number : isJsonArray(value) ? "array" : (typeof value).replace("boolean", "bool");
  const field = [structName, ...path.filter((step) => typeof step === "string")].join(".");
  const target = path.length > 0 ? `struct field ${field}` : "value";
  return `json: cannot unmarshal ${found} into Go ${target} of type ${goTypeName(schema)}`;
}
