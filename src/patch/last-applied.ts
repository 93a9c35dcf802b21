// Reads and writes the annotation in which client-side apply keeps the last applied configuration.
import {
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  own,
  stringifyJson,
  without,
} from "../model/values/json.ts";

export const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

const objectAt = (parent: JsonObject, key: string): JsonObject => {
  const value = own(parent, key);
  return isJsonObject(value) ? value : {};
};

export const annotationsOf = (object: JsonObject) => objectAt(objectAt(object, "metadata"), "annotations");

export function withAnnotations(object: JsonObject, annotations: JsonObject): JsonObject {
  return { ...object, metadata: { ...objectAt(object, "metadata"), annotations } };
}

export function lastAppliedOf(object: JsonObject): string | undefined {
  const text = annotationsOf(object)[LAST_APPLIED];
  return typeof text === "string" && text !== "" ? text : undefined;
}

export function withoutLastApplied(object: JsonObject): JsonObject {
  return withAnnotations(object, without(annotationsOf(object), LAST_APPLIED));
}

/** Sets the annotation. The next apply compares it as text, so it is written byte for byte as kubectl writes it. */
export function withLastApplied(object: JsonObject, applied: JsonObject): JsonObject {
  return withAnnotations(object, { ...annotationsOf(object), [LAST_APPLIED]: `${stringifyAsGo(applied)}\n` });
}

/** Writes JSON as Go does, with sorted keys, and with the characters that are special in HTML escaped. */
export function stringifyAsGo(value: Json): string {
  return stringifySorted(value).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function stringifySorted(value: Json | undefined): string {
  if (isJsonArray(value)) return `[${value.map(stringifySorted).join(",")}]`;
  if (!isJsonObject(value)) return stringifyJson(value ?? null);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${keys
    .sort()
    .map((key) => `${JSON.stringify(key)}:${stringifySorted(value[key])}`)
    .join(",")}}`;
}
