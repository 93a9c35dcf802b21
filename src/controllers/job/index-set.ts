import { sumOf } from "../shared/lists.ts";

type IndexRange = readonly [first: number, last: number];

/**
 * A set of completion indexes, held as intervals as in a status: `0,1,4-9`. A long interval costs no more than a short
 * one.
 */
export class IndexSet {
  /** The intervals are sorted, and neither overlap nor touch. */
  readonly #intervals: IndexRange[] = [];

  private constructor(intervals: readonly IndexRange[]) {
    for (const [first, last] of intervals.toSorted((a, b) => a[0] - b[0])) {
      const previous = this.#intervals.at(-1);
      if (!previous || first > previous[1] + 1) this.#intervals.push([first, last]);
      else this.#intervals[this.#intervals.length - 1] = [previous[0], Math.max(previous[1], last)];
    }
  }

  /**
   * Parses a list of indexes. It drops malformed parts, and indexes from `limit` up, which a Job has after it is scaled
   * down.
   */
  static parse(text: string | undefined, limit: number): IndexSet {
    const intervals = (text ?? "").split(",").map((part): IndexRange => {
      const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(part) ?? [];
      return [Number(first), Math.min(Number(last), limit - 1)];
    });
    return new IndexSet(intervals.filter(([first, last]) => first <= last));
  }

  get size(): number {
    return sumOf(this.#intervals, ([first, last]) => last - first + 1);
  }

  has(index: number): boolean {
    return this.#intervals.some(([first, last]) => first <= index && index <= last);
  }

  with(indexes: readonly number[]): IndexSet {
    return new IndexSet([...this.#intervals, ...indexes.map((index): IndexRange => [index, index])]);
  }

  union(other: IndexSet): IndexSet {
    return new IndexSet([...this.#intervals, ...other.#intervals]);
  }

  /** The lowest `count` indexes below `limit` that are not in the set. */
  firstAbsent(count: number, limit: number): number[] {
    const absent: number[] = [];
    let index = 0;
    for (const [first, last] of [...this.#intervals, [limit, limit] as const]) {
      while (index < first && absent.length < count) absent.push(index++);
      index = last + 1;
    }
    return absent;
  }

  toString(): string {
    return this.#intervals
      .map(([first, last]) => (first === last ? first : `${first}${last === first + 1 ? "," : "-"}${last}`))
      .join(",");
  }
}
