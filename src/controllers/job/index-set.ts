import { sumOf } from "../shared/lists.ts";

type Run = readonly [first: number, last: number];

/** A set of completion indexes, held as it is written in a status: `0,1,4-9`. Its cost follows the runs, not the size. */
export class IndexSet {
  /** Sorted, and neither overlapping nor touching. */
  readonly #runs: Run[] = [];

  private constructor(runs: readonly Run[]) {
    for (const [first, last] of runs.toSorted((a, b) => a[0] - b[0])) {
      const previous = this.#runs.at(-1);
      if (!previous || first > previous[1] + 1) this.#runs.push([first, last]);
      else this.#runs[this.#runs.length - 1] = [previous[0], Math.max(previous[1], last)];
    }
  }

  /** Leaves out what is malformed, and indexes from `limit` up, as after a Job was scaled down. */
  static parse(text: string | undefined, limit: number): IndexSet {
    const runs = (text ?? "").split(",").map((part): Run => {
      const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(part) ?? [];
      return [Number(first), Math.min(Number(last), limit - 1)];
    });
    return new IndexSet(runs.filter(([first, last]) => first <= last));
  }

  get size(): number {
    return sumOf(this.#runs, ([first, last]) => last - first + 1);
  }

  has(index: number): boolean {
    return this.#runs.some(([first, last]) => first <= index && index <= last);
  }

  with(indexes: readonly number[]): IndexSet {
    return new IndexSet([...this.#runs, ...indexes.map((index): Run => [index, index])]);
  }

  union(other: IndexSet): IndexSet {
    return new IndexSet([...this.#runs, ...other.#runs]);
  }

  /** The lowest `count` indexes below `limit` that are not in the set. */
  firstAbsent(count: number, limit: number): number[] {
    const absent: number[] = [];
    let index = 0;
    for (const [first, last] of [...this.#runs, [limit, limit] as const]) {
      while (index < first && absent.length < count) absent.push(index++);
      index = last + 1;
    }
    return absent;
  }

  toString(): string {
    return this.#runs
      .map(([first, last]) => (first === last ? first : `${first}${last === first + 1 ? "," : "-"}${last}`))
      .join(",");
  }
}
