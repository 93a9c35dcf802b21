import type { ManagedFieldsEntry, ObjectMeta } from "../model/generated/types.ts";
import { isJsonObject, type JsonObject, stringifyJson } from "../model/json.ts";

/** Remembers the texts of recent objects, in two generations: keeping all would double a large cluster's memory. */
function remembering<T extends object>(generationSize: number, serialize: (value: T) => string): (value: T) => string {
  let [recent, older, recentCount] = [new WeakMap<T, string>(), new WeakMap<T, string>(), 0];
  return (value) => {
    let text = recent.get(value) ?? older.get(value);
    if (text !== undefined) return text;
    text = serialize(value);
    if (recentCount++ === generationSize) [older, recent, recentCount] = [recent, new WeakMap(), 1];
    recent.set(value, text);
    return text;
  };
}

/** Every map in metadata holds strings, so only the field itself can look like this. */
const withZeroReplaced = (text: string, field: string, value: string) => {
  const end = text.indexOf(`"${field}":0`) + field.length + 3;
  return text.slice(0, end) + value + text.slice(end + 1);
};

const partOf = remembering<object>(2_048, stringifyJson);

const entryOf = remembering<ManagedFieldsEntry>(2_048, (entry) =>
  isJsonObject(entry.fieldsV1)
    ? withZeroReplaced(stringifyJson({ ...entry, fieldsV1: 0 }), "fieldsV1", partOf(entry.fieldsV1))
    : stringifyJson(entry),
);

function metadataOf(metadata: ObjectMeta, entries: readonly ManagedFieldsEntry[]): string {
  let list = "";
  for (const entry of entries) list += (list && ",") + entryOf(entry);
  return withZeroReplaced(stringifyJson({ ...metadata, managedFields: 0 }), "managedFields", `[${list}]`);
}

/** Most of a revision is shared with the one before it: the spec or the status, and the managed fields. */
function fromParts(object: JsonObject): string {
  const metadata = object.metadata as ObjectMeta | undefined;
  if (!Array.isArray(metadata?.managedFields)) return stringifyJson(object);
  let text = "";
  for (const key in object) {
    const value = object[key];
    if (value === undefined) continue;
    const isPart = (key === "spec" || key === "status") && isJsonObject(value);
    const json =
      key === "metadata" ? metadataOf(metadata, metadata.managedFields) : isPart ? partOf(value) : stringifyJson(value);
    text += `${text ? "," : "{"}${JSON.stringify(key)}:${json}`;
  }
  return `${text}}`;
}

/** The JSON of an immutable object, made once for the log, the reply and every watcher of a revision. */
export const serializeOnce: (object: object) => string = remembering(1_024, (object) =>
  fromParts(object as JsonObject),
);
