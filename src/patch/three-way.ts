// The patch that client-side apply sends: it removes what the last configuration had and this one lacks, and sets
// whatever differs from the live object. Fields that neither configuration mentions are left alone.

import type { Schema, StructSchema } from "../model/schema/schema.ts";
import {
  compareText,
  deepEqual,
  isEmptyObject,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  own,
  setOwn,
} from "../model/values/json.ts";
import { withoutNulls } from "./edit.ts";
import { arrange, identifyBy, positionsOf } from "./list-order.ts";
import { DELETE_ITEMS, PATCH, type PatchStrategy, RETAIN_KEYS, SET_ORDER, strategyOf } from "./strategy.ts";

type JsonList = readonly Json[];
type PatchBody = Record<string, Json>;
/**
 * The patch combines two differences: the removals since the last configuration, and the changes from the live object.
 */
type DifferenceType = "removals" | "changes";

/**
 * Returns a strategic merge patch if there is a schema, and a JSON merge patch if not. `{}` means that nothing changes.
 */
export function threeWayPatch(
  original: Json | undefined,
  modified: Json,
  live: Json,
  schema: StructSchema | undefined,
): Json {
  const before = objectOf(original);
  const after = objectOf(modified);
  const current = objectOf(live);
  if (!schema)
    return overlay(mergeDifference(before, after, "removals"), mergeDifference(current, after, "changes"), undefined);
  return overlay(difference(before, after, schema, "removals"), difference(current, after, schema, "changes"), schema);
}

const objectOf = (value: Json | undefined): JsonObject => (isJsonObject(value) ? value : {});

function entriesOf(object: JsonObject): [string, Json][] {
  return Object.entries(object).filter((entry): entry is [string, Json] => entry[1] !== undefined);
}

function removedKeys(from: JsonObject, to: JsonObject): string[] {
  return entriesOf(from).flatMap(([key]) => (own(to, key) === undefined ? [key] : []));
}

/** In a merge patch every null is a removal, so one that the last configuration already had is not sent again. */
function mergeDifference(from: JsonObject, to: JsonObject, wanted: DifferenceType): PatchBody {
  const patch: PatchBody = {};
  for (const [key, value] of entriesOf(to)) {
    const earlier = own(from, key);
    if (isJsonObject(value) && (isJsonObject(earlier) || !isEmptyObject(value))) {
      const inner = mergeDifference(objectOf(earlier), value, wanted);
      if (!isEmptyObject(inner)) setOwn<Json>(patch, key, inner);
    } else if ((value === null) === (wanted === "removals") && !deepEqual(earlier, value)) {
      setOwn(patch, key, withoutNulls(value));
    }
  }
  if (wanted === "removals") for (const key of removedKeys(from, to)) setOwn<Json>(patch, key, null);
  return patch;
}

function difference(
  from: JsonObject,
  to: JsonObject,
  schema: Schema | undefined,
  wanted: DifferenceType,
  retainsKeys = false,
): PatchBody {
  const patch: PatchBody = {};
  for (const [key, value] of entriesOf(to)) {
    const earlier = own(from, key);
    const strategy = strategyOf(schema, key);
    if (isJsonObject(earlier) && isJsonObject(value) && !strategy.replaces) {
      const inner = difference(earlier, value, strategy.schema, wanted, strategy.retainsKeys);
      if (!isEmptyObject(inner)) setOwn<Json>(patch, key, inner);
    } else if (isJsonArray(earlier) && isJsonArray(value) && strategy.merges) {
      Object.assign(patch, listDifference(key, earlier, value, strategy, wanted));
    } else if (wanted === "changes" && (strategy.replaces || !deepEqual(earlier, value))) setOwn(patch, key, value);
  }
  const removed = removedKeys(from, to);
  if (wanted === "removals") for (const key of removed) setOwn<Json>(patch, key, null);
  if (retainsKeys && (!isEmptyObject(patch) || removed.some((key) => from[key] !== null))) {
    const retained = entriesOf(to).flatMap(([key, value]) => (value === null ? [] : [key]));
    if (retained.length > 0) patch[RETAIN_KEYS] = retained.sort();
  }
  return patch;
}

function listDifference(
  key: string,
  from: JsonList,
  to: JsonList,
  strategy: PatchStrategy,
  wanted: DifferenceType,
): PatchBody {
  if (from.length === 0) return wanted === "changes" && to.length > 0 ? { [key]: to } : {};
  const { mergeKey } = strategy;
  const [items, order] = mergeKey
    ? keyedDifference(from, to, mergeKey, strategy, wanted)
    : valueDifference(from, to, wanted);
  const patch: PatchBody = {};
  if (items.length > 0) patch[mergeKey || wanted === "changes" ? key : `${DELETE_ITEMS}/${key}`] = items;
  if (order && order.length > 0) patch[`${SET_ORDER}/${key}`] = order;
  return patch;
}

const byText = (a: unknown, b: unknown) => compareText(String(a), String(b));

function valueDifference(
  from: JsonList,
  to: JsonList,
  wanted: DifferenceType,
): [items: JsonList, order: JsonList | undefined] {
  const lacking = (list: JsonList, other: ReadonlySet<Json>) => [...new Set(list)].filter((item) => !other.has(item));
  // kubectl compares with the live list after sorting it, so a list that is not sorted is never unchanged.
  if (wanted === "changes") return [lacking(to, new Set(from)), deepEqual(from.toSorted(byText), to) ? undefined : to];
  const removed = lacking(from, new Set(to)).sort(byText);
  return [removed, removed.length > 0 ? to : undefined];
}

function keyedDifference(
  from: JsonList,
  to: JsonList,
  mergeKey: string,
  { schema, retainsKeys }: PatchStrategy,
  wanted: DifferenceType,
): [items: JsonList, order: JsonList | undefined] {
  const identify = identifyBy(mergeKey);
  const keyOf = (item: Json) => ({ [mergeKey]: identify(item) as Json });
  // Items that share a key, such as one port number for TCP and UDP, are paired in order.
  const unpaired = new Map<unknown, Json[]>();
  for (const item of from) if (!unpaired.get(identify(item))?.push(item)) unpaired.set(identify(item), [item]);
  const changed = to.flatMap((item) => {
    const earlier = unpaired.get(identify(item))?.shift();
    if (earlier === undefined) return wanted === "changes" ? [item] : [];
    const inner = difference(objectOf(earlier), objectOf(item), schema, wanted, retainsKeys);
    return isEmptyObject(inner) ? [] : [{ ...inner, ...keyOf(item) }];
  });
  const removed = wanted === "removals" ? [...unpaired.values()].flat() : [];
  removed.sort((a, b) => byText(identify(a), identify(b)));
  const items = [
    ...arrange(changed, to, [], identify),
    ...removed.map((item) => ({ [PATCH]: "delete", ...keyOf(item) })),
  ];
  const isReordered = wanted === "changes" && !deepEqual(from.map(identify), to.map(identify));
  return [items, items.length > 0 || isReordered ? to.map(keyOf) : undefined];
}

function overlay(removals: JsonObject, changes: JsonObject, schema: Schema | undefined): PatchBody {
  const patch = { ...removals } as PatchBody;
  for (const [key, change] of entriesOf(changes)) {
    const removal = own(removals, key);
    const strategy = strategyOf(schema, key);
    let value = change;
    if (isJsonObject(removal) && isJsonObject(change)) value = overlay(removal, change, strategy.schema);
    else if (isJsonArray(removal) && isJsonArray(change) && strategy.mergeKey) {
      value = overlayItems(removal, change, own(patch, `${SET_ORDER}/${key}`), strategy);
    }
    setOwn(patch, key, value);
  }
  return patch;
}

/**
 * Combines the removals and changes of a list. The items keep the configuration's order, and the deletions come last.
 */
function overlayItems(
  removals: JsonList,
  changes: JsonList,
  order: Json | undefined,
  { schema, mergeKey }: PatchStrategy,
): JsonList {
  const identify = identifyBy(mergeKey);
  const isDeletion = (item: Json) => objectOf(item)[PATCH] === "delete";
  const items = removals.filter((item) => !isDeletion(item));
  const positions = positionsOf(items, identify);
  for (const change of changes) {
    const position = positions.get(identify(change));
    if (position === undefined) positions.set(identify(change), items.push(change) - 1);
    else items[position] = overlay(objectOf(items[position]), objectOf(change), schema);
  }
  return [...arrange(items, isJsonArray(order) ? order : [], [], identify), ...removals.filter(isDeletion)];
}
