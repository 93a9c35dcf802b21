import type { StatusCause } from "../../model/generated/types.ts";
import { deepEqual, stringifyJson } from "../../model/json.ts";
import type { Format } from "../../model/names.ts";
import type { Int64 } from "../../model/object.ts";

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
    const [above, step] = [this.#parent?.path ?? "", this.#step];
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

  #note(reason: string, fault: string, why?: string): void {
    this.causes.push({ reason, message: why ? `${fault}: ${why}` : fault, field: this.path || "<nil>" });
  }
}

const show = (value: unknown) => stringifyJson(value ?? null);
