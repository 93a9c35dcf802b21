// One step of a path, as `fieldsV1` spells it: `f:name` for a field, `k:{"name":"web"}` for an item of a keyed list,
// `v:"a"` for an item of a set, and `i:3` for a position. The step `.` is the place itself.

import type { ListSchema } from "../../model/schema/schema.ts";
import {
  compareText,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  own,
  stringifyJson,
} from "../../model/values/json.ts";
import { rememberingText } from "../../model/values/memoize.ts";
import { parseJson } from "../../wire/json.ts";
import { stringifyAsGo } from "../last-applied.ts";

export const SELF = ".";

// Steps are cached, because the same few keys, such as the types of conditions, occur in every write.
export const stepOfField = rememberingText((name) => `f:${name}`);
const stepsByKey = rememberingText((key) => rememberingText((value) => `k:${stringifyAsGo({ [key]: value })}`));
const contentOf = rememberingText((step): Json => parseJson(step.slice(2)));

/** Returns the key fields of a list item. A key field that is left out counts as its default. */
export function keyOfItem(item: Json, { keys, items }: ListSchema): JsonObject {
  const entries = keys.flatMap((name) => {
    const given = isJsonObject(item) ? own(item, name) : undefined;
    const value = given === undefined && items.type === "struct" ? items.fields.get(name)?.default : given;
    return value === undefined ? [] : [[name, value] as const];
  });
  return Object.fromEntries(entries);
}

export function stepOfItem(item: Json, schema: ListSchema): string {
  if (schema.listType === "set") return `v:${stringifyAsGo(item)}`;
  const [key] = schema.keys;
  const value = key !== undefined && schema.keys.length === 1 && isJsonObject(item) ? item[key] : undefined;
  if (key !== undefined && typeof value === "string") return stepsByKey(key)(value);
  return `k:${stringifyAsGo(keyOfItem(item, schema))}`;
}

/** Groups a list's items by their step. Several items may have the same key, such as two variables with one name. */
export function itemsByStep(items: readonly Json[], schema: ListSchema): Map<string, Json[]> {
  const groups = new Map<string, Json[]>();
  for (const item of items) {
    const step = stepOfItem(item, schema);
    if (!groups.get(step)?.push(item)) groups.set(step, [item]);
  }
  return groups;
}

/** Returns the canonical spelling of a step that a client wrote, or undefined if it is malformed. */
export function respellStep(step: string): string | undefined {
  if (step === SELF || step.startsWith("f:")) return step;
  if (!/^(k:\s*\{|v:|i:\d+$)/.test(step)) return undefined;
  try {
    // A step with a large integer is kept as it was written, because parsing would round the integer.
    const respelt = step.slice(0, 2) + stringifyAsGo(contentOf(step));
    return /\d{16}/.test(step) ? step : respelt;
  } catch {
    return undefined;
  }
}

const stepKinds = ".fkvi";

/** Compares steps in upstream's order, which is by value and not by text: port 80 comes before port 443. */
export function compareSteps(a: string, b: string): number {
  if (a[0] !== b[0]) return stepKinds.indexOf(a.charAt(0)) - stepKinds.indexOf(b.charAt(0));
  return a[0] === "f" || a === b ? compareText(a, b) : compareValues(contentOf(a), contentOf(b));
}

function rankOf(value: Json | undefined): number {
  if (typeof value !== "object") return ["number", "string", "boolean"].indexOf(typeof value);
  return isJsonArray(value) ? 3 : value === null ? 5 : 4;
}

function compareValues(a: Json | undefined, b: Json | undefined): number {
  if (rankOf(a) !== rankOf(b)) return rankOf(a) - rankOf(b);
  if (typeof a === "string") return compareText(a, b as string);
  if (typeof a !== "object" || a === null) return Number(a) - Number(b);
  const left = a as JsonObject;
  const right = b as JsonObject;
  const names = Object.keys(right);
  let index = 0;
  for (const name in left) {
    const other = names[index++];
    const order = other === undefined ? 1 : compareText(name, other) || compareValues(left[name], right[other]);
    if (order !== 0) return order;
  }
  return index - names.length;
}

/** Formats a step for a message: `.ports`, `[port=80,protocol="TCP"]` or `[="a"]`. */
export function formatStep(step: string): string {
  if (step.startsWith("f:")) return `.${step.slice(2)}`;
  const content = contentOf(step);
  if (step.startsWith("v:")) return `[=${stringifyJson(content)}]`;
  if (!isJsonObject(content)) return `[${content}]`;
  return `[${Object.entries(content)
    .map(([name, value]) => `${name}=${stringifyJson(value)}`)
    .join(",")}]`;
}
