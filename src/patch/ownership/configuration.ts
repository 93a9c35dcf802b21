// Checks an applied configuration against the schema, and finds the fields that it claims.

import { type FieldCause, unknownFieldCause } from "../../model/meta/field-cause.ts";
import type { Path } from "../../model/schema/decode-error.ts";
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

/** The paths of the lists, maps and structs in a configuration that it would replace whole. */
export function atomicPathsIn(value: Json | undefined, schema: Schema, path = ""): string[] {
  if (typeof value !== "object" || value === null || schema.type === "any") return [];
  if (!splitsIntoItems(schema) && !splitsIntoFields(schema, value)) return [path];
  return Object.entries(value).flatMap(([key, item]) =>
    schema.type === "list"
      ? atomicPathsIn(item, schema.items, `${path}[${key}]`)
      : atomicPathsIn(item, schemaOfField(schema, key), `${path}.${key}`),
  );
}

/** A value that does not fit the schema. */
interface Mismatch {
  readonly text: string;
  /** The path of the field, if the mismatch is that the schema does not declare it. */
  readonly unknownField?: Path;
  readonly isDuplicate?: boolean;
}

export interface MismatchReport {
  /** Upstream's message for all the values that do not fit. */
  readonly message: string;
  readonly fieldCauses: readonly FieldCause[];
}

/** Checks a configuration against the schema, and returns undefined if all its values fit. Null fits every type. */
export function describeMismatches(
  config: Json,
  schema: Schema,
  { allowsDuplicates = false } = {},
): MismatchReport | undefined {
  const found: Mismatch[] = [];
  for (const mismatch of mismatches(config, schema, "", [])) {
    if (mismatch.isDuplicate && allowsDuplicates) continue;
    if (found.push(mismatch) === PROBLEMS_MAX) break;
  }
  if (found.length === 0) return undefined;
  const texts = found.map(({ text }) => text);
  return {
    message: (texts.length > 1 ? ["errors:", ...texts] : texts).join("\n  "),
    fieldCauses: found.flatMap(({ unknownField }) => (unknownField ? unknownFieldCause(unknownField) : [])),
  };
}

/** `field` is `path` as upstream prints it, with list items named by their keys. */
function* mismatches(value: Json | undefined, schema: Schema, field: string, path: Path): Generator<Mismatch> {
  if (value == null || schema.type === "any" || schema.type === "intOrString") return;
  if (schema.type === "list") {
    if (isJsonArray(value)) yield* listMismatches(value, schema, field, path);
    else yield { text: `${field}: expected list, got &{${goValue(value)}}` };
  } else if (schema.type !== "struct" && schema.type !== "map") {
    const problem = scalarMismatch(value, schema.type);
    if (problem) yield { text: `${field}: ${problem}` };
  } else if (!isJsonObject(value)) yield { text: `${field}: expected map, got &{${goValue(value)}}` };
  else {
    for (const key in value) {
      if (schema.type === "struct" && !schema.rest && !schema.fields.has(key) && value[key] !== undefined) {
        return yield { text: `${field}.${key}: field not declared in schema`, unknownField: [...path, key] };
      }
      yield* mismatches(value[key], schemaOfField(schema, key), `${field}.${key}`, [...path, key]);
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

/** The lists that fit, each with its schema. A stored object is checked at each write, and shares most lists with the last. */
const fittingLists = new WeakMap<readonly Json[], ListSchema>();

function* listMismatches(items: readonly Json[], schema: ListSchema, field: string, path: Path): Generator<Mismatch> {
  if (fittingLists.get(items) === schema) return;
  let fits = true;
  for (const mismatch of itemMismatches(items, schema, field, path)) {
    fits = false;
    yield mismatch;
  }
  if (fits) fittingLists.set(items, schema);
}

function* itemMismatches(items: readonly Json[], schema: ListSchema, field: string, path: Path): Generator<Mismatch> {
  const seen = new Set<string>();
  for (const [index, item] of items.entries()) {
    const problem = keyMismatch(item, schema);
    if (problem) return yield { text: `${field}: element ${index}: associative list ${problem}` };
    const step = schema.listType === "atomic" ? `i:${index}` : stepOfItem(item, schema);
    if (seen.has(step)) yield { text: `${field}: duplicate entries for key ${formatStep(step)}`, isDuplicate: true };
    seen.add(step);
    yield* mismatches(item, schema.items, field + formatStep(step), [...path, index]);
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
