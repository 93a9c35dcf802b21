// `x-kubernetes-validations`: compiling the rules of a schema, and holding a value to them.

import { HEAP_BUDGET_BYTES } from "../../../heap/budget.ts";
import { RecentValues } from "../../../heap/recent-values.ts";
import type { ValidationRule } from "../../../model/generated/types.ts";
import type { Release } from "../../../model/release/release.ts";
import { deepEqual, own } from "../../../model/values/json.ts";
import { Budget } from "../../cel/cost.ts";
import { compile, type Program } from "../../cel/index.ts";
import { fromJson } from "../../cel/json-values.ts";
import { messageFrom } from "../../cel/messages.ts";
import { optionalOf, type Type } from "../../cel/types.ts";
import { Optional, type Value } from "../../cel/values.ts";
import { Report } from "../../validation/report.ts";
import { anywhere, fieldOf, type Props, parseFieldPath } from "../schema.ts";
import { celTypeOf } from "./cel-types.ts";
import { type CorrelatedValue, valuesIn } from "./correlation.ts";

export interface CompiledRule {
  readonly source: ValidationRule;
  readonly self: Type | undefined;
  /** The compiled rule, or the message of its compile error. */
  readonly test: Program | string;
  readonly message: Program | string | undefined;
}

type Warn = (message: string) => void;

const hasRules = anywhere((schema) => schema["x-kubernetes-validations"] !== undefined);

function compileRule(source: ValidationRule, self: Type | undefined, minor: number): CompiledRule {
  const compileAs = (expression: string, wanted: string) => {
    if (!self) return "a rule needs a schema that has a type";
    const program = compile(expression, { self, oldSelf: source.optionalOldSelf ? optionalOf(self) : self }, { minor });
    return typeof program === "string" || program.type.name === wanted ? program : `must evaluate to a ${wanted}`;
  };
  const { rule, messageExpression } = source;
  return {
    source,
    self,
    test: compileAs(rule, "bool"),
    message: messageExpression && compileAs(messageExpression, "string"),
  };
}

/** A compiled rule takes about this much memory for each character of its source. */
const BYTES_PER_CHARACTER = 200;
const compiled = new RecentValues<Props, { minor: number; rules: readonly CompiledRule[] }>(HEAP_BUDGET_BYTES / 24);

export function rulesOf(schema: Props, isRoot: boolean, { minor }: Release): readonly CompiledRule[] {
  const sources = schema["x-kubernetes-validations"];
  if (!sources) return [];
  const known = compiled.get(schema);
  if (known?.minor === minor) return known.rules;
  const rules = sources.map((source) => compileRule(source, celTypeOf(schema, minor, isRoot), minor));
  const length = sources.reduce(
    (sum, { rule, messageExpression = "" }) => sum + rule.length + messageExpression.length,
    0,
  );
  compiled.set(schema, { minor, rules }, length * BYTES_PER_CHARACTER);
  return rules;
}

/** Where a `fieldPath` leads, if the schema has such a field. */
export function follow(path: string, from: Props, start: Report): { schema: Props; at: Report } | undefined {
  const keys = parseFieldPath(path);
  if (!keys) return undefined;
  let schema = from;
  let at = start;
  for (const key of keys) {
    const field = fieldOf(schema, key);
    if (!field) return undefined;
    [schema, at] = [field, own(schema.properties, key) ? at.named(key) : at.key(key)];
  }
  return { schema, at };
}

/** How a CRD says that a field cannot change: `self == oldSelf`, or the same of a field below. */
const comparesWithOld = /==\s*oldSelf\b|\boldSelf[\w.]*\s*==/;

function reportFailure({ rule, reason, fieldPath }: ValidationRule, message: string, place: CorrelatedValue): void {
  const { schema, value } = place;
  const field = (fieldPath && follow(fieldPath, schema, place.at)?.at) || place.at;
  const at = comparesWithOld.test(rule) ? field.onUpdate() : field;
  const shown = at.release.minor >= 35 && typeof value !== "object" ? value : (schema.type ?? "");
  if (reason === "FieldValueRequired") at.required(message);
  else if (reason === "FieldValueForbidden") at.forbidden(message);
  else if (reason === "FieldValueDuplicate") at.duplicate(shown);
  else at.invalid(shown, message);
}

class RuleWalk {
  readonly #budget = new Budget();
  readonly #warn: Warn | undefined;
  #isStopped = false;

  constructor(warn: Warn | undefined) {
    this.#warn = warn;
  }

  /** `isWithinUnchanged` covers the items of a plain list, which have no old values of their own. */
  visit(place: CorrelatedValue, isRoot: boolean, isWithinUnchanged: boolean): void {
    if (place.value === null || !hasRules(place.schema)) return;
    const isUnchanged = isWithinUnchanged || deepEqual(place.value, place.old);
    for (const rule of rulesOf(place.schema, isRoot, place.at.release))
      if (!this.#isStopped) this.#apply(rule, place, isUnchanged);
    for (const inner of valuesIn(place, "key")) if (!this.#isStopped) this.visit(inner, false, isUnchanged);
  }

  #apply({ source, self, test, message }: CompiledRule, place: CorrelatedValue, isUnchanged: boolean): void {
    const { schema, value, old, at } = place;
    if (typeof test === "string") return at.invalid(schema.type, `rule compile error: ${test}`);
    const isTransition = test.uses("oldSelf");
    if (isTransition && old == null && !source.optionalOldSelf) return;
    const variables = (name: string): Value => {
      if (name === "self") return fromJson(value, self);
      const before = old == null ? undefined : fromJson(old, self);
      return source.optionalOldSelf ? new Optional(before) : (before ?? null);
    };
    const outcome = test.evaluate(variables, this.#budget);
    const label = (source.message || source.rule).trim();
    if (outcome.error !== undefined) {
      this.#isStopped = outcome.isOverLimit;
      const why = outcome.isOverLimit
        ? `'${outcome.error}': no further validation rules will be run due to call cost exceeds limit for rule: ${label}`
        : `${outcome.error} evaluating rule: ${label}`;
      return at.invalid(schema.type, why);
    }
    if (outcome.value === true) return;
    const computed = typeof message === "object" ? messageFrom(message.evaluate(variables, this.#budget)) : undefined;
    const text = computed ?? (source.message ? label : `failed rule: ${label}`);
    reportFailure(source, text, place);
    // A value that was there before the rule may stay. A rule about change is never excused.
    const excused = this.#warn && isUnchanged && !isTransition ? at.causes.pop() : undefined;
    if (excused) this.#warn?.(`${excused.field}: ${excused.message}`);
  }
}

/** Given `warn`, a rule that an unchanged value breaks is only a warning. */
export function applyRules(place: CorrelatedValue, isRoot: boolean, warn?: Warn): void {
  new RuleWalk(warn).visit(place, isRoot, false);
}

const blocking = /^FieldValue(NotSupported|Required|TooLong|TooMany|TypeInvalid)$/;

/** Rules assume the types and bounds of the schema, so they do not run on an object that breaks those. */
export function applyRulesIfSound(place: CorrelatedValue, warn: Warn | undefined): void {
  if (!hasRules(place.schema)) return;
  const { causes } = place.at;
  if (!causes.some(({ reason = "" }) => blocking.test(reason))) return applyRules(place, true, warn);
  const why =
    "some validation rules were not checked because the object was invalid; correct the existing errors to complete validation";
  const report = new Report();
  report.invalid(null, why);
  causes.push(...report.causes);
}
