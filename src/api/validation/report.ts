import type { StatusCause } from "../../model/generated/types.ts";
import type { Int64 } from "../../model/meta/object.ts";
import { deepEqual, stringifyJson } from "../../model/values/json.ts";
import type { Format } from "../../model/values/names.ts";

type FieldOf<T> = keyof T & string;

/**
 * A place in an object, at which faults are noted. All places of one object share one list, so that a single reply
 * names every mistake. The path and the kind of fault are interface; the explanation after them is ours.
 */
export class Report {
  readonly causes: StatusCause[];
  readonly #parent: Report | undefined;
  readonly #step: string | number;

  constructor(parent?: Report, step: string | number = "") {
    this.causes = parent?.causes ?? [];
    this.#parent = parent;
    this.#step = step;
  }

  get path(): string {
    const above = this.#parent?.path ?? "";
    const step = this.#step;
    if (typeof step === "number") return `${above}[${step}]`;
    return above === "" || step.startsWith("[") ? above + step : `${above}.${step}`;
  }

  /** A field, a dotted path of fields, or an index. */
  at(step: string | number): Report {
    return new Report(this, step);
  }

  /** An entry of a map. */
  key(key: string): Report {
    return new Report(this, `[${key}]`);
  }

  each<Item>(list: readonly Item[] | null | undefined, check: (item: Item, at: Report, index: number) => void): void {
    list?.forEach((item, index) => {
      check(item, this.at(index), index);
    });
  }

  required(why?: string): void {
    this.#note("FieldValueRequired", "Required value", why);
  }

  forbidden(why: string): void {
    this.#note("FieldValueForbidden", "Forbidden", why);
  }

  invalid(value: unknown, why: string): void {
    this.#note("FieldValueInvalid", `Invalid value: ${show(value)}`, why);
  }

  wrongType(value: unknown, why: string): void {
    this.#note("FieldValueTypeInvalid", `Invalid value: ${show(value)}`, why);
  }

  unsupported(value: unknown, supported: readonly unknown[]): void {
    const choices = supported.length > 0 ? `supported values: ${supported.map(show).join(", ")}` : undefined;
    this.#note("FieldValueNotSupported", `Unsupported value: ${show(value)}`, choices);
  }

  internal(why: string): void {
    this.#note("InternalError", "Internal error", why);
  }

  duplicate(value: unknown): void {
    this.#note("FieldValueDuplicate", `Duplicate value: ${show(value)}`);
  }

  notFound(value: unknown): void {
    this.#note("FieldValueNotFound", `Not found: ${show(value)}`);
  }

  tooLong(bytesMax: number): void {
    this.#note("FieldValueTooLong", "Too long", `may not be more than ${bytesMax} bytes`);
  }

  tooMany(count: number, countMax: number): void {
    this.#note("FieldValueTooMany", `Too many: ${count}`, `must have at most ${countMax} items`);
  }

  format(text: string, format: Format): void {
    for (const problem of format(text)) this.invalid(text, problem);
  }

  /** An absent value passes. */
  oneOf(value: string | null | undefined, supported: readonly string[]): void {
    if (value != null && !supported.includes(value)) this.unsupported(value, supported);
  }

  /** An absent value passes. */
  nonNegative(value: Int64 | null | undefined): void {
    if (value != null && value < 0) this.invalid(value, "must be greater than or equal to 0");
  }

  immutable(next: unknown, previous: unknown): void {
    if (!deepEqual(next, previous)) this.invalid(next, "field is immutable");
  }

  /** An absent value passes. */
  positive(value: Int64 | null | undefined): void {
    if (value != null && value <= 0) this.invalid(value, "must be greater than zero");
  }

  /** An absent value passes. */
  within(value: Int64 | null | undefined, min: number, max: number): void {
    if (value != null && (value < min || value > max))
      this.invalid(value, `must be between ${min} and ${max}, inclusive`);
  }

  /** An absent value passes. */
  atMostBytes(text: string | null | undefined, bytesMax: number): void {
    if (text && Buffer.byteLength(text) > bytesMax) this.tooLong(bytesMax);
  }

  /** An absent list passes. */
  atMostItems(list: readonly unknown[] | null | undefined, countMax: number): void {
    if (list && list.length > countMax) this.tooMany(list.length, countMax);
  }

  /** An absent or empty value passes. */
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

  /** Notes a value that `seen` has already, and adds it. */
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

  #note(reason: string, fault: string, why?: string): void {
    this.causes.push({ reason, message: why ? `${fault}: ${why}` : fault, field: this.path || "<nil>" });
  }
}

const show = (value: unknown) => stringifyJson(value ?? null);

/**
 * Wraps a check that depends on nothing but its subtree, so that a subtree that has passed is not walked again. Pods
 * share most of theirs with their template. An absent subtree passes.
 */
export function remembered<T extends object>(
  check: (subtree: T, at: Report) => void,
): (subtree: T | null | undefined, at: Report) => void {
  const passed = new WeakSet<T>();
  return (subtree, at) => {
    if (!subtree || passed.has(subtree)) return;
    const faults = at.causes.length;
    check(subtree, at);
    if (at.causes.length === faults) passed.add(subtree);
  };
}

/** Those of `fields` that hold something: the members of a union that were chosen. */
export function chosen<T, Field extends FieldOf<T>>(object: T, fields: readonly Field[]): Field[] {
  return fields.filter((field) => object[field] != null);
}
