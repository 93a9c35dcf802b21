// Removes the fields that a manager applied last time and has now left out, unless another manager owns them.

import type { Schema } from "../../model/schema/schema.ts";
import { isEmptyObject, isJsonArray, isJsonObject, type Json, type JsonObject } from "../../model/values/json.ts";
import { ObjectEdit, reuseList } from "../edit.ts";
import { claimedFields } from "./configuration.ts";
import {
  childrenOf,
  difference,
  type FieldSet,
  type FieldSetChild,
  fieldSetOf,
  holdsSelf,
  intersection,
  LEAF,
  union,
} from "./field-set.ts";
import { stepOfItem } from "./steps.ts";
import { isDeclared, schemaOfField, schemaOfStep, splitsIntoFields, splitsIntoItems } from "./topology.ts";

/** `applied` is what this manager applied last time. `owned` is what all managers own now, including this one. */
export function prune(merged: JsonObject, applied: FieldSet, owned: FieldSet | undefined, schema: Schema): JsonObject {
  if (!difference(applied, owned)) return merged;
  const pathsOf = (value: Json) => withEnclosingFields(claimedFields(value, schema), schema);
  const all = pathsOf(merged);
  const previous = withEnclosingFields(applied, schema);
  const untouched = pathsOf(remove(merged, previous, schema));
  const wanted = union(untouched, withEnclosingFields(owned, schema));
  const surviving = pathsOf(remove(merged, difference(all, wanted), schema));
  // A field with no owner, such as a default, is removed only along with a field that this manager had applied.
  return remove(merged, intersection(difference(all, surviving), previous), schema) as JsonObject;
}

/**
 * Adds the structs that enclose each field, because owning a field keeps them. List items and map entries are not
 * added.
 */
function withEnclosingFields(set: FieldSet | undefined, schema: Schema, isField = false): FieldSet | undefined {
  if (!set || isEmptyObject(set)) return set;
  const children = childrenOf(set).map(([step, child]): FieldSetChild => {
    const isChildField = step.startsWith("f:") && isDeclared(schema, step.slice(2));
    return [step, withEnclosingFields(child, schemaOfStep(schema, step), isChildField) ?? LEAF];
  });
  return fieldSetOf(isField || holdsSelf(set), children);
}

/** Removes paths from a value. A collection that loses all its items becomes null. */
function remove(value: Json, paths: FieldSet | undefined, schema: Schema): Json {
  if (!paths) return value;
  if (isJsonArray(value) && splitsIntoItems(schema)) {
    const items = value.flatMap((item) => {
      const below = paths[stepOfItem(item, schema)];
      return below && holdsSelf(below) ? [] : [remove(item, below, schema.items)];
    });
    return items.length > 0 ? reuseList(value, items) : null;
  }
  if (!isJsonObject(value) || !splitsIntoFields(schema, value)) return value;
  const edit = new ObjectEdit(value);
  for (const [step, below] of childrenOf(paths)) {
    const key = step.slice(2);
    const item = edit.get(key);
    if (item === undefined) continue;
    edit.set(key, holdsSelf(below) ? undefined : remove(item, below, schemaOfField(schema, key)));
  }
  return isEmptyObject(edit.result) ? null : edit.result;
}

/** Adapts a set to a changed schema. If a CRD makes a field atomic, whoever owned a part of it now owns all of it. */
export function fitToSchema(set: FieldSet, schema: Schema): FieldSet {
  if (isEmptyObject(set) || schema.type === "any") return set;
  if (!splitsIntoItems(schema) && !splitsIntoFields(schema, undefined)) return LEAF;
  const children = childrenOf(set).map(
    ([step, child]): FieldSetChild => [step, fitToSchema(child, schemaOfStep(schema, step))],
  );
  return children.every(([step, child]) => child === set[step]) ? set : (fieldSetOf(holdsSelf(set), children) ?? set);
}
