// The worst cost of each function whose work depends on its arguments, and the size of its result.

import { byName } from "../call-costs.ts";
import { AUTHORIZATION_COST, LIST_COST, pairwiseCost, scan } from "../cost.ts";
import type { Node } from "../parser.ts";
import type { Type } from "../types.ts";
import { type Extent, eitherEntries, sizeOf, UNBOUNDED, upTo } from "./extent.ts";

export interface Operand extends Extent {
  readonly node: Node;
  /** What is known of the items, if the operand is a list. */
  readonly item: Extent | undefined;
}

export interface CallEstimate extends Pick<Extent, "size" | "entries"> {
  readonly cost: number;
}

/** A method's receiver is its first operand. */
type Estimator = (first: Operand, second: Operand | undefined, third: Operand | undefined) => CallEstimate | undefined;

const FORMAT_PATTERN_LENGTH = 128;
const FORMAT_NAME_LENGTH = 64;
const ADDRESS_BYTES = 16;

const lengthOf = (extent: Extent | undefined) => sizeOf(extent).max;
const mayBe = (name: string, ...operands: (Extent | undefined)[]) =>
  operands.every((each) => each?.type.name === name || each?.type.name === "dyn");
const mayBeText = (...operands: (Extent | undefined)[]) => mayBe("string", ...operands) || mayBe("bytes", ...operands);
const areDynamic = (...operands: (Extent | undefined)[]) => mayBe("dyn", ...operands);

const parsing: Estimator = (text) => ({ cost: scan(lengthOf(text)) });
const rewriting: Estimator = (text) => ({ cost: scan(lengthOf(text)), size: sizeOf(text) });
const searching = (text: Extent, pattern: Extent | undefined) =>
  scan(lengthOf(text) + 1) * Math.ceil(lengthOf(pattern) / 4);
const shorter = (a: Extent, b: Extent | undefined) => scan(Math.min(lengthOf(a), lengthOf(b)));

const ordering: Estimator = (a, b) =>
  mayBeText(a, b) ? { cost: Math.max(shorter(a, b), areDynamic(a, b) ? 1 : 0) } : undefined;

const equality: Estimator = (a, b) => {
  const shared = a.type.name === b?.type.name ? a.type.name : "";
  if (["IP", "CIDR", "Quantity", "Semver"].includes(shared)) return { cost: 1 };
  if (shared === "Format") return { cost: scan(FORMAT_NAME_LENGTH) };
  if (shared === "URL") return { cost: scan(b?.size?.max ?? 1) };
  return { cost: shorter(a, b) };
};

const addition: Estimator = (a, b) => {
  if (!mayBeText(a, b) && !mayBe("list", a, b)) return undefined;
  const size = { min: sizeOf(a).min + sizeOf(b).min, max: lengthOf(a) + lengthOf(b) };
  const cost = Math.max(mayBeText(a, b) ? scan(size.max) : 0, mayBe("list", a, b) ? 1 : 0);
  return { cost, size, entries: eitherEntries(a.entries, b?.entries) };
};

const traversal: Estimator = (target) => {
  const { item } = target;
  if (!item) return { cost: scan(lengthOf(target)) };
  const isText = item.type.name === "string" || item.type.name === "bytes";
  return { cost: lengthOf(target) * (1 + (isText ? scan(lengthOf(item)) : 0)) };
};

const replacing: Estimator = (text, old, replacement) => {
  const [length, oldMin, added] = [lengthOf(text), sizeOf(old).min, lengthOf(replacement)];
  // An empty string is found around every character.
  const longest =
    oldMin === 0 ? (length + 1) * added + length : added <= oldMin ? length : Math.ceil(length / oldMin) * added;
  return { cost: scan(length, 2), size: upTo(longest) };
};

const splitting: Estimator = (text, _separator, limit) => {
  const given = numberOf(limit) ?? lengthOf(text);
  return { cost: scan(lengthOf(text), 2), size: upTo(given < 0 ? UNBOUNDED : given) };
};

const joining: Estimator = (list, separator) => {
  const count = lengthOf(list);
  const length =
    (list.item ? count * lengthOf(list.item) : 0) + (separator ? Math.max(count - 1, 0) * lengthOf(separator) : 0);
  return { cost: scan(length), size: upTo(length) };
};

const containing =
  (overhead: number): Estimator =>
  (_range, other) => ({
    cost: scan(2 * ADDRESS_BYTES) + overhead + (mayBe("string", other) ? scan(lengthOf(other)) : 0),
  });

const comparingSets =
  (passes: number): Estimator =>
  (a, b) => ({ cost: 1 + lengthOf(a) * lengthOf(b) * passes });

const numberOf = (operand: Operand | undefined) =>
  operand?.node.type === "literal" ? Number(operand.node.value) : undefined;

/** A call that makes a list of at most `length` items. */
const building = (length: number, cost = length): CallEstimate => ({
  cost: LIST_COST + 1 + Math.ceil(cost),
  size: upTo(length),
});

/** Upstream takes the result to be as long as the number of comparisons. */
export function sorting(length: number, keyType: Type | undefined): CallEstimate {
  return building(length * length, pairwiseCost(length, keyType?.name === "string" || keyType?.name === "bytes"));
}

/** By the names that share an estimate. A method has a `#` before its name. */
const estimators = byName<Estimator>({
  "==": equality,
  "!=": (a, b) => ({ cost: shorter(a, b) }),
  "< <= > >=": ordering,
  "+": addition,
  in: (_item, range) =>
    mayBe("list", range) ? { cost: Math.max(lengthOf(range), areDynamic(range) ? 1 : 0) } : undefined,
  dyn: ({ size, entries }) => ({ cost: 1, size, entries }),
  bytes: (text) =>
    mayBe("string", text)
      ? {
          cost: Math.max(scan(lengthOf(text)), areDynamic(text) ? 1 : 0),
          size: { ...sizeOf(text), max: 4 * lengthOf(text) },
        }
      : undefined,
  string: (bytes) =>
    mayBe("bytes", bytes)
      ? {
          cost: Math.max(scan(lengthOf(bytes)), areDynamic(bytes) ? 1 : 0),
          size: { ...sizeOf(bytes), min: Math.floor(sizeOf(bytes).min / 4) },
        }
      : undefined,
  "#startsWith #endsWith": (_text, part) => ({ cost: scan(lengthOf(part)) }),
  "#contains": (text, part) => ({ cost: scan(lengthOf(text)) * scan(lengthOf(part)) }),
  "#matches": (text, pattern) => ({ cost: searching(text, pattern) }),
  "#find #findAll": (text, pattern) => ({ cost: searching(text, pattern), size: upTo(lengthOf(text)) }),
  "#format cidr ip isCIDR isIP quantity isQuantity semver isSemver": parsing,
  "ip.isCanonical": (text) => ({ cost: scan(lengthOf(text), 2) }),
  "url #lowerAscii #upperAscii #substring #trim": rewriting,
  "strings.quote": (text) => ({
    cost: scan(lengthOf(text)),
    size: { min: sizeOf(text).min + 2, max: 2 * lengthOf(text) + 2 },
  }),
  "#replace": replacing,
  "#split": splitting,
  "#join": joining,
  "#isSorted #sum #min #max #indexOf #lastIndexOf": traversal,
  "sets.contains sets.intersects": comparingSets(1),
  "sets.equivalent": comparingSets(2),
  "#slice": (list, start, end) => building(Math.max((numberOf(end) ?? lengthOf(list)) - (numberOf(start) ?? 0), 0)),
  "#flatten": (list, depth) => building(lengthOf(list), lengthOf(list) * (depth ? (numberOf(depth) ?? UNBOUNDED) : 1)),
  "#reverse": (list) => building(lengthOf(list)),
  "#distinct": (list) => sorting(lengthOf(list), undefined),
  "#sort": (list) => sorting(lengthOf(list), list.item?.type),
  "lists.range": (count) => building(numberOf(count) ?? UNBOUNDED),
  "#containsIP": containing(0),
  "#containsCIDR": containing(scan(ADDRESS_BYTES) + 1),
  "#validate": (_format, text) => ({ cost: scan(lengthOf(text)) * (FORMAT_PATTERN_LENGTH / 4) }),
  "#check": () => ({ cost: AUTHORIZATION_COST }),
});

/** The cost of a call without that of its operands. It is 1 for any function that is not listed. */
export function estimateCall(name: string, [first, second, third]: readonly Operand[], minor: number): CallEstimate {
  const known = minor >= 37 && name === "matches" ? "#matches" : name;
  if (minor < 33 && name === "dyn") return { cost: 1 };
  return (first && estimators.get(known)?.(first, second, third)) ?? { cost: 1 };
}
