// Checks an applied configuration against the schema, and finds the fields that it claims.

import type { ListSchema, Schema } from "../../model/schema/schema.ts";
import { isEmptyObject, isJsonArray, isJsonObject, type Json } from "../../model/values/json.ts";
import { goType, goValue } from "../errors.ts";
import { type FieldSet, type FieldSetChild, fieldSetOf, LEAF, union } from "./field-set.ts";
import { formatStep, itemsByStep, keyOfItem, stepOfItem } from "./steps.ts";
import { isDeclared, schemaOfField, splitsIntoFields, splitsIntoItems } from "./topology.ts";

const PROBLEMS_MAX = 100;

/**
 * Returns the fields that a configuration claims. A struct is claimed only through the fields given in it, but an entry
 * of a map or a list is also claimed itself.
 */
export function claimedFields(value: Json, schema: Schema): FieldSet | undefined {
  const children: FieldSetChild[] = [];
  if (splitsIntoItems(schema)) {
    for (const [step, [item = null, repeat]] of itemsByStep(isJsonArray(value) ? value : [], schema)) {
      children.push([step, union(repeat === undefined ? claimedFields(item, schema.items) : undefined, LEAF) ?? LEAF]);
    }
  } else if (splitsIntoFields(schema, value)) {
    for (const [key, item] of Object.entries(isJsonObject(value) ? value : {})) {
      if (item === undefined) continue;
      const hasSelf = item === null || (isJsonObject(item) && isEmptyObject(item)) || !isDeclared(schema, key);
      const set = union(claimedFields(item, schemaOfField(schema, key)), hasSelf ? LEAF : undefined);
      if (set) children.push([`f:${key}`, set]);
    }
  } else return LEAF;
  return fieldSetOf(false, children);
}

/**
 * Returns upstream's message for the values that do not fit the schema, or undefined if all do. Null fits every type.
 */
export function describeMismatches(config: Json, schema: Schema): string | undefined {
  const problems: string[] = [];
  for (const problem of mismatches(config, schema, "")) if (problems.push(problem) === PROBLEMS_MAX) break;
  return problems.length > 1 ? ["errors:", ...problems].join("\n  ") : problems[0];
}

function* mismatches(value: Json | undefined, schema: Schema, path: string): Generator<string> {
  if (value == null || schema.type === "any" || schema.type === "intOrString") return;
  if (schema.type === "list") {
    if (isJsonArray(value)) yield* itemMismatches(value, schema, path);
    else yield `${path}: expected list, got &{${goValue(value)}}`;
  } else if (schema.type !== "struct" && schema.type !== "map") {
    const problem = scalarMismatch(value, schema.type);
    if (problem) yield `${path}: ${problem}`;
  } else if (!isJsonObject(value)) yield `${path}: expected map, got &{${goValue(value)}}`;
  else {
    for (const key in value) {
      if (schema.type === "struct" && !schema.rest && !schema.fields.has(key) && value[key] !== undefined) {
        return yield `${path}.${key}: field not declared in schema`;
      }
      yield* mismatches(value[key], schemaOfField(schema, key), `${path}.${key}`);
    }
  }
}

function scalarMismatch(value: Json, type: Schema["type"]): string | undefined {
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

function* itemMismatches(items: readonly Json[], schema: ListSchema, path: string): Generator<string> {
  const seen = new Set<string>();
  for (const [index, item] of items.entries()) {
    const problem = keyMismatch(item, schema);
    if (problem) return yield `${path}: element ${index}: associative list ${problem}`;
    const step = schema.listType === "atomic" ? `i:${index}` : stepOfItem(item, schema);
    if (seen.has(step)) yield `${path}: duplicate entries for key ${formatStep(step)}`;
    seen.add(step);
    yield* mismatches(item, schema.items, path + formatStep(step));
  }
}

function keyMismatch(item: Json, schema: ListSchema): string | undefined {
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
