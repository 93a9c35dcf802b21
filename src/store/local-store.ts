import { StatusError } from "../model/meta/errors.ts";
import { type KubeObject, keyOf, revisionOf, withMetadata } from "../model/meta/object.ts";
import type { ResourceId } from "../model/meta/resource.ts";
import type { Entry, Precondition, Snapshot, Store } from "./store.ts";

/** An earlier write that a later one makes obsolete. */
export interface ReplacedWrite {
  readonly resource: ResourceId;
  readonly revision: number;
}

/** Makes a local store's writes durable. */
export interface Journal {
  /** Returns all that the journal holds. It is called once, before any append. */
  read(): Snapshot;
  /** Appends all the entries or none. */
  append(entries: readonly Entry[], replaced: readonly ReplacedWrite[], revision: number): Promise<void>;
  sizeBytes?(): number;
  close(): Promise<void>;
}

/** Writes that will be committed together. */
class CommitGroup {
  readonly entries: Entry[] = [];
  /** The key of each entry, at the same index. */
  readonly keys: string[] = [];
  readonly replaced: ReplacedWrite[] = [];
  readonly committed: Promise<void>;
  settle: (failure?: unknown) => void = () => {};

  constructor() {
    this.committed = new Promise((resolve, reject) => {
      this.settle = (failure) => (failure ? reject(failure) : resolve());
    });
  }
}

/** The objects of one resource, by key. */
interface Collection {
  readonly committed: Map<string, KubeObject>;
  /** The newest write to each key that is not yet durable. Only compare-and-swap sees these. */
  readonly staged: Map<string, { readonly entry: Entry; readonly group: CommitGroup }>;
}

/** A group stops gathering writes after so many turns or so much time, since turns are long in a large cluster. */
const GATHERING_TURNS_MAX = 8;
const GATHERING_MS_MAX = 50;

/** A store with one writer, which keeps every object in memory. With no journal it keeps them nowhere else. */
export class LocalStore implements Store {
  #onCommit: ((over: Promise<void>) => void) | undefined;
  readonly #journal: Journal | undefined;
  readonly #defer: (callback: () => void) => void;
  readonly #collections = new Map<ResourceId, Collection>();
  readonly #listeners = new Set<(entry: Entry) => void>();
  #committedRevision = 0;
  #assignedRevision = 0;
  #gathering: CommitGroup | undefined;
  #committing: CommitGroup | undefined;
  #isClosed = false;

  /** A group gathers writes for as long as each turn of `defer` brings more, within a bound. */
  constructor(journal?: Journal, defer: (callback: () => void) => void = queueMicrotask) {
    this.#journal = journal;
    this.#defer = defer;
    // Revision 0 means "any" to a client, so even an empty store is past it.
    this.#adopt(journal?.read() ?? { revision: 1, objects: new Map() });
  }

  onCommit(listener: (done: Promise<void>) => void): void {
    this.#onCommit = listener;
  }

  get isNew(): boolean {
    return this.#assignedRevision === 1;
  }

  async write(
    entry: Entry,
    expectedRevision: number,
    preconditions: readonly Precondition[] = [],
  ): Promise<KubeObject | undefined> {
    if (this.#isClosed) throw new StatusError(503, "ServiceUnavailable", "the server is shutting down");
    const key = keyOf(entry.object.metadata);
    if (this.#revisionAt(entry.resource, key) !== expectedRevision) return this.#refuse(entry.resource, key);
    for (const { resource, name, revision } of preconditions) {
      if (this.#revisionAt(resource, keyOf(name)) !== revision) return this.#refuse(resource, keyOf(name));
    }
    const object = withMetadata(entry.object, { resourceVersion: String(++this.#assignedRevision) });
    const stamped = { resource: entry.resource, object, deleted: entry.deleted };
    if (this.#journal) await this.#stage(stamped, key, expectedRevision, this.#journal);
    else this.#publish(stamped, key);
    return object;
  }

  barrier(): number {
    return this.#committedRevision;
  }

  follow(listener: (entry: Entry) => void): Snapshot {
    this.#listeners.add(listener);
    return this.#committed();
  }

  async snapshot(): Promise<Snapshot> {
    return this.#committed();
  }

  async load(snapshot: Snapshot): Promise<void> {
    if (this.#assignedRevision > 1) throw new Error("a snapshot can be loaded only into an empty store");
    const entries = [...snapshot.objects].flatMap(([resource, objects]) =>
      objects.map((object) => ({ resource, object, deleted: false })),
    );
    await this.#journal?.append(entries, [], snapshot.revision);
    this.#adopt(snapshot);
  }

  sizeBytes(): number | undefined {
    return this.#journal?.sizeBytes?.();
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    await (this.#gathering ?? this.#committing)?.committed.catch(() => {});
    await this.#journal?.close();
  }

  /** A key's revision once every staged write has been committed. It is 0 for an absent key. */
  #revisionAt(resource: ResourceId, key: string): number {
    const { staged, committed } = this.#collection(resource);
    const entry = staged.get(key)?.entry;
    const current = entry ? entry.object : committed.get(key);
    return current && !entry?.deleted ? revisionOf(current) : 0;
  }

  /** The caller will read and try again, so the write that won must be readable first. */
  async #refuse(resource: ResourceId, key: string): Promise<undefined> {
    const winner = this.#collection(resource).staged.get(key);
    await winner?.group.committed.catch(() => {});
  }

  #committed(): Snapshot {
    const objects = new Map(
      [...this.#collections].map(([resource, { committed }]) => [resource, [...committed.values()]]),
    );
    return { revision: this.#committedRevision, objects };
  }

  #adopt({ revision, objects }: Snapshot): void {
    for (const [resource, list] of objects) {
      const { committed } = this.#collection(resource);
      for (const object of list) committed.set(keyOf(object.metadata), object);
    }
    this.#committedRevision = this.#assignedRevision = revision;
  }

  #collection(resource: ResourceId): Collection {
    let collection = this.#collections.get(resource);
    if (!collection) {
      collection = { committed: new Map(), staged: new Map() };
      this.#collections.set(resource, collection);
    }
    return collection;
  }

  #stage(entry: Entry, key: string, replacedRevision: number, journal: Journal): Promise<void> {
    if (!this.#gathering && !this.#committing) this.#commitWhenWritesPause(journal);
    if (!this.#gathering) {
      this.#gathering = new CommitGroup();
      this.#onCommit?.(this.#gathering.committed.catch(() => {}));
    }
    const group = this.#gathering;
    group.entries.push(entry);
    group.keys.push(key);
    if (replacedRevision > 0) group.replaced.push({ resource: entry.resource, revision: replacedRevision });
    this.#collection(entry.resource).staged.set(key, { entry, group });
    return group.committed;
  }

  #commitWhenWritesPause(journal: Journal, turn = 1, sinceMs = performance.now()): void {
    const revision = this.#assignedRevision;
    this.#defer(() => {
      const mayWait = turn < GATHERING_TURNS_MAX && performance.now() - sinceMs < GATHERING_MS_MAX;
      if (mayWait && this.#assignedRevision > revision) this.#commitWhenWritesPause(journal, turn + 1, sinceMs);
      else void this.#commit(journal);
    });
  }

  /** Persists first and publishes after, so that nobody ever sees a write that a crash could take back. */
  async #commit(journal: Journal): Promise<void> {
    const group = this.#gathering;
    if (!group) return;
    [this.#committing, this.#gathering] = [group, undefined];
    try {
      await journal.append(group.entries, group.replaced, this.#assignedRevision);
    } catch (error) {
      return this.#abandon(error);
    }
    group.entries.forEach((entry, index) => {
      const { staged } = this.#collection(entry.resource);
      const key = group.keys[index] ?? "";
      if (staged.get(key)?.entry === entry) staged.delete(key);
      this.#publish(entry, key);
    });
    this.#committing = undefined;
    if (this.#gathering) this.#commitWhenWritesPause(journal);
    group.settle();
  }

  /** Writes staged during a commit may have been compared with its contents, so they fail with it. */
  #abandon(error: unknown): void {
    for (const group of [this.#committing, this.#gathering]) group?.settle(error);
    this.#committing = this.#gathering = undefined;
    for (const { staged } of this.#collections.values()) staged.clear();
  }

  #publish(entry: Entry, key: string): void {
    const { resource, object, deleted } = entry;
    const { committed } = this.#collection(resource);
    if (deleted) committed.delete(key);
    else committed.set(key, object);
    this.#committedRevision = revisionOf(object);
    for (const listener of this.#listeners) listener(entry);
  }
}
