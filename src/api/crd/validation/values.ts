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
import { fitsFormat, formatInForce, textFormat } from "./formats.ts";

/**
 * When no alternative of an `anyOf` or `oneOf` passes, upstream reports the faults of the one that checked the most. These
 * are the points that each part of a check earns, and the functions below return their sum.
 */
const PROGRESS = {
  null: 1,
  value: 4,
  rightType: 2,
  wrongType: 1,
  string: 1,
  format: 1,
  number: 2,
  array: 2,
  object: 1,
};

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

const wantedTypeOf = (schema: Props) => (isIntOrString(schema) ? "integer,string" : schema.type);

function reportType(at: Report, found: string, wanted: string): void {
  at.wrongType(found, `${subject(at)} must be of type ${wanted}: "${found}"`);
}

const goNumberTypes = new Map([
  ["integer", "int64"],
  ["number", "float64"],
]);

/** Under a format that it knows, upstream names that and not the type, and passes any text or list unless it wants a number. */
function checkType({ schema, value, at }: CorrelatedValue): number {
  const found = typeOf(value);
  const wanted = wantedTypeOf(schema);
  const types = wanted?.split(",") ?? [];
  if (types.includes(found) || (found === "integer" && wanted === "number")) return PROGRESS.rightType;
  const format = formatInForce(schema, at.release.minor);
  if (format && found !== "string" && found !== "array") reportType(at, goNumberTypes.get(found) ?? "", format);
  else if (format && !types.some((type) => goNumberTypes.has(type))) return PROGRESS.rightType;
  else if (wanted) reportType(at, found, wanted);
  else return 0;
  return PROGRESS.wrongType;
}

function checkString(text: string, schema: Props, at: Report): number {
  const { maxLength, minLength, pattern } = schema;
  const format = formatInForce(schema, at.release.minor);
  const length = maxLength === undefined && minLength === undefined ? 0 : [...text].length;
  const compiled = pattern ? compilePattern(pattern) : undefined;
  if (maxLength !== undefined && length > maxLength) at.tooLong(Number(maxLength));
  else if (minLength !== undefined && length < minLength) {
    at.invalid(text, `${subject(at)} should be at least ${minLength} chars long`);
  } else if (typeof compiled === "object" && !compiled.test(text)) {
    at.invalid(text, `${subject(at)} should match '${pattern}'`);
  }
  const hasFormat = format ? textFormat(format, at.release.minor)?.(text) : undefined;
  if (hasFormat === false) at.wrongType(text, `${subject(at)} must be of type ${format}: ${JSON.stringify(text)}`);
  return PROGRESS.string + (hasFormat === undefined ? 0 : PROGRESS.format);
}

function isMultiple(value: number | bigint, factor: number): boolean {
  if (typeOf(value) === "integer") return BigInt(value) % BigInt(factor) === 0n;
  const quotient = Number(value) / factor;
  return Math.abs(quotient - Math.round(quotient)) <= 1e-9 * Math.abs(quotient);
}

function checkNumber(value: number | bigint, schema: Props, at: Report): void {
  const { type, exclusiveMinimum, exclusiveMaximum } = schema;
  if (!fitsFormat(value, schema) && at.release.minor >= 36) {
    const format = formatInForce(schema, at.release.minor);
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

function checkInner(place: CorrelatedValue): number {
  let progress = 0;
  for (const inner of valuesIn(place, "named")) progress += validateValue(inner);
  return progress;
}

function checkObject(object: JsonObject, place: CorrelatedValue): number {
  const { schema, at } = place;
  const keys = Object.keys(object);
  checkCount(keys.length, schema.minProperties, schema.maxProperties, "properties", at);
  for (const key of schema.additionalProperties === false ? keys : []) {
    if (!own(schema.properties, key)) at.invalid(key, `${at.field}.${key} in body is a forbidden property`);
  }
  const progress = checkInner(place);
  for (const key of schema.required ?? []) if (own(object, key) === undefined) at.named(key).required();
  return PROGRESS.object + progress;
}

function checkJunctors(place: CorrelatedValue): number {
  const { schema, at } = place;
  function attempt(alternative: Props) {
    const before = at.causes.length;
    const progress = validateValue({ ...place, schema: alternative, old: undefined });
    const faults = at.causes.splice(before);
    return { progress, faults, hasPassed: faults.length === 0 };
  }
  let total = 0;
  function adopt({ progress, faults }: ReturnType<typeof attempt>): void {
    total += progress;
    for (const fault of faults) at.causes.push(fault);
  }
  const refuse = (why: string) => reportWithoutField(at, `${JSON.stringify(at.field)} must ${why}`);

  for (const junctor of ["anyOf", "oneOf"] as const) {
    const outcomes = schema[junctor]?.map(attempt);
    if (!outcomes?.length) continue;
    const passed = outcomes.filter(({ hasPassed }) => hasPassed);
    const [first] = passed;
    if (first && (passed.length === 1 || junctor === "anyOf")) {
      adopt(first);
      continue;
    }
    const found = first ? `${passed.length} valid alternatives` : "none valid";
    refuse(
      `validate ${junctor === "anyOf" ? "at least one schema (anyOf)" : `one and only one schema (oneOf). Found ${found}`}`,
    );
    if (!first) adopt(outcomes.reduce((best, each) => (each.progress > best.progress ? each : best)));
  }
  const outcomes = schema.allOf?.map(attempt) ?? [];
  for (const outcome of outcomes) adopt(outcome);
  const failures = outcomes.filter(({ hasPassed }) => !hasPassed).length;
  if (failures > 0) refuse(`validate all the schemas (allOf)${failures === outcomes.length ? ". None validated" : ""}`);
  if (schema.not && attempt(schema.not).hasPassed) refuse("not validate the schema (not)");
  return total;
}

function checkEnum({ schema, value, at }: CorrelatedValue): void {
  if (!schema.enum || schema.enum.some((choice) => choice !== null && deepEqual(choice, value))) return;
  const choices = schema.enum.map((choice) => (typeof choice === "string" ? choice : stringifyJson(choice)));
  at.unsupported(value, choices);
}

function checkNull(place: CorrelatedValue): number {
  const { schema, at } = place;
  const wanted = schema.nullable ? undefined : wantedTypeOf(schema);
  if (wanted) reportType(at, "null", wanted);
  checkEnum(place);
  return wanted ? 0 : PROGRESS.null;
}

/** A value that an update leaves as it was passes, even if the schema has since become stricter. */
export function validateValue(place: CorrelatedValue): number {
  const { schema, value, at } = place;
  if (isUnchanged(place)) return 0;
  if (value === null) return checkNull(place);
  let progress = PROGRESS.value + checkType(place);
  if (schema.anyOf || schema.oneOf || schema.allOf || schema.not) progress += checkJunctors(place);
  if (typeof value === "string") progress += checkString(value, schema, at);
  else if (typeof value === "number" || typeof value === "bigint") {
    checkNumber(value, schema, at);
    progress += PROGRESS.number;
  } else if (isJsonArray(value)) {
    progress += PROGRESS.array + checkInner(place);
    checkCount(value.length, schema.minItems, schema.maxItems, "items", at);
  }
  checkEnum(place);
  if (isJsonObject(value)) progress += checkObject(value, place);
  return progress;
}
