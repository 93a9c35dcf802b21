import { fail } from "../errors.ts";
import { forEachType, type Library } from "../overloads.ts";
import type { Value } from "../values.ts";
import { type CelList, checkedInt, checkedUint, compare, equal, orderedTypes, unbox } from "../values.ts";

const includes = (list: CelList, item: Value) => list.some((each) => equal(each, item));
const containsAll = (list: CelList, items: CelList) => items.every((item) => includes(list, item));

function extreme(name: string, sign: number) {
  return (list: CelList) => {
    if (list.length === 0) fail(`${name} called on empty list`);
    return list.reduce((best, item) => (compare(item, best) * sign > 0 ? item : best));
  };
}

/** Sums by the type of the items, because a list of `dyn` may reach any of the overloads. */
function sum(list: CelList, zero: bigint | number, checked: (value: bigint) => bigint): unknown {
  const items = list.map(unbox);
  if (items.length === 0) return zero;
  if (items.every((item) => typeof item === "number")) return items.reduce((a, b) => a + b);
  if (items.every((item) => typeof item === "bigint")) return items.reduce((a, b) => checked(a + b));
  return fail("no such overload");
}

export const lists: Library = {
  ...forEachType(orderedTypes, (type) => ({
    [`list<${type}>#isSorted(): bool`]: (list: CelList) =>
      list.every((item, index) => index === 0 || compare(list[index - 1] ?? null, item) <= 0),
  })),
  "list<A>#min(): A": extreme("min", -1),
  "list<A>#max(): A": extreme("max", 1),
  "list<int>#sum(): int": (list: CelList) => sum(list, 0n, checkedInt),
  "list<uint>#sum(): uint": (list: CelList) => sum(list, 0n, checkedUint),
  "list<double>#sum(): double": (list: CelList) => sum(list, 0, checkedInt),
  "list<duration>#sum(): duration": (list: CelList) => sum(list, 0n, checkedInt),
  "list<A>#indexOf(A): int": (list: CelList, item: Value) => BigInt(list.findIndex((each) => equal(each, item))),
  "list<A>#lastIndexOf(A): int": (list: CelList, item: Value) =>
    BigInt(list.findLastIndex((each) => equal(each, item))),

  "sets.contains(list<A>, list<A>): bool": containsAll,
  "sets.equivalent(list<A>, list<A>): bool": (a: CelList, b: CelList) => containsAll(a, b) && containsAll(b, a),
  "sets.intersects(list<A>, list<A>): bool": (a: CelList, b: CelList) => a.some((item) => includes(b, item)),
};
