import type { FieldCause } from "../../model/meta/field-cause.ts";
import type { Int64 } from "../../model/meta/object.ts";
import type { Release } from "../../model/release/release.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import { deepEqual, stringifyJson } from "../../model/values/json.ts";
import type { Format } from "../../model/values/names.ts";

type FieldOf<T> = keyof T & string;

/** How a step is read and printed: `fields` is a dotted path in the source, `name` one field, and `key` a map's entry. */
type StepType = "fields" | "name" | "key";

/**
 * A field of an object, at which validation errors are reported. All reports of one object share one list, so that a
 * single reply names every mistake. The field and the reason are interface; the explanation after them is ours.
 */
export class Report {
  readonly causes: FieldCause[];
  readonly #parent: Report | undefined;
  readonly #step: string | number;
  readonly #stepType: StepType;
  #rule: FieldCause["rule"];
  #release: Release | undefined;

  constructor(parent?: Report, step: string | number = "", stepType: StepType = "fields") {
    this.causes = parent?.causes ?? [];
    this.#parent = parent;
    this.#step = step;
    this.#stepType = stepType;
  }

  /** The root of an object whose rules may depend on the release. */
  static under(release: Release): Report {
    const report = new Report();
    report.#release = release;
    return report;
  }

  get release(): Release {
    const release = this.#release ?? this.#parent?.release;
    if (!release) throw new Error("a rule that depends on the release was given a report without one");
    return release;
  }

  /** The field as upstream prints it. */
  get field(): string {
    const above = this.#parent?.field ?? "";
    const step = this.#step;
    if (typeof step === "number" || this.#stepType === "key") return `${above}[${step}]`;
    return above && step ? `${above}.${step}` : above || step;
  }

  get path(): Path {
    const above = this.#parent?.path ?? [];
    const step = this.#step;
    if (typeof step === "number" || this.#stepType !== "fields") return [...above, step];
    // Shorthand such as `spec.containers[0].image` is written in the source, so none of its names has a dot.
    const steps = step.match(/[^.[\]]+/g) ?? [];
    return [...above, ...steps.map((each) => (/^\d+$/.test(each) ? Number(each) : each))];
  }

  /** A field, a dotted path of fields, or an index. A name that a user chose goes to `named` or `key`. */
  at(step: string | number): Report {
    return new Report(this, step);
  }

  /** A field whose name a user chose, and which upstream prints after a dot. */
  named(name: string): Report {
    return new Report(this, name, "name");
  }

  /** An entry of a map, which upstream prints in brackets. */
  key(key: string): Report {
    return new Report(this, key, "key");
  }

  /** The same field, for an error that refuses a change of the value and not the value itself. */
  onUpdate(): Report {
    const report = new Report(this);
    report.#rule = "immutable";
    return report;
  }

  each<Item>(list: readonly Item[] | null | undefined, check: (item: Item, at: Report, index: number) => void): void {
    list?.forEach((item, index) => {
      check(item, this.at(index), index);
    });
  }

  required(why?: string): void {
    this.#add("FieldValueRequired", "Required value", why);
  }

  forbidden(why: string): void {
    this.#add("FieldValueForbidden", "Forbidden", why);
  }

  invalid(value: unknown, why: string): void {
    this.#add("FieldValueInvalid", `Invalid value: ${show(value)}`, why);
  }

  wrongType(value: unknown, why: string): void {
    this.#add("FieldValueTypeInvalid", `Invalid value: ${show(value)}`, why);
  }

  unsupported(value: unknown, supported: readonly unknown[]): void {
    const choices = supported.length > 0 ? `supported values: ${supported.map(show).join(", ")}` : undefined;
    this.#add("FieldValueNotSupported", `Unsupported value: ${show(value)}`, choices);
  }

  internal(why: string): void {
    this.#add("InternalError", "Internal error", why);
  }

  duplicate(value: unknown): void {
    this.#add("FieldValueDuplicate", `Duplicate value: ${show(value)}`);
  }

  notFound(value: unknown): void {
    this.#add("FieldValueNotFound", `Not found: ${show(value)}`);
  }

  tooLong(bytesMax: number): void {
    this.#add("FieldValueTooLong", "Too long", `may not be more than ${this.#amount(bytesMax, "byte")}`);
  }

  tooMany(count: number, countMax: number): void {
    this.#add("FieldValueTooMany", `Too many: ${count}`, `must have at most ${this.#amount(countMax, "item")}`);
  }

  format(text: string, format: Format): void {
    for (const problem of format(text)) this.invalid(text, problem);
  }

  /** Requires one of the supported values. An absent value passes. */
  oneOf(value: string | null | undefined, supported: readonly string[]): void {
    if (value != null && !supported.includes(value)) this.unsupported(value, supported);
  }

  /** Requires zero or more. An absent value passes. */
  nonNegative(value: Int64 | null | undefined): void {
    if (value != null && value < 0) this.invalid(value, "must be greater than or equal to 0");
  }

  immutable(next: unknown, previous: unknown): void {
    if (!deepEqual(next, previous)) this.onUpdate().invalid(next, "field is immutable");
  }

  /** Requires more than zero. An absent value passes. */
  positive(value: Int64 | null | undefined): void {
    if (value != null && value <= 0) this.invalid(value, "must be greater than zero");
  }

  /** Requires a value from `min` to `max`. An absent value passes. */
  within(value: Int64 | null | undefined, min: number, max: number): void {
    if (value != null && (value < min || value > max))
      this.invalid(value, `must be between ${min} and ${max}, inclusive`);
  }

  /** Limits the size of a text. An absent text passes. */
  atMostBytes(text: string | null | undefined, bytesMax: number): void {
    if (text && Buffer.byteLength(text) > bytesMax) this.tooLong(bytesMax);
  }

  /** Limits the length of a list. An absent list passes. */
  atMostItems(list: readonly unknown[] | null | undefined, countMax: number): void {
    if (list && list.length > countMax) this.tooMany(list.length, countMax);
  }

  /** Requires a format. An absent or empty text passes. */
  formatIfSet(text: string | null | undefined, format: Format): void {
    if (text) this.format(text, format);
  }

  requiredFormat(text: string | null | undefined, format: Format): void {
    if (text) this.format(text, format);
    else this.required();
  }

  requiredOneOf(value: string | null | undefined, supported: readonly string[]): void {
    if (value) this.oneOf(value, supported);
    else this.required(`must be one of ${supported.join(", ")}`);
  }

  /** From a release on, an empty value is reported as missing. Before that it goes to `check` like any other. */
  requiredSince(minor: number, value: unknown, check: (at: Report) => void): void {
    if (!value && this.release.minor >= minor) this.required();
    else check(this);
  }

  /** Reports a value that is in `seen` already, and adds it there. */
  unique<Value>(value: Value, seen: Set<Value>): void {
    if (seen.has(value)) this.duplicate(value);
    seen.add(value);
  }

  requiredFields<T>(object: T, ...fields: FieldOf<T>[]): void {
    for (const field of fields) if (!object[field]) this.at(field).required();
  }

  forbiddenFields<T>(object: T | undefined, fields: readonly FieldOf<T>[], why: string): void {
    for (const field of fields) if (object?.[field] != null) this.at(field).forbidden(why);
  }

  nonNegativeFields<Field extends string>(
    object: { readonly [K in NoInfer<Field>]?: Int64 },
    ...fields: Field[]
  ): void {
    for (const field of fields) if ((object[field] ?? 0) < 0) this.at(field).nonNegative(object[field]);
  }

  immutableFields<T>(next: T, previous: T, ...fields: FieldOf<T>[]): void {
    for (const field of fields) this.at(field).immutable(next[field], previous[field]);
  }

  /** Before 1.34, upstream writes "1 items". */
  #amount(count: number, unit: string): string {
    return count === 1 && this.release.minor >= 34 ? `1 ${unit}` : `${count} ${unit}s`;
  }

  #add(reason: string, fault: string, why?: string): void {
    const message = why ? `${fault}: ${why}` : fault;
    this.causes.push({ reason, message, field: this.field || "<nil>", path: this.path, rule: this.#rule });
  }
}

const show = (value: unknown) => stringifyJson(value ?? null);

/**
 * Wraps a check that depends on nothing but its subtree and the release, so that a subtree that has passed is not walked again. Pods
 * share most of theirs with their template. An absent subtree passes.
 */
export function remembered<T extends object>(
  check: (subtree: T, at: Report) => void,
): (subtree: T | null | undefined, at: Report) => void {
  const passed = new WeakMap<T, Release>();
  return (subtree, at) => {
    if (!subtree || passed.get(subtree) === at.release) return;
    const faults = at.causes.length;
    check(subtree, at);
    if (at.causes.length === faults) passed.set(subtree, at.release);
  };
}

/** Those of `fields` that hold something: the members of a union that were chosen. */
export function chosen<T, Field extends FieldOf<T>>(object: T, fields: readonly Field[]): Field[] {
  return fields.filter((field) => object[field] != null);
}
