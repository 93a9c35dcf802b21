// An update is judged only by what it changes, so each value is paired with the one that it replaces.
import { deepEqual, isJsonArray, isJsonObject, type Json, own, stringifyJson } from "../../../model/values/json.ts";
import type { Report } from "../../validation/report.ts";
import { anywhere, fieldOf, itemsOf, type Props } from "../schema.ts";

export interface CorrelatedValue {
  readonly schema: Props;
  readonly value: Json;
  /** The old value. It is absent in a creation, and wherever it is not known which old value this one replaces. */
  readonly old: Json | undefined;
  readonly at: Report;
}

export function keyOfItem(item: Json, list: Props): Json {
  const keys = list["x-kubernetes-list-map-keys"];
  return keys && isJsonObject(item) ? Object.fromEntries(keys.map((key) => [key, own(item, key)])) : item;
}

const lacksKey = (item: Json, list: Props) =>
  list["x-kubernetes-list-map-keys"]?.some((key) => !isJsonObject(item) || own(item, key) === undefined);

/** Only the items of a list of type `map` have an identity from one version to the next. */
function oldItemFinder({ schema, old }: CorrelatedValue): (item: Json) => Json | undefined {
  if (schema["x-kubernetes-list-type"] !== "map" || !isJsonArray(old)) return () => undefined;
  const identify = (item: Json) => stringifyJson(keyOfItem(item, schema));
  const byKey = new Map(old.map((item) => [identify(item), item]));
  return (item) => (lacksKey(item, schema) ? undefined : byKey.get(identify(item)));
}

/** The values directly inside that have a schema. Upstream spells a map's entries `a.b` or `a[b]`, by the check. */
export function valuesIn(place: CorrelatedValue, entryStyle: "named" | "key"): CorrelatedValue[] {
  const { schema, value, old, at } = place;
  if (isJsonArray(value)) {
    const items = itemsOf(schema);
    const oldOf = oldItemFinder(place);
    return items
      ? value.map((item, index) => ({ schema: items, value: item, old: oldOf(item), at: at.at(index) }))
      : [];
  }
  if (!isJsonObject(value)) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    const field = fieldOf(schema, key);
    if (!field || item === undefined) return [];
    const below = own(schema.properties, key) ? at.named(key) : at[entryStyle](key);
    return { schema: field, value: item, old: isJsonObject(old) ? own(old, key) : undefined, at: below };
  });
}

const hasListMaps = anywhere((schema) => schema["x-kubernetes-list-type"] === "map");

function hasKeylessItem(place: CorrelatedValue): boolean {
  const { schema, value } = place;
  if (!hasListMaps(schema)) return false;
  if (isJsonArray(value) && value.some((item) => lacksKey(item, schema))) return true;
  return valuesIn({ ...place, old: undefined }, "key").some(hasKeylessItem);
}

/** An item that lacks its key cannot be paired with an old one, so whatever holds it counts as changed. */
export const isUnchanged = (place: CorrelatedValue) => deepEqual(place.value, place.old) && !hasKeylessItem(place);
