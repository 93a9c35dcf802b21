// Callers in JavaScript have no compiler to catch a misspelt key, which could mean a write to the wrong object.
import { UserError } from "../model/meta/errors.ts";
import { isJsonObject } from "../model/values/json.ts";
import type { Scope, Selection } from "./types.ts";

/** A type, or the texts to choose from. `any` is checked where it is used. */
type Expectation = "string" | "number" | "boolean" | "object" | "array" | "any" | readonly string[];

export type Shape<T> = Readonly<Record<keyof T, Expectation>>;

export const scopeShape: Shape<Scope> = { namespace: "string", apiVersion: "string" };
export const selectionShape: Shape<Selection> = { ...scopeShape, labelSelector: "string", fieldSelector: "string" };

const wordings = {
  string: "a string",
  number: "a number",
  boolean: "true or false",
  object: "an object",
  array: "an array",
};

export function checkValue(value: unknown, expected: Expectation, subject: string): void {
  if (expected === "any") return;
  if (typeof expected !== "string") {
    if (expected.some((choice) => choice === value)) return;
    const choices = expected.map((choice) => `"${choice}"`);
    throw new UserError(`${subject} takes ${choices.slice(0, -1).join(", ")} or ${choices.at(-1)}`);
  }
  const type = Array.isArray(value) ? "array" : value === null ? "null" : typeof value;
  if (type !== expected) throw new UserError(`${subject} takes ${wordings[expected]}`);
}

/** Any of the options may be left out, and so may all. */
export function checkOptions(given: unknown, shape: Readonly<Record<string, Expectation>>, subject: string): void {
  if (given === undefined) return;
  if (!isJsonObject(given)) throw new UserError(`${subject} takes its options as an object`);
  for (const [key, value] of Object.entries(given)) {
    const expected = Object.hasOwn(shape, key) ? shape[key] : undefined;
    if (!expected) {
      const known = Object.keys(shape).join(", ") || "no options";
      throw new UserError(`${subject} has no ${JSON.stringify(key)}: it takes ${known}`);
    }
    if (value !== undefined) checkValue(value, expected, key);
  }
}

export function checkName(name: unknown): void {
  if (typeof name !== "string" || name === "") throw new UserError("a name is needed, as a string");
}
