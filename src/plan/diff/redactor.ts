// Formats values for a report, and hides those that come from Secrets.

import { secrets } from "../../model/generated/resources.ts";
import { formatPath } from "../../model/schema/decode-error.ts";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "../../model/values/json.ts";
import { isOfResource, type TypeMeta } from "../../workloads/group-kind.ts";
import type { FieldChange } from "../report/report.ts";
import type { Difference } from "./differences.ts";

const HIDDEN = "(hidden)";
const VALUE_LENGTH_MAX = 160;
/** Shorter values, such as `true` or `5432`, also occur by chance. Inside a Secret they are hidden all the same. */
const DISTINCTIVE_LENGTH = 6;

function valuesIn({ data, stringData }: JsonObject): string[] {
  const texts = (map: Json | undefined) => (isJsonObject(map) ? Object.values(map).map(String) : []);
  const plain = [...texts(stringData), ...texts(data).map((text) => Buffer.from(text, "base64").toString())];
  return [...texts(data), ...plain.flatMap((text) => [text, text.trim(), Buffer.from(text).toString("base64")])];
}

/** The only way by which a value gets into a report. */
export class Redactor {
  readonly #values: readonly string[];

  /** Objects of other kinds than Secret are passed over. */
  constructor(objects: readonly (JsonObject & TypeMeta)[]) {
    const values = objects.filter((object) => isOfResource(object, secrets)).flatMap(valuesIn);
    const spellings = values.flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]);
    this.#values = [...new Set(spellings)]
      .filter((value) => value.length >= DISTINCTIVE_LENGTH)
      .sort((a, b) => b.length - a.length);
  }

  /** Hides the copies of Secrets' values, as in a variable or a connection string. */
  scrub(text: string): string {
    return this.#values.reduce((scrubbed, value) => scrubbed.replaceAll(value, HIDDEN), text);
  }

  format(type: TypeMeta, { path, before, after }: Difference): FieldChange {
    // Tools keep whole copies of an object in its annotations.
    const isPublic =
      !isOfResource(type, secrets) || ["type", "immutable"].includes(String(path[0])) || path[1] === "labels";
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
