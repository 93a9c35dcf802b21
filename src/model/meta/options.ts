// Callers in JavaScript have no compiler to catch a misspelt key, which could mean a write to the wrong object.

import { isJsonObject } from "../values/json.ts";
import { parseSpanMs } from "../values/time.ts";
import { UserError } from "./errors.ts";

/** The name of a type, or a list of the allowed strings. An option of type `any` is checked where it is used. */
type ExpectedType = "string" | "number" | "boolean" | "object" | "array" | "any" | readonly string[];

export type OptionTypes<T> = Readonly<Record<keyof T, ExpectedType>>;

const typeDescriptions = {
  string: "a string",
  number: "a number",
  boolean: "true or false",
  object: "an object",
  array: "an array",
};

export function checkValue(value: unknown, expected: ExpectedType, subject: string): void {
  if (expected === "any") return;
  if (typeof expected !== "string") {
    if (expected.some((choice) => choice === value)) return;
    const choices = expected.map((choice) => `"${choice}"`);
    throw new UserError(`${subject} takes ${choices.slice(0, -1).join(", ")} or ${choices.at(-1)}`);
  }
  const type = Array.isArray(value) ? "array" : value === null ? "null" : typeof value;
  if (type !== expected) throw new UserError(`${subject} takes ${typeDescriptions[expected]}`);
}

/** Refuses unknown options and values of the wrong type. Every option is optional, and so is the options object. */
export function checkOptions(given: unknown, types: Readonly<Record<string, ExpectedType>>, subject: string): void {
  if (given === undefined) return;
  if (!isJsonObject(given)) throw new UserError(`${subject} takes its options as an object`);
  for (const [key, value] of Object.entries(given)) {
    const expected = Object.hasOwn(types, key) ? types[key] : undefined;
    if (!expected) {
      const known = Object.keys(types).join(", ") || "no options";
      throw new UserError(`${subject} has no ${JSON.stringify(key)}: it takes ${known}`);
    }
    if (value !== undefined) checkValue(value, expected, key);
  }
}

export function millisecondsOf(duration: string | number): number {
  const durationMs = typeof duration === "string" ? parseSpanMs(duration) : duration;
  if (durationMs !== undefined && durationMs >= 0 && Number.isFinite(durationMs)) return durationMs;
  throw new UserError(`${JSON.stringify(duration)} is no duration: write "90s", "1h30m", "2d" or milliseconds`);
}

export function checkKindFilter({ kind, apiVersion }: { readonly kind?: string; readonly apiVersion?: string }): void {
  if (apiVersion !== undefined && kind === undefined) throw new UserError("apiVersion needs a kind");
}

/** Whether one key of a filter allows a value. A key that is left out allows every value. */
export const allows = <T>(wanted: T | undefined, actual: T) => wanted === undefined || wanted === actual;
