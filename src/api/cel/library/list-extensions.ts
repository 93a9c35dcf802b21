// The functions that reshape a list. `sortBy` binds a variable, and so is among the macros.
import { LIST_COST, pairwiseCost, spend, work } from "../cost.ts";
import { fail } from "../errors.ts";
import { forEachType, type Library } from "../overloads.ts";
import { type CelList, compare, equal, isList, orderedTypes, typeNameOf, type Value } from "../values.ts";

function charged(list: CelList, cost = list.length): CelList {
  spend(LIST_COST + Math.floor(cost));
  return list;
}

const comparisonsIn = (list: CelList) =>
  pairwiseCost(list.length, typeof list[0] === "string" || list[0] instanceof Uint8Array);

function slice(list: CelList, start: bigint, end: bigint): CelList {
  const refuse = (why: string) => fail(`cannot slice(${start}, ${end}), ${why}`);
  if (start < 0 || end < 0) refuse("negative indexes not supported");
  if (start > end) refuse("start index must be less than or equal to end index");
  if (end > list.length) refuse(`list is length ${list.length}`);
  return charged(list.slice(Number(start), Number(end)));
}

function flattened(list: CelList, depth: bigint): CelList {
  work(list.length);
  return depth === 0n ? [...list] : list.flatMap((item) => (isList(item) ? flattened(item, depth - 1n) : [item]));
}

function flatten(list: CelList, depth = 1n): CelList {
  if (depth < 0) fail("level must be non-negative");
  return charged(flattened(list, depth), Number(depth) * list.length);
}

function range(count: bigint): CelList {
  if (count < 0) fail(`lists.range: size must be non-negative, got ${count}`);
  spend(LIST_COST + Number(count));
  return Array.from({ length: Number(count) }, (_, index) => BigInt(index));
}

function distinct(list: CelList): CelList {
  const kept: Value[] = [];
  for (const item of list) if (!kept.some((each) => equal(each, item))) kept.push(item);
  return charged(kept, comparisonsIn(list));
}

/** Orders the items by their keys, which must all be of one ordered type. */
export function sortedBy(items: CelList, keys: CelList): CelList {
  const types = new Set(keys.map(typeNameOf));
  if (types.size > 1) fail("list elements must have the same type");
  if ([...types].some((type) => !orderedTypes.includes(type))) fail("list elements must be comparable");
  const order = [...keys.keys()].sort((a, b) => compare(keys[a] ?? null, keys[b] ?? null));
  return charged(
    order.map((index) => items[index] ?? null),
    comparisonsIn(keys),
  );
}

export const listExtensionsOf = (minor: number): Library => ({
  "list<A>#slice(int, int): list<A>": slice,
  "list<list<A>>#flatten(): list<A>": flatten,
  "list<dyn>#flatten(int): list<dyn>": flatten,
  "list<A>#reverse(): list<A>": (list: CelList) => charged(list.toReversed()),
  "list<A>#distinct(): list<A>": distinct,
  "lists.range(int): list<int>": (count: bigint) => range(count < 0 && minor < 37 ? 0n : count),
  ...forEachType(orderedTypes, (type) => ({
    [`list<${type}>#sort(): list<${type}>`]: (list: CelList) => sortedBy(list, list),
  })),
});
