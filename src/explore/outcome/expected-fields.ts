import { deepEqual } from "../../model/values/json.ts";
import type { Fields } from "./fields.ts";

export interface FieldMismatch {
  readonly path: string;
  /** Undefined if the field is there in every run, with values that vary. */
  readonly expected: readonly string[] | undefined;
  readonly actual: readonly string[];
}

/** What the fields of one subject have in common in the fault-free runs. */
export class ExpectedFields {
  /** The fields that every run has, with the values that every run has there. */
  readonly #required = new Map<string, { readonly values: readonly string[]; readonly varies: boolean }>();
  /** The maps and lists that every run has, and whether all runs have the same keys in each. */
  readonly #hasFixedKeys = new Map<string, boolean>();

  constructor(runs: readonly Fields[]) {
    const [first = new Map() as Fields] = runs;
    for (const [path, { values, parents }] of first) {
      const all = runs.map((fields) => fields.get(path)?.values ?? []);
      if (all.some((each) => each.length === 0)) continue;
      const varies = all.some((each) => !deepEqual(each, values));
      this.#required.set(path, { varies, values: values.filter((value) => all.every((each) => each.includes(value))) });
      for (const parent of parents) this.#hasFixedKeys.set(parent, true);
    }
    for (const [path, { parents }] of runs.flatMap((fields) => [...fields]))
      if (!this.#required.has(path)) this.#hasFixedKeys.set(this.#nearestKnown(parents), false);
  }

  get varyingPaths(): string[] {
    return [...this.#required].filter(([, { varies }]) => varies).map(([path]) => path);
  }

  mismatchesIn(fields: Fields): FieldMismatch[] {
    const changed = [...this.#required].flatMap(([path, { values, varies }]) => {
      const actual = fields.get(path)?.values ?? [];
      const fits = varies
        ? actual.length > 0 && values.every((value) => actual.includes(value))
        : deepEqual(actual, values);
      return fits ? [] : { path, expected: values.length > 0 ? values : undefined, actual };
    });
    const added = [...fields]
      .filter(([path, { parents }]) => !this.#required.has(path) && this.#hasFixedKeys.get(this.#nearestKnown(parents)))
      .map(([path, { values }]) => ({ path, expected: [], actual: values }));
    return [...changed, ...added];
  }

  #nearestKnown(parents: readonly string[]): string {
    return parents.findLast((parent) => this.#hasFixedKeys.has(parent)) ?? "";
  }
}
