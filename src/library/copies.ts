// A cluster's components share its objects, so a test that changed one in place would corrupt the cluster.
import { UserError } from "../model/meta/errors.ts";
import { isJsonArray, isJsonObject, type Json, setOwn } from "../model/values/json.ts";

function isNotJson(value: unknown): boolean {
  if (typeof value === "number") return !Number.isFinite(value);
  return typeof value === "function" || value instanceof Map || value instanceof Set || value instanceof Promise;
}

/** Copies a value deeply, as JSON would: `undefined` is dropped and dates become text. Bigints are kept. */
export function copyOf<T = Json>(value: unknown): T {
  if (isJsonArray(value)) return value.map((item) => copyOf(item ?? null)) as T;
  if (value instanceof Date) return value.toISOString() as T;
  if (isNotJson(value))
    throw new UserError(`JSON cannot carry ${typeof value === "function" ? "a function" : String(value)}`);
  if (!isJsonObject(value)) return value as T;
  const copy: Record<string, Json> = {};
  for (const [key, item] of Object.entries(value)) if (item !== undefined) setOwn(copy, key, copyOf(item));
  return copy as T;
}
