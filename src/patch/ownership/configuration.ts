// An applied configuration: whether it fits the schema, and which fields it claims.

import type { ListSchema, Schema } from "../../model/schema/schema.ts";
import { isEmptyObject, isJsonArray, isJsonObject, type Json } from "../../model/values/json.ts";
import { goType, goValue } from "../faults.ts";
import { type Branch, type FieldSet, fieldSetOf, LEAF, union } from "./field-set.ts";
import { formatStep, itemsByStep, keyOfItem, stepOfItem } from "./steps.ts";
import { isDeclared, schemaOfField, splitsIntoFields, splitsIntoItems } from "./topology.ts";

const PROBLEMS_MAX = 100;

/** Naming a struct claims only the fields given in it. An entry of a map or a list is also claimed itself. */
export function claimedFields(value: Json, schema: Schema): FieldSet | undefined {
  const branches: Branch[] = [];
  if (splitsIntoItems(schema)) {
    for (const [step, [item = null, repeat]] of itemsByStep(isJsonArray(value) ? value : [], schema)) {
      branches.push([step, union(repeat === undefined ? claimedFields(item, schema.items) : undefined, LEAF) ?? LEAF]);
    }
  } else if (splitsIntoFields(schema, value)) {
    for (const [key, item] of Object.entries(isJsonObject(value) ? value : {})) {
      if (item === undefined) continue;
      const hasSelf = item === null || (isJsonObject(item) && isEmptyObject(item)) || !isDeclared(schema, key);
      const set = union(claimedFields(item, schemaOfField(schema, key)), hasSelf ? LEAF : undefined);
      if (set) branches.push([`f:${key}`, set]);
    }
  } else return LEAF;
  return fieldSetOf(false, branches);
}

/** Upstream's account of what does not fit, if anything. Null fits everywhere. */
export function describeMisfit(config: Json, schema: Schema): string | undefined {
  const problems: string[] = [];
  for (const problem of misfits(config, schema, "")) if (problems.push(problem) === PROBLEMS_MAX) break;
  return problems.length > 1 ? ["errors:", ...problems].join("\n  ") : problems[0];
}

function* misfits(value: Json | undefined, schema: Schema, path: string): Generator<string> {
  if (value == null || schema.type === "any" || schema.type === "intOrString") return;
  if (schema.type === "list") {
    if (isJsonArray(value)) yield* itemMisfits(value, schema, path);
    else yield `${path}: expected list, got &{${goValue(value)}}`;
  } else if (schema.type !== "struct" && schema.type !== "map") {
    const problem = scalarMisfit(value, schema.type);
    if (problem) yield `${path}: ${problem}`;
  } else if (!isJsonObject(value)) yield `${path}: expected map, got &{${goValue(value)}}`;
  else {
    for (const key in value) {
      if (schema.type === "struct" && !schema.rest && !schema.fields.has(key) && value[key] !== undefined) {
        return yield `${path}.${key}: field not declared in schema`;
      }
      yield* misfits(value[key], schemaOfField(schema, key), `${path}.${key}`);
    }
  }
}

function scalarMisfit(value: Json, type: Schema["type"]): string | undefined {
  if (type === "int32" || type === "int64" || type === "double") {
    const isNumber = typeof value === "number" || typeof value === "bigint";
    return isNumber ? undefined : `expected numeric (int or float), got ${goType(value)}`;
  }
  if (type === "boolean") return typeof value === type ? undefined : `expected boolean, got &{${goValue(value)}}`;
  if (type === "string" || type === "bytes") {
    return typeof value === "string"
      ? undefined
      : `expected string, got &value.valueUnstructured{Value:${goValue(value)}}`;
  }
  return typeof value === "object" ? `expected any scalar, got &{${goValue(value)}}` : undefined;
}

function* itemMisfits(items: readonly Json[], schema: ListSchema, path: string): Generator<string> {
  const seen = new Set<string>();
  for (const [index, item] of items.entries()) {
    const problem = keyMisfit(item, schema);
    if (problem) return yield `${path}: element ${index}: associative list ${problem}`;
    const step = schema.listType === "atomic" ? `i:${index}` : stepOfItem(item, schema);
    if (seen.has(step)) yield `${path}: duplicate entries for key ${formatStep(step)}`;
    seen.add(step);
    yield* misfits(item, schema.items, path + formatStep(step));
  }
}

function keyMisfit(item: Json, schema: ListSchema): string | undefined {
  if (schema.listType === "atomic") return undefined;
  if (schema.listType === "set") {
    if (typeof item !== "object") return undefined;
    const found = item === null ? "an explicit null" : `a ${isJsonArray(item) ? "list" : "map"} type`;
    return `without keys has an element that's ${found}`;
  }
  if (item === null) return "with keys may not have a null element";
  if (!isJsonObject(item)) return "with keys may not have non-map elements";
  if (!isEmptyObject(keyOfItem(item, schema))) return undefined;
  const keys = schema.keys.map((key) => JSON.stringify(key)).join(" ");
  return `with keys has an element that omits all key fields [${keys}] (and doesn't have default values for any key fields)`;
}
