// Reads the fields of a custom object, which no schema has checked. A value of the wrong type counts as absent.

import { isJsonArray, isJsonObject, type Json, type JsonObject } from "../model/values/json.ts";
import { valueAt } from "../model/values/paths.ts";

/** A number also counts as text, because `version: 2` is meant as one. */
export function textAt(value: Json | undefined, ...path: string[]): string | undefined {
  const found = valueAt(value, path);
  return (typeof found === "string" && found !== "") || typeof found === "number" ? String(found) : undefined;
}

export function objectAt(value: Json | undefined, ...path: string[]): JsonObject {
  const found = valueAt(value, path);
  return isJsonObject(found) ? found : {};
}

export function listAt(value: Json | undefined, ...path: string[]): readonly Json[] {
  const found = valueAt(value, path);
  return isJsonArray(found) ? found : [];
}

export const textsAt = (value: Json | undefined, ...path: string[]) =>
  listAt(value, ...path).filter((item) => typeof item === "string");

export const objectsAt = (value: Json | undefined, ...path: string[]) => listAt(value, ...path).filter(isJsonObject);

export const isSetAt = (value: Json | undefined, ...path: string[]) => valueAt(value, path) === true;
