// The cluster shares its objects among all its parts, so a test that changed one in place would corrupt it.
import { UserError } from "../model/meta/errors.ts";
import { isJsonArray, isJsonObject, type Json, setOwn } from "../model/values/json.ts";

function wouldBeLost(value: unknown): boolean {
  if (typeof value === "number") return !Number.isFinite(value);
  return typeof value === "function" || value instanceof Map || value instanceof Set || value instanceof Promise;
}

/** A deep copy as JSON would carry it: with no `undefined`, and with dates as text. Keeps bigints. */
export function copyOf<T = Json>(value: unknown): T {
  if (isJsonArray(value)) return value.map((item) => copyOf(item ?? null)) as T;
  if (value instanceof Date) return value.toISOString() as T;
  if (wouldBeLost(value))
    throw new UserError(`JSON cannot carry ${typeof value === "function" ? "a function" : String(value)}`);
  if (!isJsonObject(value)) return value as T;
  const copy: Record<string, Json> = {};
  for (const [key, item] of Object.entries(value)) if (item !== undefined) setOwn(copy, key, copyOf(item));
  return copy as T;
}
