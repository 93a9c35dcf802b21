// The fields in which two versions of an object differ, and how to show them without giving a Secret away.
import { formatPath, type Path } from "../../model/schema/decode-error.ts";
import {
  deepEqual,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  own,
  stringifyJson,
  without,
} from "../../model/values/json.ts";
import { annotationsOf, LAST_APPLIED } from "../../patch/last-applied.ts";
import type { FieldChange } from "../report/report.ts";

export interface Difference {
  readonly path: Path;
  readonly before: Json | undefined;
  readonly after: Json | undefined;
}

const HIDDEN = "(hidden)";
const VALUE_LENGTH_MAX = 160;
/** Shorter values, such as `true` or `5432`, also occur by chance. Inside a Secret they are hidden all the same. */
const DISTINCTIVE_LENGTH = 6;
const bookkeeping = ["uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "name", "namespace"];

/** The names of a list's items, if each has its own. */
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
  // An item of a list comes or goes as a whole. The entries of a map are told one by one.
  const isItem = typeof path.at(-1) === "number";
  const [old, current] = isItem ? [before, after] : [before ?? {}, after ?? {}];
  if (isJsonObject(old) && isJsonObject(current)) {
    const keys = [...new Set([...Object.keys(current), ...Object.keys(old)])];
    if (keys.length > 0) return keys.flatMap((key) => differences(own(old, key), own(current, key), [...path, key]));
  }
  return isJsonArray(before) && isJsonArray(after) ? listDifferences(before, after, path) : [{ path, before, after }];
}

function authoredPartOf(object: JsonObject): JsonObject {
  const metadata = without(isJsonObject(object.metadata) ? object.metadata : {}, ...bookkeeping);
  const annotations = without(annotationsOf(object), LAST_APPLIED, "deprecated.daemonset.template.generation");
  return { ...without(object, "apiVersion", "kind", "status"), metadata: { ...metadata, annotations } };
}

/** Leaves out the status and what the server or kubectl keeps for itself. */
export function differencesOf(before: JsonObject, after: JsonObject): Difference[] {
  return differences(authoredPartOf(before), authoredPartOf(after), []);
}

function valuesIn({ data, stringData }: JsonObject): string[] {
  const texts = (map: Json | undefined) => (isJsonObject(map) ? Object.values(map).map(String) : []);
  const plain = [...texts(stringData), ...texts(data).map((text) => Buffer.from(text, "base64").toString())];
  return [...texts(data), ...plain.flatMap((text) => [text, text.trim(), Buffer.from(text).toString("base64")])];
}

/** The only way by which a value gets into a report. */
export class Redactor {
  readonly #values: readonly string[];

  /** Objects of other kinds than Secret are passed over. */
  constructor(objects: readonly JsonObject[]) {
    const values = objects.filter(({ kind }) => kind === "Secret").flatMap(valuesIn);
    const spellings = values.flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]);
    this.#values = [...new Set(spellings)]
      .filter((value) => value.length >= DISTINCTIVE_LENGTH)
      .sort((a, b) => b.length - a.length);
  }

  /** Hides the copies of Secrets' values, as in a variable or a connection string. */
  scrub(text: string): string {
    return this.#values.reduce((scrubbed, value) => scrubbed.replaceAll(value, HIDDEN), text);
  }

  show(kind: string, { path, before, after }: Difference): FieldChange {
    // Tools keep whole copies of an object in its annotations.
    const isPublic = kind !== "Secret" || ["type", "immutable"].includes(String(path[0])) || path[1] === "labels";
    const textOf = (value: Json | undefined) => {
      if (value === undefined || value === null) return undefined;
      return isPublic ? this.scrub(stringifyJson(value)) : HIDDEN;
    };
    const old = textOf(before);
    const current = textOf(after);
    // Two long texts are cut around the place where they part.
    let common = 0;
    while (old && current && common < old.length && old[common] === current[common]) common++;
    return { field: formatPath(path), before: excerpt(old, common), after: excerpt(current, common) };
  }
}

function excerpt(text: string | undefined, focus: number): string | undefined {
  if (text === undefined || text.length <= VALUE_LENGTH_MAX) return text;
  const start = focus > VALUE_LENGTH_MAX / 2 ? focus - VALUE_LENGTH_MAX / 4 : 0;
  const end = start + VALUE_LENGTH_MAX;
  return `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
}
