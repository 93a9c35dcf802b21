// What upstream charges for a call as it runs. A function that is not listed costs 1.
import { AUTHORIZATION_COST, scan, work } from "./cost.ts";
import { Boxed, codePointsOf, isList, Mapping, Optional, unbox, type Value } from "./values.ts";

/** A method's receiver is its first argument. */
export type CallCost = (first: Value, second: Value) => number;

/** What each named format costs for ten characters. */
const formatCosts = byName({
  "dns1123Label dns1035Label dns1123LabelPrefix dns1035LabelPrefix": 8,
  labelValue: 10,
  "dns1123Subdomain dns1123SubdomainPrefix qualifiedName": 15,
  "uuid date datetime": 18,
  byte: 21,
  uri: 276,
});

function sizeOf(value: Value): number {
  if (typeof value === "string") return codePointsOf(value).length;
  if (isList(value) || value instanceof Uint8Array) return value.length;
  if (value instanceof Mapping) return value.keys().length;
  return value instanceof Optional && value.value !== undefined ? sizeOf(value.value) : 1;
}

function traversal(value: Value): number {
  work(0.1);
  if (typeof value === "string" || value instanceof Uint8Array) return Math.floor(Buffer.byteLength(value) * 0.1);
  if (isList(value)) return value.reduce<number>((sum, item) => sum + traversal(item), 0);
  if (!(value instanceof Mapping)) return 1;
  return value.keys().reduce<number>((sum, key) => sum + traversal(key) + traversal(value.get(key) ?? null), 0);
}

const isText = (value: Value) => typeof value === "string" || value instanceof Uint8Array;
const reading: CallCost = (text) => scan(sizeOf(text));
const comparing: CallCost = (a, b) => scan(Math.min(sizeOf(a), sizeOf(b)));
const searching: CallCost = (text, pattern) => scan(sizeOf(text) + 1) * Math.ceil(sizeOf(pattern) / 4);

function prefixBytesOf(range: Value): number {
  return range instanceof Boxed ? Math.ceil((range.content as { prefixLength: number }).prefixLength / 8) : 0;
}

const containing: CallCost = (range, other) =>
  scan(2 * prefixBytesOf(range)) + (typeof other === "string" ? scan(sizeOf(other)) : 0);

/** A table whose keys each list several names. */
export function byName<T>(table: Readonly<Record<string, T>>): ReadonlyMap<string, T> {
  return new Map(
    Object.entries(table).flatMap(([names, value]) => names.split(" ").map((name) => [name, value] as const)),
  );
}

/** The standard functions, which upstream knows by their overload. A method has a `#` before its name. */
const standardCosts = byName<CallCost>({
  "== !=": comparing,
  "< <= > >=": (a, b) => (isText(a) ? comparing(a, b) : 1),
  "+": (a, b) => (isText(a) ? scan(sizeOf(a) + sizeOf(b)) : 1),
  in: (_item, range) => (isList(range) ? range.length : 1),
  bytes: (value) => (typeof value === "string" ? scan(sizeOf(value)) : 1),
  string: (value) => (value instanceof Uint8Array ? scan(value.length) : 1),
  "#startsWith #endsWith #format strings.quote": reading,
  "#contains": (text, part) => scan(sizeOf(text)) * scan(sizeOf(part)),
  "#matches": searching,
  "sets.contains sets.intersects": (a, b) => 1 + sizeOf(a) * sizeOf(b),
  "sets.equivalent": (a, b) => 1 + 2 * sizeOf(a) * sizeOf(b),
});

/** Kubernetes' own functions, which it knows by their name. */
const libraryCosts = byName<CallCost>({
  "url cidr ip isCIDR isIP quantity isQuantity semver isSemver #lowerAscii #upperAscii #substring #trim": reading,
  "ip.isCanonical #replace #split": (text) => scan(sizeOf(text), 2),
  // It is charged by the size of its result.
  "#join": () => 0,
  "#find #findAll": searching,
  "#isSorted #sum #min #max #indexOf #lastIndexOf": traversal,
  "#containsIP": containing,
  "#containsCIDR": (range, other) => containing(range, other) + scan(prefixBytesOf(range)) + 1,
  "#validate": (format, text) => scan(sizeOf(text) + 1) * (formatCosts.get(String(unbox(format))) ?? 0),
  "#check": () => AUTHORIZATION_COST,
});

/** From 1.37 an affix is charged by its own length, and the function `matches` as the method is. */
const revisedCosts = new Map([
  ...standardCosts,
  ...byName<CallCost>({ "#startsWith #endsWith": (_text, part) => scan(sizeOf(part)), matches: searching }),
]);

const one = () => 1;

/** `isResolved` says whether the arguments' types leave just one overload. */
export function callCostOf(name: string, isResolved: boolean, minor: number): CallCost {
  const standard = minor >= 37 ? revisedCosts : standardCosts;
  return libraryCosts.get(name) ?? (isResolved ? standard.get(name) : undefined) ?? one;
}
