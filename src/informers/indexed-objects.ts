import { type KubeObject, keyOf } from "../model/meta/object.ts";
import { Summaries } from "../model/meta/summaries.ts";
import type { Index } from "./indexes.ts";

/** Indexes point at an entry and not at its object, so that a new version of the object need not touch them. */
interface IndexEntry<T> {
  object: T;
  /** The last result of `describe`, and the basis on which it was made. */
  basis: readonly unknown[] | undefined;
  description: unknown;
}

type Buckets<T> = Map<string, Set<IndexEntry<T>>>;

/** The objects of one resource, by key and by any index. */
export class IndexedObjects<T extends KubeObject> {
  readonly summaries = new Summaries<T>();
  readonly #entries = new Map<string, IndexEntry<T>>();
  readonly #indexes = new Map<Index<T>, Buckets<T>>();

  get size(): number {
    return this.#entries.size;
  }

  get(key: string): T | undefined {
    return this.#entries.get(key)?.object;
  }

  all(): T[] {
    return unwrap(this.#entries.values());
  }

  /** The first `limit` objects with this value, in the order in which they joined the index. */
  lookup(index: Index<T>, value: string, limit?: number): T[] {
    return unwrap(this.#buckets(index).get(value) ?? [], limit);
  }

  /**
   * Maps the objects with this value, and remembers each result until its object or an item of `basis` changes. The
   * basis must hold all else that `describe` reads, and tell it apart from other callers.
   */
  describe<D>(index: Index<T>, value: string, basis: readonly unknown[], describe: (object: T) => D): D[] {
    const descriptions: D[] = [];
    let equalBasis = basis;
    for (const entry of this.#buckets(index).get(value) ?? []) {
      if (entry.basis !== equalBasis) {
        if (entry.basis?.length === basis.length && entry.basis.every((item, at) => item === basis[at]))
          equalBasis = entry.basis;
        else [entry.description, entry.basis] = [describe(entry.object), equalBasis];
      }
      descriptions.push(entry.description as D);
    }
    return descriptions;
  }

  count(index: Index<T>, value: string): number {
    return this.#buckets(index).get(value)?.size ?? 0;
  }

  /** Stores an object, and returns the version that it replaced. */
  set(object: T): T | undefined {
    const key = keyOf(object.metadata);
    const existing = this.#entries.get(key);
    const previous = existing?.object;
    const entry = existing ?? { object, basis: undefined, description: undefined };
    entry.object = object;
    entry.basis = entry.description = undefined;
    if (!existing) this.#entries.set(key, entry);
    for (const [index, buckets] of this.#indexes) {
      if (previous && index.dependsOn(previous) === index.dependsOn(object)) continue;
      if (previous) removeFromBuckets(buckets, index.valuesOf(previous), entry);
      addToBuckets(buckets, index.valuesOf(object), entry);
    }
    this.summaries.onChange(previous, object);
    return previous;
  }

  delete(key: string): T | undefined {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    this.#entries.delete(key);
    for (const [index, buckets] of this.#indexes) removeFromBuckets(buckets, index.valuesOf(entry.object), entry);
    this.summaries.onChange(entry.object, undefined);
    return entry.object;
  }

  #buckets(index: Index<T>): Buckets<T> {
    let buckets = this.#indexes.get(index);
    if (!buckets) {
      buckets = new Map();
      for (const entry of this.#entries.values()) addToBuckets(buckets, index.valuesOf(entry.object), entry);
      this.#indexes.set(index, buckets);
    }
    return buckets;
  }
}

function unwrap<T>(entries: Iterable<IndexEntry<T>>, limit = Number.POSITIVE_INFINITY): T[] {
  const objects: T[] = [];
  for (const { object } of entries) if (objects.push(object) >= limit) break;
  return objects;
}

function addToBuckets<T>(buckets: Buckets<T>, values: readonly string[], entry: IndexEntry<T>): void {
  for (const value of values) {
    if (!buckets.get(value)?.add(entry)) buckets.set(value, new Set([entry]));
  }
}

function removeFromBuckets<T>(buckets: Buckets<T>, values: readonly string[], entry: IndexEntry<T>): void {
  for (const value of values) {
    const bucket = buckets.get(value);
    if (bucket?.delete(entry) && bucket.size === 0) buckets.delete(value);
  }
}
