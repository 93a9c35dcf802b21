import { isJsonArray, isJsonObject, type Json, type JsonObject, stringifyJson } from "../model/values/json.ts";
import { rememberingText } from "../model/values/memoize.ts";

/** Remembers the texts of recent objects, in two generations: keeping all would double a large cluster's memory. */
function remembering<T extends object>(generationSize: number, serialize: (value: T) => string): (value: T) => string {
  let recent = new WeakMap<T, string>();
  let older = new WeakMap<T, string>();
  let recentCount = 0;
  return (value) => {
    let text = recent.get(value) ?? older.get(value);
    if (text !== undefined) return text;
    text = serialize(value);
    if (recentCount++ === generationSize) [older, recent, recentCount] = [recent, new WeakMap(), 1];
    recent.set(value, text);
    return text;
  };
}

const needsNoEscape = /^[ !#-[\]-~]*$/;

/** Starting the native writer costs more than a short string does. */
const wholeOf = (value: Json) =>
  typeof value === "string" && needsNoEscape.test(value) ? `"${value}"` : stringifyJson(value);

const labelOf = rememberingText((key) => `${JSON.stringify(key)}:`);

function objectOf(object: JsonObject, memberOf: (key: string, value: Json) => string): string {
  let text = "";
  for (const key in object) {
    const value = object[key];
    if (value !== undefined) text += `${text ? "," : "{"}${labelOf(key)}${memberOf(key, value)}`;
  }
  return text ? `${text}}` : "{}";
}

const sharedPartOf = remembering<JsonObject>(4_096, stringifyJson);
const sharedIfObject = (_key: string, value: Json) => (isJsonObject(value) ? sharedPartOf(value) : wholeOf(value));

/** A pod's address is a key in the set of its status, so that set is its own, but not the branches beside the key. */
const inFieldSet = (key: string, value: Json) =>
  key === "f:status" && isJsonObject(value) ? objectOf(value, sharedIfObject) : sharedIfObject(key, value);
const fieldSetOf = remembering<JsonObject>(1_024, (set) => objectOf(set, inFieldSet));

const inEntry = (key: string, value: Json) =>
  key === "fieldsV1" && isJsonObject(value) ? fieldSetOf(value) : wholeOf(value);

function inMetadata(key: string, value: Json): string {
  if (key !== "managedFields" || !isJsonArray(value)) return wholeOf(value);
  let list = "";
  for (const entry of value) list += (list && ",") + (isJsonObject(entry) ? objectOf(entry, inEntry) : wholeOf(entry));
  return `[${list}]`;
}

/** Most of a revision is shared with the one before it: the spec or the status, and the sets of managed fields. */
function inObject(key: string, value: Json): string {
  if (!isJsonObject(value)) return wholeOf(value);
  if (key === "metadata") return objectOf(value, inMetadata);
  return key === "spec" || key === "status" ? sharedPartOf(value) : wholeOf(value);
}

/** The JSON of an immutable object, from the remembered texts of the parts that it shares with others. */
export const serialize = (object: object): string => objectOf(object as JsonObject, inObject);
