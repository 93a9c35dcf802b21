// Merges an applied configuration into the live object.

import type { ListSchema, Schema } from "../../model/schema/schema.ts";
import { deepEqual, isEmptyObject, isJsonArray, isJsonObject, type Json } from "../../model/values/json.ts";
import { ObjectEdit, reuseList } from "../edit.ts";
import { itemsByStep, stepOfItem } from "./steps.ts";
import { schemaOfField, splitsIntoFields, splitsIntoItems } from "./topology.ts";

/** Merging never removes a field or an item: null or an empty collection leaves the live ones in place. */
export function mergeConfiguration(live: Json | undefined, config: Json, schema: Schema): Json {
  if (isJsonArray(live) && live.length > 0 && splitsIntoItems(schema)) {
    return isJsonArray(config) ? reuseList(live, mergeItems(live, config, schema)) : live;
  }
  if (isJsonObject(live) && !isEmptyObject(live) && splitsIntoFields(schema, config)) {
    const edit = new ObjectEdit(live);
    for (const [key, value] of Object.entries(isJsonObject(config) ? config : {})) {
      if (value !== undefined) edit.set(key, mergeConfiguration(edit.get(key), value, schemaOfField(schema, key)));
    }
    return edit.result;
  }
  return live !== undefined && deepEqual(live, config) ? live : config;
}

/**
 * Configured items take the configuration's order. Any other item stays ahead of the configured item that it preceded,
 * and ahead of new ones: live [a, x, b] with the configuration [a, new, b] gives [a, x, new, b].
 */
function mergeItems(live: readonly Json[], config: readonly Json[], schema: ListSchema): Json[] {
  const liveItems = itemsByStep(live, schema);
  const configured = itemsByStep(config, schema);
  const unplaced = live.map((item) => ({ item, step: stepOfItem(item, schema) })).reverse();
  const shared = [...configured.keys()].filter((step) => liveItems.has(step)).reverse();
  const result: Json[] = [];
  for (const [step, [item = null]] of configured) {
    const nextShared = shared.at(-1);
    for (let head = unplaced.at(-1); head && head.step !== nextShared; head = unplaced.at(-1)) {
      unplaced.pop();
      if (!configured.has(head.step)) result.push(head.item);
      // No item that is in both lists remains, so this one repeats a key, and the new item takes its place.
      else if (nextShared === undefined) break;
    }
    if (step === nextShared) {
      shared.pop();
      unplaced.pop();
    }
    // If several live items have this key, the configured item replaces them all.
    const matches = liveItems.get(step);
    result.push(mergeConfiguration(matches?.length === 1 ? matches[0] : undefined, item, schema.items));
  }
  return result.concat(unplaced.reverse().flatMap(({ item, step }) => (configured.has(step) ? [] : [item])));
}
