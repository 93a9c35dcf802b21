// Removes the fields that a manager applied last time and has now left out, unless another manager owns them.

import type { ManagedFieldsEntry } from "../../model/generated/types.ts";
import type { Schema } from "../../model/schema/schema.ts";
import { isEmptyObject, isJsonArray, isJsonObject, type Json, type JsonObject } from "../../model/values/json.ts";
import { ObjectEdit, reuseList } from "../edit.ts";
import { claimedFields } from "./configuration.ts";
import { fieldsOf } from "./entries.ts";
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
import { type Convert, failedTo, inVersion, type Versioned } from "./versions.ts";
import type { ManagedWrite } from "./write.ts";

const pathsOf = ({ object, schema }: Versioned) => withEnclosingFields(claimedFields(object, schema), schema);

const without = ({ object, schema }: Versioned, paths: FieldSet | undefined): Versioned => ({
  object: remove(object, paths, schema) as JsonObject,
  schema,
});

/**
 * `previous` is what this manager applied last time. `owned` is what all managers own now, including this one. The
 * fields go in the version in which they were applied, and each version's owners then take theirs back.
 */
export async function prune(
  merged: JsonObject,
  previous: ManagedFieldsEntry,
  owned: ReadonlyMap<string, FieldSet | undefined>,
  write: ManagedWrite,
  convert: Convert,
): Promise<JsonObject> {
  const { apiVersion: lastVersion = "" } = previous;
  if (lastVersion === write.apiVersion && !difference(fieldsOf(previous), owned.get(lastVersion))) return merged;
  const as = async (apiVersion: string, { object, schema }: Versioned) =>
    (await inVersion(object, apiVersion, convert)) ?? { object, schema };

  const original = await as(lastVersion, { object: merged, schema: write.schema }).catch(
    failedTo("convert merged object to last applied version"),
  );
  const applied = withEnclosingFields(fieldsOf(previous), original.schema);
  let kept = without(original, applied);
  for (const apiVersion of new Set([lastVersion, ...owned.keys()])) {
    if (!owned.has(apiVersion)) continue;
    const whole = await as(apiVersion, original);
    const wanted = union(pathsOf(await as(apiVersion, kept)), withEnclosingFields(owned.get(apiVersion), whole.schema));
    kept = without(whole, difference(pathsOf(whole), wanted));
  }
  // A field with no owner, such as a default, is removed only along with a field that this manager had applied.
  const lost = difference(pathsOf(original), pathsOf(await as(lastVersion, kept)));
  return (await as(write.apiVersion, without(original, intersection(lost, applied)))).object;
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
