// Formats values for a report, and hides those that come from Secrets.

import { secrets } from "../../model/generated/resources.ts";
import { formatPath } from "../../model/schema/decode-error.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject, stringifyJson } from "../../model/values/json.ts";
import { stringifyYaml } from "../../wire/yaml.ts";
import { isOfResource, type TypeMeta } from "../../workloads/group-kind.ts";
import type { FieldChange } from "../report/report.ts";
import type { Difference } from "./differences.ts";
import { lineDiffOf } from "./line-diff.ts";

const HIDDEN = "(hidden)";
const VALUE_LENGTH_MAX = 160;
/**
 * A Secret's value is hidden in other objects only from this length up, because `true` or `5432` also occurs by chance.
 * In the Secret itself every value is hidden.
 */
const SCRUBBED_LENGTH_MIN = 6;

const hasLines = (value: Json | undefined) => typeof value === "string" && value.trimEnd().includes("\n");

function valuesIn({ data, stringData }: JsonObject): string[] {
  const texts = (map: Json | undefined) => (isJsonObject(map) ? Object.values(map).map(String) : []);
  const plain = [...texts(stringData), ...texts(data).map((text) => Buffer.from(text, "base64").toString())];
  return [...texts(data), ...plain.flatMap((text) => [text, text.trim(), Buffer.from(text).toString("base64")])];
}

/** Every value from an object must pass through a Redactor on its way into a report. */
export class Redactor {
  readonly #values: readonly string[];

  /** Collects the values of the Secrets among these objects. */
  constructor(objects: readonly (JsonObject & TypeMeta)[]) {
    const values = objects.filter((object) => isOfResource(object, secrets)).flatMap(valuesIn);
    const escapedForms = values.flatMap((value) => [value, JSON.stringify(value).slice(1, -1)]);
    this.#values = [...new Set(escapedForms)]
      .filter((value) => value.length >= SCRUBBED_LENGTH_MIN)
      .sort((a, b) => b.length - a.length);
  }

  /** Hides a Secret's value wherever it occurs in the text, as in an environment variable or a connection string. */
  scrub(text: string): string {
    return this.#values.reduce((scrubbed, value) => scrubbed.replaceAll(value, HIDDEN), text);
  }

  format(type: TypeMeta, { path, before, after }: Difference): FieldChange {
    // A Secret's annotations are hidden too, because tools such as kubectl keep a copy of the object there.
    const isPublic =
      !isOfResource(type, secrets) || ["type", "immutable"].includes(String(path[0])) || path[1] === "labels";
    const textOf = (value: Json | undefined) => {
      if (value === undefined || value === null) return undefined;
      return isPublic ? this.scrub(stringifyJson(value)) : HIDDEN;
    };
    const old = textOf(before);
    const current = textOf(after);
    // Long values are shortened to the part around their first difference.
    let common = 0;
    while (old && current && common < old.length && old[common] === current[common]) common++;
    const change = { field: formatPath(path), before: excerpt(old, common), after: excerpt(current, common) };
    const isShownWhole = change.before === old && change.after === current && ![before, after].some(hasLines);
    if (!isPublic || isShownWhole) return change;
    return { ...change, diff: lineDiffOf(this.#linesOf(before), this.#linesOf(after)) };
  }

  /** Lays a value out in lines, so that a diff can show each of its edits. */
  #linesOf(value: Json | undefined): string {
    if (value === undefined || value === null) return "";
    // The values are hidden before the layout, which could put line breaks into one.
    if (typeof value !== "string") return stringifyYaml(this.#scrubbed(value));
    return hasLines(value) ? this.scrub(value) : this.scrub(value).replace(/[,;]\s?/g, "$&\n");
  }

  #scrubbed(value: Json | undefined): Json | undefined {
    if (isJsonArray(value)) return value.map((item) => this.#scrubbed(item) ?? null);
    if (!isJsonObject(value)) {
      const text = this.scrub(String(value));
      return text === String(value) ? value : text;
    }
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [this.scrub(key), this.#scrubbed(inner)]));
  }
}

function excerpt(text: string | undefined, focus: number): string | undefined {
  if (text === undefined || text.length <= VALUE_LENGTH_MAX) return text;
  const start = focus > VALUE_LENGTH_MAX / 2 ? focus - VALUE_LENGTH_MAX / 4 : 0;
  const end = start + VALUE_LENGTH_MAX;
  return `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
}
