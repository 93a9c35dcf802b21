// The OpenAPI validations: types, bounds, patterns, formats, and the junctors that combine them.

import {
  deepEqual,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  own,
  stringifyJson,
} from "../../../model/values/json.ts";
import { compilePattern } from "../../validation/patterns.ts";
import { Report } from "../../validation/report.ts";
import { isIntOrString, type Props } from "../schema.ts";
import { type CorrelatedValue, isUnchanged, valuesIn } from "./correlation.ts";
import { fitsFormat, textFormat } from "./formats.ts";

function typeOf(value: Json): string {
  if (typeof value === "bigint" || Number.isSafeInteger(value)) return "integer";
  return value === null ? "null" : isJsonArray(value) ? "array" : typeof value;
}

const subject = (at: Report) => `${at.field} in body`;

/** Upstream gives no field for a fault that concerns a value as a whole. */
function reportWithoutField(at: Report, why: string): void {
  const report = new Report();
  report.invalid("", why);
  at.causes.push(...report.causes);
}

function checkType({ schema, value, at }: CorrelatedValue): void {
  const found = typeOf(value);
  const wanted = isIntOrString(schema) ? "integer,string" : schema.type;
  if (!wanted || wanted.split(",").includes(found) || (found === "null" && schema.nullable)) return;
  if (found === "integer" && wanted === "number") return;
  at.wrongType(found, `${subject(at)} must be of type ${wanted}: "${found}"`);
}

function checkString(text: string, { maxLength, minLength, pattern, format, type }: Props, at: Report): void {
  const length = maxLength === undefined && minLength === undefined ? 0 : [...text].length;
  const compiled = pattern ? compilePattern(pattern) : undefined;
  if (maxLength !== undefined && length > maxLength) at.tooLong(Number(maxLength));
  else if (minLength !== undefined && length < minLength) {
    at.invalid(text, `${subject(at)} should be at least ${minLength} chars long`);
  } else if (typeof compiled === "object" && !compiled.test(text)) {
    at.invalid(text, `${subject(at)} should match '${pattern}'`);
  }
  if (format && (type ?? "string") === "string" && textFormat(format, at.release.minor)?.(text) === false) {
    at.wrongType(text, `${subject(at)} must be of type ${format}: ${JSON.stringify(text)}`);
  }
}

function isMultiple(value: number | bigint, factor: number): boolean {
  if (typeOf(value) === "integer") return BigInt(value) % BigInt(factor) === 0n;
  const quotient = Number(value) / factor;
  return Math.abs(quotient - Math.round(quotient)) <= 1e-9 * Math.abs(quotient);
}

function checkNumber(value: number | bigint, schema: Props, at: Report): void {
  const { type, format, exclusiveMinimum, exclusiveMaximum } = schema;
  if (!fitsFormat(value, schema) && at.release.minor >= 36) {
    const wanted = `${type} ${format ? `with format ${format}` : "(default format)"}`;
    reportWithoutField(at, `Checked value must be of type ${wanted} in ${at.field}`);
  }
  // Upstream compares a whole number with the whole part of a bound, so that 1 is no multiple of 0.1.
  const [multipleOf, minimum, maximum] = [schema.multipleOf, schema.minimum, schema.maximum].map((bound) =>
    bound && typeOf(value) === "integer" ? Math.trunc(bound) : bound,
  );
  if (multipleOf !== undefined && !(multipleOf > 0 && isMultiple(value, multipleOf))) {
    at.invalid(value, `${subject(at)} should be a multiple of ${multipleOf}`);
  }
  if (minimum !== undefined && (exclusiveMinimum ? value <= minimum : value < minimum)) {
    at.invalid(value, `${subject(at)} should be greater than ${exclusiveMinimum ? "" : "or equal to "}${minimum}`);
  }
  if (maximum !== undefined && (exclusiveMaximum ? value >= maximum : value > maximum)) {
    at.invalid(value, `${subject(at)} should be less than ${exclusiveMaximum ? "" : "or equal to "}${maximum}`);
  }
}

function checkCount(count: number, min: Props["minItems"], max: Props["maxItems"], what: string, at: Report): void {
  if (min !== undefined && count < min) at.invalid(count, `${subject(at)} should have at least ${min} ${what}`);
  if (max !== undefined && count > max) at.tooMany(count, Number(max));
}

function checkObject(object: JsonObject, place: CorrelatedValue): void {
  const { schema, at } = place;
  const keys = Object.keys(object);
  checkCount(keys.length, schema.minProperties, schema.maxProperties, "properties", at);
  for (const key of schema.additionalProperties === false ? keys : []) {
    if (!own(schema.properties, key)) at.invalid(key, `${at.field}.${key} in body is a forbidden property`);
  }
  for (const inner of valuesIn(place, "named")) validateValue(inner);
  for (const key of schema.required ?? []) if (own(object, key) === undefined) at.named(key).required();
}

function checkJunctors(place: CorrelatedValue): void {
  const { schema, at } = place;
  const faultsUnder = (alternative: Props) => {
    const before = at.causes.length;
    validateValue({ ...place, schema: alternative, old: undefined });
    return at.causes.splice(before);
  };
  const refuse = (why: string) => reportWithoutField(at, `${JSON.stringify(at.field)} must ${why}`);
  for (const junctor of ["anyOf", "oneOf"] as const) {
    const outcomes = schema[junctor]?.map(faultsUnder);
    const passed = outcomes?.filter((faults) => faults.length === 0).length ?? 1;
    if (passed === 1 || (passed > 1 && junctor === "anyOf")) continue;
    const found = passed ? `${passed} valid alternatives` : "none valid";
    refuse(
      `validate ${junctor === "anyOf" ? "at least one schema (anyOf)" : `one and only one schema (oneOf). Found ${found}`}`,
    );
    if (!passed) at.causes.push(...(outcomes?.reduce((best, each) => (each.length < best.length ? each : best)) ?? []));
  }
  const faults = schema.allOf?.flatMap(faultsUnder) ?? [];
  for (const fault of faults) at.causes.push(fault);
  if (faults.length > 0) refuse("validate all the schemas (allOf)");
  if (schema.not && faultsUnder(schema.not).length === 0) refuse("not validate the schema (not)");
}

/** A value that an update leaves as it was passes, even if the schema has since become stricter. */
export function validateValue(place: CorrelatedValue): void {
  const { schema, value, at } = place;
  if (isUnchanged(place)) return;
  checkType(place);
  if (value !== null && (schema.anyOf || schema.oneOf || schema.allOf || schema.not)) checkJunctors(place);
  if (typeof value === "string") checkString(value, schema, at);
  else if (typeof value === "number" || typeof value === "bigint") checkNumber(value, schema, at);
  else if (isJsonArray(value)) {
    for (const item of valuesIn(place, "named")) validateValue(item);
    checkCount(value.length, schema.minItems, schema.maxItems, "items", at);
  }
  if (schema.enum && !schema.enum.some((choice) => choice !== null && deepEqual(choice, value))) {
    const choices = schema.enum.map((choice) => (typeof choice === "string" ? choice : stringifyJson(choice)));
    at.unsupported(value, choices);
  }
  if (isJsonObject(value)) checkObject(value, place);
}
