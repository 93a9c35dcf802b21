// Finds the paths that differ between two versions of an object. It runs on every write, so it skips shared subtrees.

import type { ListSchema, Schema } from "../../model/schema/schema.ts";
import {
  deepEqual,
  isEmptyObject,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  own,
} from "../../model/values/json.ts";
import { type FieldSet, holdsSelf, LEAF } from "./field-set.ts";
import { type FlatChildren, internFieldSet } from "./interning.ts";
import { itemsByStep, stepOfField, stepOfItem } from "./steps.ts";
import { schemaOfField, splitsIntoFields, splitsIntoItems } from "./topology.ts";

export interface ChangedFields {
  /** The paths that were added or modified. */
  readonly written: FieldSet | undefined;
  readonly removed: FieldSet | undefined;
}

export const noChanges: ChangedFields = { written: undefined, removed: undefined };

/** Compares two versions of an object, and leaves out the paths of `skipped` and everything below them. */
export function changesBetween(
  before: JsonObject,
  after: JsonObject,
  schema: Schema,
  skipped?: FieldSet,
): ChangedFields {
  return {
    written: newPaths(before, after, schema, true, skipped),
    removed: newPaths(after, before, schema, false, skipped),
  };
}

const noItems: readonly Json[] = [];
/** Only short lists are compared by position, because the check for repeated keys takes quadratic time. */
const ALIGNED_LENGTH_MAX = 16;

/** Returns the paths that only `after` has. With `modified`, it also returns those whose value differs. */
function newPaths(
  before: Json | undefined,
  after: Json | undefined,
  schema: Schema,
  modified: boolean,
  skipped?: FieldSet,
): FieldSet | undefined {
  if (before === after || after === undefined) return undefined;
  if (typeof after !== "object" || after === null) {
    const holdsParts = after === null && hasParts(before, schema);
    return before === undefined || (modified && !holdsParts) ? LEAF : undefined;
  }
  return compare(before, after, schema, modified, skipped);
}

function hasParts(value: Json | undefined, schema: Schema): boolean {
  if (isJsonArray(value)) return value.length > 0 && splitsIntoItems(schema);
  return isJsonObject(value) && splitsIntoFields(schema, value) && !isEmptyObject(value);
}

function compare(
  before: Json | undefined,
  after: JsonObject | readonly Json[],
  schema: Schema,
  modified: boolean,
  skipped?: FieldSet,
): FieldSet | undefined {
  if (!hasParts(after, schema) && !hasParts(before, schema)) {
    return before === undefined || (modified && !deepEqual(before, after)) ? LEAF : undefined;
  }
  const isRetyped = schema.type === "any" && before !== null && isJsonObject(before) !== isJsonObject(after);
  const hasSelf = before === undefined || (modified && isRetyped);
  const children: FlatChildren = [];
  if (isJsonArray(after)) {
    if (splitsIntoItems(schema)) addItems(children, isJsonArray(before) ? before : noItems, after, schema, modified);
    return internFieldSet(schema, hasSelf, children);
  }
  const earlier = isJsonObject(before) ? before : undefined;
  for (const key in after) {
    const value = after[key];
    const old = earlier && own(earlier, key);
    if (value === old || value === undefined) continue;
    const step = stepOfField(key);
    const skippedBelow = skipped?.[step];
    if (skippedBelow && holdsSelf(skippedBelow)) continue;
    const set = newPaths(old, value, schemaOfField(schema, key), modified, skippedBelow);
    if (set) children.push(step, set);
  }
  return internFieldSet(schema, hasSelf, children);
}

function addItems(
  children: FlatChildren,
  before: readonly Json[],
  after: readonly Json[],
  schema: ListSchema,
  modified: boolean,
): void {
  if (areAligned(before, after, schema)) {
    after.forEach((item, index) => {
      const set = newPaths(before[index], item, schema.items, modified);
      if (set) children.push(stepOfItem(item, schema), set);
    });
    return;
  }
  const earlier = itemsByStep(before, schema);
  for (const [step, items] of itemsByStep(after, schema)) {
    const olds = earlier.get(step) ?? noItems;
    let set: FieldSet | undefined;
    // Items that share a key are owned as one, with no parts.
    if (items.length === 1) set = newPaths(olds.length === 1 ? olds[0] : undefined, items[0], schema.items, modified);
    else if (olds.length < 2 || (modified && !deepEqual(olds, items))) set = LEAF;
    if (set) children.push(step, set);
  }
}

/**
 * Whether both lists have the same distinct keys in the same order. They usually do, and can then be compared by
 * position.
 */
function areAligned(before: readonly Json[], after: readonly Json[], { keys }: ListSchema): boolean {
  if (before.length !== after.length || after.length > ALIGNED_LENGTH_MAX || keys.length === 0) return false;
  const haveSameKey = (a: Json | undefined, b: Json) =>
    isJsonObject(a) && isJsonObject(b) && keys.every((key) => a[key] === b[key]);
  return after.every((item, index) => {
    if (item === before[index]) return true;
    return haveSameKey(before[index], item) && !after.some((other, at) => at !== index && haveSameKey(other, item));
  });
}
