/** An integer that a double cannot hold exactly is a bigint. `undefined` means an absent key. */
export type Json = null | boolean | number | bigint | string | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json | undefined };

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `Array.isArray` that also narrows read-only arrays. */
export function isJsonArray(value: unknown): value is readonly Json[] {
  return Array.isArray(value);
}

/** Reads a key that a user chose: `constructor` is a valid label, and must not find Object's. */
export function own<V>(map: { readonly [key: string]: V } | null | undefined, key: string): V | undefined {
  return map != null && Object.hasOwn(map, key) ? map[key] : undefined;
}

/** Writes a key that a user chose: plain assignment to `__proto__` would set the prototype. */
export function setOwn<V>(map: Record<string, V>, key: string, value: V): void {
  if (key !== "__proto__") map[key] = value;
  else Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
}

export function without<V>(map: { readonly [key: string]: V } | undefined, ...keys: string[]): Record<string, V> {
  return Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => !keys.includes(key)));
}

/** Structural equality, in which key order does not count and a key holding `undefined` is absent. */
export function deepEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (isJsonArray(a)) {
    return isJsonArray(b) && a.length === b.length && a.every((item, index) => deepEqual(item, b[index]));
  }
  if (!isJsonObject(a) || !isJsonObject(b)) return false;
  for (const key in a) if (!deepEqual(a[key], own(b, key))) return false;
  for (const key in b) if (b[key] !== undefined && !Object.hasOwn(a, key)) return false;
  return true;
}

/** `JSON.stringify` that can write bigints. */
export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch (error) {
    if (error instanceof TypeError) return stringifyWithBigints(value);
    throw error;
  }
}

function stringifyWithBigints(value: unknown): string {
  if (typeof value === "bigint") return value.toString();
  if (isJsonArray(value)) return `[${value.map(stringifyWithBigints).join(",")}]`;
  if (!isJsonObject(value)) return JSON.stringify(value ?? null);
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${stringifyWithBigints(item)}`).join(",")}}`;
}

/** Orders by code unit, as upstream orders by byte. `localeCompare` would vary with the machine. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** How deeply input may nest, which is what lets every walk over an object be recursive. */
export const DEPTH_MAX = 500;

export function nestsDeeperThan(value: Json | undefined, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth <= 0 || Object.values(value).some((item) => nestsDeeperThan(item, depth - 1));
}

export function isEmptyObject(object: object): boolean {
  for (const _ in object) return false;
  return true;
}
