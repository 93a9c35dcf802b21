import { type KubeObject, keyOf } from "../model/meta/object.ts";
import type { Index } from "./indexes.ts";

/** Indexes point at the slot, so that a new version of an object does not have to touch them. */
interface Slot<T> {
  object: T;
}

type Buckets<T> = Map<string, Set<Slot<T>>>;

/** The objects of one resource, by key and by any index. */
export class IndexedObjects<T extends KubeObject> {
  readonly #slots = new Map<string, Slot<T>>();
  readonly #indexes = new Map<Index<T>, Buckets<T>>();

  get size(): number {
    return this.#slots.size;
  }

  get(key: string): T | undefined {
    return this.#slots.get(key)?.object;
  }

  all(): T[] {
    return unwrap(this.#slots.values());
  }

  /** The first `limit` in the order that they joined the index. */
  lookup(index: Index<T>, value: string, limit?: number): T[] {
    return unwrap(this.#buckets(index).get(value) ?? [], limit);
  }

  count(index: Index<T>, value: string): number {
    return this.#buckets(index).get(value)?.size ?? 0;
  }

  /** Gives the version that it replaced. */
  set(object: T): T | undefined {
    const key = keyOf(object.metadata);
    const existing = this.#slots.get(key);
    const previous = existing?.object;
    const slot = existing ?? { object };
    slot.object = object;
    if (!existing) this.#slots.set(key, slot);
    for (const [index, buckets] of this.#indexes) {
      if (previous && index.dependsOn(previous) === index.dependsOn(object)) continue;
      if (previous) leave(buckets, index.valuesOf(previous), slot);
      join(buckets, index.valuesOf(object), slot);
    }
    return previous;
  }

  delete(key: string): T | undefined {
    const slot = this.#slots.get(key);
    if (!slot) return undefined;
    this.#slots.delete(key);
    for (const [index, buckets] of this.#indexes) leave(buckets, index.valuesOf(slot.object), slot);
    return slot.object;
  }

  #buckets(index: Index<T>): Buckets<T> {
    let buckets = this.#indexes.get(index);
    if (!buckets) {
      buckets = new Map();
      for (const slot of this.#slots.values()) join(buckets, index.valuesOf(slot.object), slot);
      this.#indexes.set(index, buckets);
    }
    return buckets;
  }
}

function unwrap<T>(slots: Iterable<Slot<T>>, limit = Number.POSITIVE_INFINITY): T[] {
  const objects: T[] = [];
  for (const { object } of slots) if (objects.push(object) >= limit) break;
  return objects;
}

function join<T>(buckets: Buckets<T>, values: readonly string[], slot: Slot<T>): void {
  for (const value of values) {
    if (!buckets.get(value)?.add(slot)) buckets.set(value, new Set([slot]));
  }
}

function leave<T>(buckets: Buckets<T>, values: readonly string[], slot: Slot<T>): void {
  for (const value of values) {
    const bucket = buckets.get(value);
    if (bucket?.delete(slot) && bucket.size === 0) buckets.delete(value);
  }
}
