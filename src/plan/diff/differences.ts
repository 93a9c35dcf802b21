// Finds the fields in which two versions of an object differ.
import type { Path } from "../../model/schema/decode-error.ts";
import {
  deepEqual,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  own,
  without,
} from "../../model/values/json.ts";
import { annotationsOf, LAST_APPLIED } from "../../patch/last-applied.ts";

export interface Difference {
  readonly path: Path;
  readonly before: Json | undefined;
  readonly after: Json | undefined;
}

const serverSetMetadata = [
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "managedFields",
  "name",
  "namespace",
];

/** The names of a list's items. Undefined unless every item has a distinct name. */
function namesOf(list: readonly Json[]): string[] | undefined {
  const names = list.flatMap((item) => (isJsonObject(item) && typeof item.name === "string" ? item.name : []));
  return new Set(names).size === list.length ? names : undefined;
}

function listDifferences(before: readonly Json[], after: readonly Json[], path: Path): Difference[] {
  const old = namesOf(before);
  const current = namesOf(after);
  if (!old || !current || (old.length === current.length && !old.some((name) => current.includes(name)))) {
    if (before.length !== after.length || !after.every(isJsonObject)) return [{ path, before, after }];
    return after.flatMap((item, index) => differences(before[index], item, [...path, index]));
  }
  const kept = (names: string[], others: string[]) => names.filter((name) => others.includes(name));
  const isReordered = !deepEqual(kept(old, current), kept(current, old));
  return [
    ...(isReordered ? [{ path, before: old, after: current }] : []),
    ...current.flatMap((name, index) => differences(before[old.indexOf(name)], after[index], [...path, index])),
    ...old.flatMap((name, index) =>
      current.includes(name) ? [] : [{ path: [...path, index], before: before[index], after: undefined }],
    ),
  ];
}

function differences(before: Json | undefined, after: Json | undefined, path: Path): Difference[] {
  if (deepEqual(before ?? undefined, after ?? undefined)) return [];
  // An added or removed list item is one difference, but an added or removed map gives one for each entry.
  const isItem = typeof path.at(-1) === "number";
  const [old, current] = isItem ? [before, after] : [before ?? {}, after ?? {}];
  if (isJsonObject(old) && isJsonObject(current)) {
    const keys = [...new Set([...Object.keys(current), ...Object.keys(old)])];
    if (keys.length > 0) return keys.flatMap((key) => differences(own(old, key), own(current, key), [...path, key]));
  }
  return isJsonArray(before) && isJsonArray(after) ? listDifferences(before, after, path) : [{ path, before, after }];
}

function authoredPartOf(object: JsonObject): JsonObject {
  const metadata = without(isJsonObject(object.metadata) ? object.metadata : {}, ...serverSetMetadata);
  const annotations = without(annotationsOf(object), LAST_APPLIED, "deprecated.daemonset.template.generation");
  return { ...without(object, "apiVersion", "kind", "status"), metadata: { ...metadata, annotations } };
}

/** Compares what a user writes, and so ignores the status and the metadata that the server or kubectl maintains. */
export function differencesOf(before: JsonObject, after: JsonObject): Difference[] {
  return differences(authoredPartOf(before), authoredPartOf(after), []);
}

/** A server converts between the versions of a built-in kind. For a custom kind, a new version is part of the change. */
export function versionDifferencesOf(before: JsonObject, after: JsonObject): Difference[] {
  return differences(before.apiVersion, after.apiVersion, ["apiVersion"]);
}
