import { HEAP_BUDGET_BYTES } from "../heap/budget.ts";
import { RecentValues } from "../heap/recent-values.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject, stringifyJson } from "../model/values/json.ts";
import { rememberingText } from "../model/values/memoize.ts";

function cached<T extends object>(generationLength: number, serialize: (value: T) => string): (value: T) => string {
  const texts = new RecentValues<T, string>(generationLength);
  return (value) => {
    const known = texts.get(value);
    if (known !== undefined) return known;
    const text = serialize(value);
    texts.set(value, text, text.length);
    return text;
  };
}

const needsNoEscape = /^[ !#-[\]-~]*$/;

/** Serialises a value without the cache. A plain string is quoted directly, which is faster than `JSON.stringify`. */
const uncachedJson = (value: Json) =>
  typeof value === "string" && needsNoEscape.test(value) ? `"${value}"` : stringifyJson(value);

const keyJson = rememberingText((key) => `${JSON.stringify(key)}:`);

function objectJson(object: JsonObject, memberOf: (key: string, value: Json) => string): string {
  let text = "";
  for (const key in object) {
    const value = object[key];
    if (value !== undefined) text += `${text ? "," : "{"}${keyJson(key)}${memberOf(key, value)}`;
  }
  return text ? `${text}}` : "{}";
}

/** All cached text together takes three times this, which in a small heap must be a small part. */
const GENERATION_LENGTH = Math.min(4_000_000, HEAP_BUDGET_BYTES / 64);

const cachedJson = cached<JsonObject>(GENERATION_LENGTH, stringifyJson);
const cachedIfObject = (_key: string, value: Json) => (isJsonObject(value) ? cachedJson(value) : uncachedJson(value));

/**
 * A pod's IP address is a key under `f:status`, so no other pod shares that field set. Its other branches are shared,
 * and are cached one by one.
 */
const fieldSetMemberJson = (key: string, value: Json) =>
  key === "f:status" && isJsonObject(value) ? objectJson(value, cachedIfObject) : cachedIfObject(key, value);
const fieldSetJson = cached<JsonObject>(GENERATION_LENGTH / 2, (set) => objectJson(set, fieldSetMemberJson));

const entryMemberJson = (key: string, value: Json) =>
  key === "fieldsV1" && isJsonObject(value) ? fieldSetJson(value) : uncachedJson(value);

function metadataMemberJson(key: string, value: Json): string {
  if (key !== "managedFields" || !isJsonArray(value)) return uncachedJson(value);
  let list = "";
  for (const entry of value)
    list += (list && ",") + (isJsonObject(entry) ? objectJson(entry, entryMemberJson) : uncachedJson(entry));
  return `[${list}]`;
}

/**
 * Serialises a top-level field. A revision usually shares its spec or status, and its field sets, with the previous
 * one.
 */
function topLevelMemberJson(key: string, value: Json): string {
  if (!isJsonObject(value)) return uncachedJson(value);
  if (key === "metadata") return objectJson(value, metadataMemberJson);
  return key === "spec" || key === "status" ? cachedJson(value) : uncachedJson(value);
}

/**
 * Returns the JSON of an immutable object, and reuses the cached JSON of the parts that it shares with other objects.
 */
export const serialize = (object: object): string => objectJson(object as JsonObject, topLevelMemberJson);
