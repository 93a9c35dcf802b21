import { HEAP_BUDGET_BYTES } from "../heap/budget.ts";
import type { Cancel } from "../model/interfaces/clock.ts";
import type { Guard } from "../model/meta/guard.ts";
import { type KubeObject, keyOf, type ObjectName, revisionOf } from "../model/meta/object.ts";
import type { Resource, ResourceId } from "../model/meta/resource.ts";
import { Summaries, type Summary, type SummaryType } from "../model/meta/summaries.ts";
import type { Author } from "../model/telemetry/records.ts";
import { compareText } from "../model/values/json.ts";
import { ChangeHistory } from "./history.ts";
import { MemoryBudget } from "./memory/budget.ts";
import type { StoredChange } from "./memory/replaced-versions.ts";
import type { Entry, Precondition, Store } from "./store.ts";

export type WriteListener = (entry: Entry, previous: KubeObject | undefined, author: Author) => void;

/** The share of the memory budget that the history of one resource may take. */
const HISTORY_SHARE = 1 / 6;

interface Collection {
  readonly namespaces: Map<string, Map<string, KubeObject>>;
  readonly watchers: Set<(change: StoredChange) => void>;
  readonly history: ChangeHistory;
  readonly summaries: Summaries<KubeObject>;
  revision: number;
}

/** Every committed object, by resource and namespace, with recent history. All reads and watches come from here. */
export class Cache {
  readonly memory: MemoryBudget;
  readonly #onWrite: WriteListener | undefined;
  readonly #store: Store;
  readonly #collections = new Map<ResourceId, Collection>();
  readonly #firstRevision: number;
  #waiters: { revision: number; resolve(): void }[] = [];
  #revision: number;

  /** `onWrite` is told of each write that is made through this cache. */
  static async open(store: Store, onWrite?: WriteListener, memoryBytes = HEAP_BUDGET_BYTES): Promise<Cache> {
    await store.barrier();
    return new Cache(store, onWrite, memoryBytes);
  }

  private constructor(store: Store, onWrite: WriteListener | undefined, memoryBytes: number) {
    const { revision, objects } = store.follow((entry) => this.#apply(entry));
    this.#onWrite = onWrite;
    this.#store = store;
    this.memory = new MemoryBudget(memoryBytes);
    this.#revision = this.#firstRevision = revision;
    for (const [resource, list] of objects) {
      for (const object of list) {
        place(this.#collection(resource), object, false);
        this.memory.objects.add(resource, object);
      }
    }
    this.memory.onLoaded();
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

  summary<T extends KubeObject, S extends Summary<T>>(
    resource: Resource<T>,
    namespace: string,
    type: SummaryType<T, S>,
  ): S {
    const summaries = this.#collection(resource.id).summaries as unknown as Summaries<T>;
    return summaries.of(type, resource, namespace, () => this.list(resource, namespace));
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
    const { history } = this.#collection(resource.id);
    return history.sortedList(`${namespace ?? ""} ${revision}`, () => {
      const byKey = new Map<string, KubeObject>();
      for (const object of this.list(resource, namespace)) byKey.set(keyOf(object.metadata), object);
      for (const { object, previous } of history.after(revision).reverse()) {
        if (namespace && object.metadata.namespace !== namespace) continue;
        if (previous) byKey.set(keyOf(object.metadata), previous);
        else byKey.delete(keyOf(object.metadata));
      }
      return [...byKey].sort((a, b) => compareText(a[0], b[0])).map(([, object]) => object);
    });
  }

  /** Frees the versions of a resource that is no longer served. */
  forgetHistory(id: ResourceId): void {
    this.#collections.get(id)?.history.clear();
  }

  /**
   * Charges a list that is being sent for those of its objects that are replaced meanwhile. If memory is short, `giveUp`
   * is called and must let go of the list. The result ends the charge.
   */
  holdList(resource: Resource, namespace: string | undefined, revision: number, giveUp: () => void): Cancel {
    const backlog = this.memory.replaced.openBacklog(() => {
      backlog.close();
      giveUp();
    });
    const stop = this.watch(resource, this.#revision, (change) => {
      const { previous } = change;
      const isListed =
        previous && revisionOf(previous) <= revision && (!namespace || previous.metadata.namespace === namespace);
      if (isListed) backlog.push(change);
    });
    return () => {
      stop();
      backlog.close();
    };
  }

  /** Replays history after the revision, then follows. The listener must not throw or block. */
  watch({ id }: Resource, afterRevision: number, listener: (change: StoredChange) => void): Cancel {
    const { watchers, history } = this.#collection(id);
    for (const change of history.after(afterRevision)) listener(change);
    const isAhead = afterRevision > this.#revision;
    const watcher = isAhead
      ? (change: StoredChange) => revisionOf(change.object) > afterRevision && listener(change)
      : listener;
    watchers.add(watcher);
    return () => watchers.delete(watcher);
  }

  async put<T extends KubeObject>(
    resource: Resource<T>,
    next: T,
    previous: T | undefined,
    author: Author,
    guards: readonly Guard[] = [],
  ): Promise<T | undefined> {
    const growth = this.memory.beginWrite(resource, next, previous, author);
    try {
      return await this.#write({ resource: resource.id, object: next, deleted: false }, previous, author, guards);
    } finally {
      this.memory.endWrite(growth);
    }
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
      const history = new ChangeHistory(
        this.#firstRevision,
        this.memory.replaced,
        this.memory.bytesMax * HISTORY_SHARE,
      );
      collection = {
        namespaces: new Map(),
        watchers: new Set(),
        history,
        summaries: new Summaries(),
        revision: this.#firstRevision,
      };
      this.#collections.set(id, collection);
    }
    return collection;
  }

  #apply({ resource, object, deleted }: Entry): void {
    const collection = this.#collection(resource);
    const previous = place(collection, object, deleted);
    const replacedBytes = previous ? this.memory.objects.remove(resource, previous) : 0;
    if (!deleted) this.memory.objects.add(resource, object);
    const change = { object, previous, deleted, replacedBytes, holders: 0 };
    this.#revision = collection.revision = revisionOf(object);
    collection.history.add(change);
    collection.summaries.onChange(previous, deleted ? undefined : object);
    for (const watcher of collection.watchers) watcher(change);
    this.memory.shrinkBacklogs();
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
