import { fail } from "../errors.ts";
import { forEachType, type Library } from "../overloads.ts";
import {
  Boxed,
  type CelList,
  checkedInt,
  checkedUint,
  codePointsOf,
  compare,
  compareNumbers,
  equal,
  isList,
  Mapping,
  Optional,
  orderedTypes,
  unbox,
  type Value,
} from "../values.ts";

const numericTypes = ["int", "uint", "double"];
const comparablePairs = orderedTypes.flatMap((type) =>
  (numericTypes.includes(type) ? numericTypes : [type]).map((other) => `${type}, ${other}`),
);

const arithmetic = (type: string, checked: (value: bigint) => bigint): Library => ({
  [`+(${type}, ${type}): ${type}`]: (a: bigint, b: bigint) => checked(a + b),
  [`-(${type}, ${type}): ${type}`]: (a: bigint, b: bigint) => checked(a - b),
  [`*(${type}, ${type}): ${type}`]: (a: bigint, b: bigint) => checked(a * b),
  [`/(${type}, ${type}): ${type}`]: (a: bigint, b: bigint) => (b ? checked(a / b) : fail("division by zero")),
  [`%(${type}, ${type}): ${type}`]: (a: bigint, b: bigint) => (b ? a % b : fail("modulus by zero")),
});

/** An unordered list merges: an item that it has already is replaced where it stands. */
function concatenate(a: CelList, b: CelList): CelList {
  const { identify, countsRepeats } = a;
  if (!identify) return [...a, ...b];
  return Object.assign([...new Map([...a, ...b].map((item) => [identify(item), item])).values()], {
    identify,
    countsRepeats,
  });
}

function isZero(value: Value): boolean {
  if (isList(value) || value instanceof Uint8Array) return value.length === 0;
  if (value instanceof Mapping) return value.keys().length === 0;
  return value instanceof Boxed ? ["uint", "duration"].includes(value.type) && !unbox(value) : !value;
}

const sizes: Readonly<Record<string, (value: never) => number>> = {
  string: (text: string) => codePointsOf(text).length,
  bytes: (bytes: Uint8Array) => bytes.length,
  "list<A>": (list: CelList) => list.length,
  "map<A, B>": (map: Mapping) => map.keys().length,
};

const present = (optionals: readonly Value[]) =>
  optionals.flatMap((each) => {
    if (!(each instanceof Optional)) fail("no such overload");
    return each.value === undefined ? [] : [each.value];
  });

export const operators: Library = {
  "==(A, A): bool": equal,
  "!=(A, A): bool": (a: Value, b: Value) => !equal(a, b),
  "!(bool): bool": (value: boolean) => !value,
  ...forEachType(comparablePairs, (pair) => ({
    [`<(${pair}): bool`]: (a: Value, b: Value) => compare(a, b) < 0,
    [`<=(${pair}): bool`]: (a: Value, b: Value) => compare(a, b) <= 0,
    [`>(${pair}): bool`]: (a: Value, b: Value) => compare(a, b) > 0,
    [`>=(${pair}): bool`]: (a: Value, b: Value) => compare(a, b) >= 0,
  })),
  ...arithmetic("int", checkedInt),
  ...arithmetic("uint", checkedUint),
  "-(int): int": (value: bigint) => checkedInt(-value),
  "-(double): double": (value: number) => -value,
  "+(double, double): double": (a: number, b: number) => a + b,
  "-(double, double): double": (a: number, b: number) => a - b,
  "*(double, double): double": (a: number, b: number) => a * b,
  "/(double, double): double": (a: number, b: number) => a / b,
  "+(string, string): string": (a: string, b: string) => a + b,
  "+(bytes, bytes): bytes": (a: Uint8Array, b: Uint8Array) => Buffer.concat([a, b]),
  "+(list<A>, list<A>): list<A>": concatenate,
  "in(A, list<A>): bool": (item: Value, list: CelList) => list.some((each) => equal(item, each)),
  "in(A, map<A, B>): bool": (key: Value, map: Mapping) => map.get(key) !== undefined,
  ...forEachType(Object.keys(sizes), (type) => {
    const size = (value: never) => BigInt(sizes[type]?.(value) ?? 0);
    return { [`size(${type}): int`]: size, [`${type}#size(): int`]: size };
  }),

  "optional.of(A): optional<A>": (value: Value) => new Optional(value),
  "optional.ofNonZeroValue(A): optional<A>": (value: Value) => new Optional(isZero(value) ? undefined : value),
  "optional.none(): optional<A>": () => Optional.none,
  "optional<A>#hasValue(): bool": ({ value }: Optional) => value !== undefined,
  "optional<A>#value(): A": ({ value }: Optional) =>
    value === undefined ? fail("optional.none() dereference") : value,
};

export const optionalLists: Library = {
  "optional.unwrap(list<optional<A>>): list<A>": present,
  "list<optional<A>>#unwrapOpt(): list<A>": present,
  "list<A>#first(): optional<A>": (list: CelList) => new Optional(list[0]),
  "list<A>#last(): optional<A>": (list: CelList) => new Optional(list.at(-1)),
};

/** The methods by which quantities and versions are ordered. */
export function comparisons<T>(type: string, order: (a: T, b: T) => number): Library {
  return {
    [`${type}#isLessThan(${type}): bool`]: (a: T, b: T) => order(a, b) < 0,
    [`${type}#isGreaterThan(${type}): bool`]: (a: T, b: T) => order(a, b) > 0,
    [`${type}#compareTo(${type}): int`]: (a: T, b: T) => BigInt(compareNumbers(order(a, b), 0)),
  };
}
