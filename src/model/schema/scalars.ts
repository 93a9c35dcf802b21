import type { Json } from "../values/json.ts";
import { canonicalQuantity } from "../values/quantity.ts";
import { canonicalTime } from "../values/time.ts";
import type { ScalarSchema } from "./schema.ts";

const isInt32 = (value: Json) => typeof value === "number" && (value | 0) === value;

function isInt64(value: Json): boolean {
  return typeof value === "bigint" ? BigInt.asIntN(64, value) === value : Number.isSafeInteger(value);
}

function canonicalBase64(text: string): string | undefined {
  const compact = text.replace(/[\r\n]/g, "");
  if (compact.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(compact)) return undefined;
  // Only the last group of base64 can have spare bits, and a round trip clears them.
  return compact.endsWith("=") ? compact.slice(0, -4) + btoa(atob(compact.slice(-4))) : compact;
}

/** The canonical spelling of a value that is not null, or undefined if the schema cannot hold the value. */
export function canonicalScalar(value: Json, schema: ScalarSchema): Json | undefined {
  switch (schema.type) {
    case "string":
    case "boolean":
      return typeof value === schema.type ? value : undefined;
    case "int32":
      return isInt32(value) ? value : undefined;
    case "int64":
      return isInt64(value) ? value : undefined;
    case "double":
      return typeof value === "number" || typeof value === "bigint" ? Number(value) : undefined;
    case "intOrString":
      return typeof value === "string" || isInt32(value) ? value : undefined;
    case "bytes":
      return typeof value === "string" ? canonicalBase64(value) : undefined;
    case "quantity":
      return typeof value === "object" ? undefined : canonicalQuantity(String(value).trim(), schema.roundsToMilli);
    case "time":
    case "microTime":
      return typeof value === "string" ? canonicalTime(value, schema.type) : undefined;
  }
}

export function zeroScalar({ type }: ScalarSchema): Json {
  if (type === "time" || type === "microTime") return null;
  if (type === "string" || type === "bytes") return "";
  return type === "boolean" ? false : type === "quantity" ? "0" : 0;
}
