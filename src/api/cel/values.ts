// Values at run time. An int is a bigint and a double is a number.
import { compareText, deepEqual } from "../../model/values/json.ts";
import { work } from "./cost.ts";
import { fail } from "./errors.ts";

export type Value = null | boolean | bigint | number | string | Uint8Array | CelList | Mapping | Optional | Boxed;

/** A list from a schema of type `set` or `map` says what identifies its items, and ignores their order. */
export type CelList = readonly Value[] & {
  readonly identify?: (item: Value) => string;
  readonly countsRepeats?: boolean;
};

/** A map or an object. */
export abstract class Mapping {
  abstract get(key: Value): Value | undefined;
  abstract keys(): readonly Value[];

  /** Every entry that equality looks at, which can be more than an expression can name. */
  contents(): Mapping {
    return this;
  }
}

export class Optional {
  static readonly none = new Optional(undefined);
  readonly value: Value | undefined;

  constructor(value: Value | undefined) {
    this.value = value;
  }
}

/** A value of a type that JavaScript has no primitive for: a uint, a timestamp, a quantity, a type. */
export class Boxed {
  readonly type: string;
  readonly content: unknown;

  constructor(type: string, content: unknown) {
    this.type = type;
    this.content = content;
  }
}

export const isList = (value: unknown): value is CelList => Array.isArray(value);
export const unbox = (value: Value): unknown => (value instanceof Boxed ? value.content : value);

/** Splits a string into code points. A string whose code units are all code points is returned as it is. */
export function codePointsOf(text: string): string | string[] {
  work(text.length / 1_000);
  return /[\ud800-\udfff]/.test(text) ? [...text] : text;
}

export function typeNameOf(value: Value): string {
  if (typeof value === "string") return "string";
  if (typeof value === "bigint") return "int";
  if (typeof value === "boolean") return "bool";
  if (typeof value === "number") return "double";
  if (value === null) return "null_type";
  if (isList(value)) return "list";
  if (value instanceof Boxed) return value.type;
  return value instanceof Mapping ? "map" : value instanceof Optional ? "optional" : "bytes";
}

export function numberIn(value: Value): number | bigint | undefined {
  if (typeof value === "number" || typeof value === "bigint") return value;
  return value instanceof Boxed && value.type === "uint" ? (value.content as bigint) : undefined;
}

/** Equal numbers of different types are one key. */
function hashOf(key: Value): unknown {
  const number = numberIn(key);
  return typeof number === "number" && Number.isInteger(number) ? BigInt(number) : (number ?? key);
}

/** A map that an expression builds. */
export class MapLiteral extends Mapping {
  readonly #entries = new Map<unknown, readonly [Value, Value]>();

  set(key: Value, value: Value): this {
    this.#entries.set(hashOf(key), [key, value]);
    return this;
  }

  get(key: Value): Value | undefined {
    return this.#entries.get(hashOf(key))?.[1];
  }

  keys(): Value[] {
    return [...this.#entries.values()].map(([key]) => key);
  }
}

function equalLists(a: CelList, b: CelList): boolean {
  if (a.length !== b.length) return false;
  const { identify } = a;
  if (!identify) return a.every((item, index) => equal(item, b[index] ?? null));
  if (a.countsRepeats && new Set(b.map(identify)).size < b.length) return false;
  const byIdentity = new Map(a.map((item) => [identify(item), item]));
  return b.every((item) => equal(byIdentity.get(identify(item)), item));
}

function equalMappings(a: Mapping, b: Mapping): boolean {
  const keys = a.keys();
  return keys.length === b.keys().length && keys.every((key) => equal(a.get(key), b.get(key)));
}

export function equal(a: Value | undefined, b: Value | undefined): boolean {
  if (a === undefined || b === undefined) return a === b;
  work(typeof a === "string" && typeof b === "string" ? Math.min(a.length, b.length) / 10 + 0.1 : 0.1);
  if (typeof a === "string" || typeof a === "boolean" || a === null) return a === b;
  if (isList(a)) return isList(b) && equalLists(a, b);
  if (a instanceof Mapping) return b instanceof Mapping && equalMappings(a.contents(), b.contents());
  if (a instanceof Optional) return b instanceof Optional && equal(a.value, b.value);
  if (a instanceof Uint8Array) return b instanceof Uint8Array && compare(a, b) === 0;
  if (numberIn(a) !== undefined) return numberIn(b) !== undefined && hashOf(a) === hashOf(b);
  return a instanceof Boxed && b instanceof Boxed && a.type === b.type && deepEqual(a.content, b.content);
}

export const orderedTypes = ["int", "uint", "double", "bool", "string", "bytes", "duration", "timestamp"];

export const compareNumbers = (a: number | bigint, b: number | bigint) => (a < b ? -1 : a > b ? 1 : 0);

export function compare(a: Value, b: Value): number {
  const first = numberIn(a);
  const second = numberIn(b);
  if (first !== undefined && second !== undefined) {
    if (Number.isNaN(first) || Number.isNaN(second)) fail("NaN values cannot be ordered");
    return compareNumbers(first, second);
  }
  const type = typeNameOf(a);
  if (type !== typeNameOf(b) || !orderedTypes.includes(type)) fail("no such overload");
  if (typeof a === "string") return compareText(a, b as string);
  if (a instanceof Uint8Array) return Buffer.compare(a, b as Uint8Array);
  return compareNumbers(unbox(a) as bigint, unbox(b) as bigint);
}

export function checkedInt(value: bigint): bigint {
  return BigInt.asIntN(64, value) === value ? value : fail("integer overflow");
}

export function checkedUint(value: bigint): bigint {
  return BigInt.asUintN(64, value) === value ? value : fail("unsigned integer overflow");
}
