import type { Cancel } from "../model/interfaces/clock.ts";
import type { Guard } from "../model/meta/guard.ts";
import { type KubeObject, keyOf, type ObjectName, revisionOf } from "../model/meta/object.ts";
import type { Resource, ResourceId } from "../model/meta/resource.ts";
import type { Author } from "../model/telemetry/records.ts";
import { compareText } from "../model/values/json.ts";
import { ChangeHistory, type StoredChange } from "./history.ts";
import { replacedBytesOf } from "./replaced-bytes.ts";
import type { Entry, Precondition, Store } from "./store.ts";

export type WriteListener = (entry: Entry, previous: KubeObject | undefined, author: Author) => void;

const SORTED_LISTS_MAX = 4;

interface Collection {
  readonly namespaces: Map<string, Map<string, KubeObject>>;
  readonly watchers: Set<(change: StoredChange) => void>;
  revision: number;
}

/** Every committed object, by resource and namespace, with recent history. All reads and watches come from here. */
export class Cache {
  readonly #onWrite: WriteListener | undefined;
  readonly #store: Store;
  readonly #collections = new Map<ResourceId, Collection>();
  readonly #sortedLists = new Map<string, readonly KubeObject[]>();
  readonly #history: ChangeHistory;
  readonly #firstRevision: number;
  #waiters: { revision: number; resolve(): void }[] = [];
  #revision: number;

  /** `onWrite` is told of each write that is made through this cache. */
  static async open(store: Store, onWrite?: WriteListener): Promise<Cache> {
    await store.barrier();
    return new Cache(store, onWrite);
  }

  private constructor(store: Store, onWrite: WriteListener | undefined) {
    const { revision, objects } = store.follow((entry) => this.#apply(entry));
    this.#onWrite = onWrite;
    this.#store = store;
    this.#history = new ChangeHistory(revision);
    this.#revision = this.#firstRevision = revision;
    for (const [resource, list] of objects) {
      for (const object of list) place(this.#collection(resource), object, false);
    }
  }

  get revision(): number {
    return this.#revision;
  }

  /** Resolves once the cache shows every write acknowledged by any server. Returns undefined if it does so already. */
  catchUp(): Promise<void> | undefined {
    const revision = this.#store.barrier();
    const reach = (wanted: number) => (wanted > this.#revision ? this.#reach(wanted) : undefined);
    return typeof revision === "number" ? reach(revision) : revision.then(reach);
  }

  get<T extends KubeObject>({ id }: Resource<T>, { namespace = "", name }: ObjectName): T | undefined {
    return this.#collections.get(id)?.namespaces.get(namespace)?.get(name) as T | undefined;
  }

  list<T extends KubeObject>({ id }: Resource<T>, namespace?: string): Iterable<T> {
    const namespaces = this.#collections.get(id)?.namespaces;
    if (namespaces && !namespace) return inAll(namespaces) as Iterable<T>;
    return (namespaces?.get(namespace ?? "")?.values() ?? []) as Iterable<T>;
  }

  /** How many objects there are, by the resource's id. */
  counts(): [ResourceId, number][] {
    return [...this.#collections].map(([id, { namespaces }]) => [
      id,
      [...namespaces.values()].reduce((sum, { size }) => sum + size, 0),
    ]);
  }

  revisionOf({ id }: Resource): number {
    return this.#collection(id).revision;
  }

  /** The objects as they were at a revision, in key order. Throws `Expired` if history no longer reaches it. */
  listAt(resource: Resource, namespace: string | undefined, revision: number): readonly KubeObject[] {
    // The pages of one list ask for the same snapshot again and again.
    const listKey = `${resource.id} ${namespace ?? ""} ${revision}`;
    const known = this.#sortedLists.get(listKey);
    if (known) return known;

    const byKey = new Map<string, KubeObject>();
    for (const object of this.list(resource, namespace)) byKey.set(keyOf(object.metadata), object);
    for (const { object, previous } of this.#history.after(resource.id, revision).reverse()) {
      if (namespace && object.metadata.namespace !== namespace) continue;
      if (previous) byKey.set(keyOf(object.metadata), previous);
      else byKey.delete(keyOf(object.metadata));
    }
    const sorted = [...byKey].sort((a, b) => compareText(a[0], b[0])).map(([, object]) => object);
    const [oldest = ""] = this.#sortedLists.keys();
    if (this.#sortedLists.size >= SORTED_LISTS_MAX) this.#sortedLists.delete(oldest);
    if (sorted.length > 0) this.#sortedLists.set(listKey, sorted);
    return sorted;
  }

  /** Replays history after the revision, then follows. The listener must not throw or block. */
  watch({ id }: Resource, afterRevision: number, listener: (change: StoredChange) => void): Cancel {
    const { watchers } = this.#collection(id);
    for (const change of this.#history.after(id, afterRevision)) listener(change);
    const isAhead = afterRevision > this.#revision;
    const watcher = isAhead
      ? (change: StoredChange) => revisionOf(change.object) > afterRevision && listener(change)
      : listener;
    watchers.add(watcher);
    return () => watchers.delete(watcher);
  }

  put<T extends KubeObject>(
    { id }: Resource<T>,
    next: T,
    previous: T | undefined,
    author: Author,
    guards: readonly Guard[] = [],
  ): Promise<T | undefined> {
    return this.#write({ resource: id, object: next, deleted: false }, previous, author, guards);
  }

  /** `last` is what watchers are shown, if that differs from what was stored. */
  remove<T extends KubeObject>(
    { id }: Resource<T>,
    previous: T,
    author: Author,
    guards: readonly Guard[] = [],
    last = previous,
  ): Promise<T | undefined> {
    return this.#write({ resource: id, object: last, deleted: true }, previous, author, guards);
  }

  async #write<T extends KubeObject>(
    entry: Entry,
    previous: T | undefined,
    author: Author,
    guards: readonly Guard[],
  ): Promise<T | undefined> {
    const preconditions = (author.fence ? [author.fence, ...guards] : guards).map((guard) => this.#check(guard));
    const stored = await this.#store.write(entry, previous ? revisionOf(previous) : 0, preconditions);
    if (!stored) {
      await this.catchUp();
      // A guard's object may have changed in a way that the guard allows, as when a leader renews its Lease.
      const isOutdated = preconditions.some(
        ({ resource, name, revision }) => this.#revisionAt(resource, name) !== revision,
      );
      return isOutdated ? this.#write(entry, previous, author, guards) : undefined;
    }
    if (revisionOf(stored) > this.#revision) await this.#reach(revisionOf(stored));
    this.#onWrite?.({ resource: entry.resource, object: stored, deleted: entry.deleted }, previous, author);
    return stored as T;
  }

  /** Checks a guard, and returns the precondition under which its answer still holds. */
  #check(guard: Guard): Precondition {
    const { resource, name } = guard;
    const current = this.get(resource, name);
    guard.check(current);
    return { resource: resource.id, name, revision: current ? revisionOf(current) : 0 };
  }

  #revisionAt(resource: ResourceId, { namespace = "", name }: ObjectName): number {
    const current = this.#collections.get(resource)?.namespaces.get(namespace)?.get(name);
    return current ? revisionOf(current) : 0;
  }

  #reach(revision: number): Promise<void> {
    return new Promise((resolve) => this.#waiters.push({ revision, resolve }));
  }

  #collection(id: ResourceId): Collection {
    let collection = this.#collections.get(id);
    if (!collection) {
      collection = { namespaces: new Map(), watchers: new Set(), revision: this.#firstRevision };
      this.#collections.set(id, collection);
    }
    return collection;
  }

  #apply({ resource, object, deleted }: Entry): void {
    const collection = this.#collection(resource);
    const previous = place(collection, object, deleted);
    const change = {
      object,
      previous,
      deleted,
      replacedBytes: replacedBytesOf(previous, deleted ? undefined : object),
    };
    this.#revision = collection.revision = revisionOf(object);
    this.#history.add(resource, change);
    for (const watcher of collection.watchers) watcher(change);
    if (this.#waiters.length === 0) return;
    for (const { revision, resolve } of this.#waiters) if (revision <= this.#revision) resolve();
    this.#waiters = this.#waiters.filter(({ revision }) => revision > this.#revision);
  }
}

function* inAll(namespaces: Collection["namespaces"]): Iterable<KubeObject> {
  for (const byName of namespaces.values()) yield* byName.values();
}

/** Puts an object in its collection, or removes it. Returns the version that was there before. */
function place({ namespaces }: Collection, object: KubeObject, deleted: boolean): KubeObject | undefined {
  const { namespace = "", name } = object.metadata;
  const byName = namespaces.get(namespace) ?? new Map<string, KubeObject>();
  const previous = byName.get(name);
  if (deleted) byName.delete(name);
  else byName.set(name, object);
  if (byName.size === 0) namespaces.delete(namespace);
  else if (!previous) namespaces.set(namespace, byName);
  return previous;
}
