// Turns what a mutation's expression comes to into JSON. Upstream does so by different rules for the two kinds.

import { DEPTH_MAX, type Json, type JsonObject, stringifyJson } from "../../../model/values/json.ts";
import { Struct } from "../../cel/initializers.ts";
import { JsonMapping } from "../../cel/json-values.ts";
import { formatDuration, formatTimestamp } from "../../cel/library/time.ts";
import { Boxed, isList, Mapping, Optional, typeNameOf, type Value } from "../../cel/values.ts";

/** A mutation that cannot be applied, which its policy's failure policy may excuse. */
export class MutationError extends Error {}

export const untyped = (why: string) =>
  new MutationError(`error applying patch: failed to convert patch object to typed object: ${why}`);
const unwritable = (why: string) =>
  new MutationError(`JSONPath valueExpression evaluated to a type that could not marshal to JSON: ${why}`);

/** A value can hold one part many times over, at little cost to its expression. No request could be this large. */
const RESULT_BYTES_MAX = 3 * 2 ** 20;

const entriesOf = (mapping: Mapping) => mapping.keys().map((key) => [key, mapping.get(key) ?? null] as const);

function checkSize(root: Value): void {
  let bytes = 0;
  const visit = (value: Value | undefined, depth: number): void => {
    if (value instanceof JsonMapping) bytes += stringifyJson(value.json).length;
    else bytes += typeof value === "string" || value instanceof Uint8Array ? value.length + 1 : 1;
    if (bytes > RESULT_BYTES_MAX || depth > DEPTH_MAX) throw new MutationError("the mutation is too large");
    if (value instanceof Optional) visit(value.value, depth + 1);
    else if (isList(value)) for (const item of value) visit(item, depth + 1);
    else if (value instanceof Mapping && !(value instanceof JsonMapping))
      for (const part of entriesOf(value).flat()) visit(part, depth + 1);
  };
  visit(root, 0);
}

/** An initializer's type must be the path of its field, as in `Object{spec: Object.spec{}}`. */
function checkTypeNames(value: Value, expected: string): void {
  if (value instanceof Struct && value.typeName !== expected) {
    const why = `unexpected type name "${value.typeName}", expected "${expected}"`;
    throw new MutationError(`type mismatch: ${why}, which matches field name path from root Object type`);
  }
  if (isList(value)) for (const item of value) checkTypeNames(item, expected);
  else if (value instanceof Mapping && !(value instanceof JsonMapping)) {
    for (const [key, item] of entriesOf(value))
      checkTypeNames(item, value instanceof Struct ? `${expected}.${key}` : expected);
  }
}

function objectFrom(mapping: Mapping, jsonOf: (item: Value, key: string) => Json, refuse: typeof untyped): JsonObject {
  const entries = entriesOf(mapping).map(([key, item]) => {
    if (typeof key !== "string") throw refuse(`a key must be a string, and not of type ${typeNameOf(key)}`);
    return [key, jsonOf(item, key)] as const;
  });
  return Object.fromEntries(entries);
}

const numberFrom = (value: bigint) => (Number.isSafeInteger(Number(value)) ? Number(value) : value);

/** Upstream takes a list or a map that the expression has built only where it is the value of an initializer's field. */
function configurationValue(value: Value, path: string, isField: boolean): Json {
  if (value instanceof Optional && value.value !== undefined) return configurationValue(value.value, path, false);
  if (typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value as Json;
  if (typeof value === "bigint") return numberFrom(value);
  if (value instanceof JsonMapping) return value.json;
  if (value instanceof Struct || (isField && value instanceof Mapping))
    return objectFrom(
      value,
      (item, key) => configurationValue(item, `${path}.${key}`, value instanceof Struct),
      untyped,
    );
  if (isField && isList(value)) return value.map((item, index) => configurationValue(item, `${path}[${index}]`, false));
  const advice = value instanceof Mapping ? "; write it as an Object initializer" : "";
  throw untyped(`${path}: a value of type ${typeNameOf(value)} cannot stand here${advice}`);
}

export function configurationFrom(value: Value): JsonObject {
  if (!(value instanceof Struct)) throw new MutationError("unsupported return type from ApplyConfiguration expression");
  checkSize(value);
  checkTypeNames(value, "Object");
  return configurationValue(value, "", false) as JsonObject;
}

/** A patch's value takes the JSON form that protobuf gives it. */
function patchValue(value: Value): Json {
  if (value instanceof Optional && value.value !== undefined) return patchValue(value.value);
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value))
    return value as Json;
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (value instanceof JsonMapping) return value.json;
  if (value instanceof Mapping) return objectFrom(value, patchValue, unwritable);
  if (isList(value)) return value.map(patchValue);
  const { type, content } = value instanceof Boxed ? value : { type: "", content: undefined };
  if (type === "uint") return patchValue(content as bigint);
  if (type === "duration") return formatDuration(content as bigint);
  if (type === "timestamp") return formatTimestamp(content as bigint);
  throw unwritable(`a value of type ${typeNameOf(value)} has no JSON form`);
}

export function operationsFrom(value: Value): Json[] {
  if (!isList(value)) throw new MutationError("type mismatch: JSONPatchType.expression should evaluate to array");
  checkSize(value);
  return value.map((operation) => {
    if (!(operation instanceof Struct)) throw new MutationError("type mismatch: each item must be a JSONPatch");
    const content = operation.get("value");
    if (content instanceof Struct) checkTypeNames(content, content.typeName);
    return patchValue(operation);
  });
}
