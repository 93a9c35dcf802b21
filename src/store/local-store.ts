import type { Cancel } from "../model/clock.ts";
import { StatusError } from "../model/errors.ts";
import { type KubeObject, keyOf, revisionOf, withMetadata } from "../model/object.ts";
import { History } from "./history.ts";
import type { Entry, Snapshot, Store } from "./store.ts";

/** Makes a local store's writes durable. */
export interface Journal {
  /** Called once, before any append. */
  read(): Snapshot;
  /** All or nothing. `replaced` lists the revisions that these entries make obsolete. */
  append(entries: readonly Entry[], replaced: readonly number[], revision: number): Promise<void>;
  sizeBytes?(): number;
  close(): Promise<void>;
}

/** Writes that will be committed together. */
class Group {
  readonly entries: Entry[] = [];
  readonly replaced: number[] = [];
  readonly committed: Promise<void>;
  settle: (failure?: unknown) => void = () => {};

  constructor() {
    this.committed = new Promise((resolve, reject) => {
      this.settle = (failure) => (failure ? reject(failure) : resolve());
    });
  }
}

const HISTORY_SIZE_MAX = 256;
const stagingKeyOf = ({ resource, object }: Entry) => `${resource} ${keyOf(object.metadata)}`;

/** A store with one writer, which keeps every object in memory. With no journal it keeps them nowhere else. */
export class LocalStore implements Store {
  readonly #journal: Journal | undefined;
  readonly #defer: (callback: () => void) => void;
  readonly #objects = new Map<string, Map<string, KubeObject>>();
  /** The newest write to each key that is not yet durable. Only compare-and-swap sees these. */
  readonly #staged = new Map<string, { entry: Entry; group: Group }>();
  readonly #listeners = new Set<(entry: Entry) => void>();
  #history = new History<Entry>(0, HISTORY_SIZE_MAX);
  #committedRevision = 0;
  #assignedRevision = 0;
  #gathering: Group | undefined;
  #committing: Group | undefined;
  #isClosed = false;

  /** `defer` decides how long a group gathers writes. */
  constructor(journal?: Journal, defer: (callback: () => void) => void = queueMicrotask) {
    this.#journal = journal;
    this.#defer = defer;
    // Revision 0 means "any" to a client, so even an empty store is past it.
    this.#adopt(journal?.read() ?? { revision: 1, objects: new Map() });
  }

  /** Nothing was ever written to it. */
  get isNew(): boolean {
    return this.#assignedRevision === 1;
  }

  async write(entry: Entry, expectedRevision: number): Promise<KubeObject | undefined> {
    if (this.#isClosed) throw new StatusError(503, "ServiceUnavailable", "the server is shutting down");
    const staged = this.#journal && this.#staged.get(stagingKeyOf(entry));
    const committed = this.#objects.get(entry.resource)?.get(keyOf(entry.object.metadata));
    const current = staged ? (staged.entry.deleted ? undefined : staged.entry.object) : committed;
    if ((current ? revisionOf(current) : 0) !== expectedRevision) {
      // The caller will read and try again, so the write that won must be readable first.
      await staged?.group.committed.catch(() => {});
      return undefined;
    }
    const object = withMetadata(entry.object, { resourceVersion: String(++this.#assignedRevision) });
    const stamped = { resource: entry.resource, object, deleted: entry.deleted };
    if (this.#journal) await this.#stage(stamped, expectedRevision, this.#journal);
    else this.#publish(stamped);
    return object;
  }

  async barrier(): Promise<number> {
    return this.#committedRevision;
  }

  watch(afterRevision: number, listener: (entry: Entry) => void): Cancel {
    for (const entry of this.#history.after(afterRevision)) listener(entry);
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async snapshot(): Promise<Snapshot> {
    const objects = new Map([...this.#objects].map(([resource, byKey]) => [resource, [...byKey.values()]]));
    return { revision: this.#committedRevision, objects };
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

  #adopt({ revision, objects }: Snapshot): void {
    for (const [resource, list] of objects) {
      this.#objects.set(resource, new Map(list.map((object) => [keyOf(object.metadata), object])));
    }
    this.#committedRevision = this.#assignedRevision = revision;
    this.#history = new History(revision, HISTORY_SIZE_MAX);
  }

  #stage(entry: Entry, replacedRevision: number, journal: Journal): Promise<void> {
    if (!this.#gathering && !this.#committing) this.#defer(() => void this.#commit(journal));
    this.#gathering ??= new Group();
    const group = this.#gathering;
    group.entries.push(entry);
    if (replacedRevision > 0) group.replaced.push(replacedRevision);
    this.#staged.set(stagingKeyOf(entry), { entry, group });
    return group.committed;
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
    for (const entry of group.entries) {
      const key = stagingKeyOf(entry);
      if (this.#staged.get(key)?.entry === entry) this.#staged.delete(key);
      this.#publish(entry);
    }
    this.#committing = undefined;
    if (this.#gathering) this.#defer(() => void this.#commit(journal));
    group.settle();
  }

  /** Writes staged during a commit may have been compared with its contents, so they fail with it. */
  #abandon(error: unknown): void {
    for (const group of [this.#committing, this.#gathering]) group?.settle(error);
    this.#committing = this.#gathering = undefined;
    this.#staged.clear();
  }

  #publish(entry: Entry): void {
    const { resource, object, deleted } = entry;
    let byKey = this.#objects.get(resource);
    if (!byKey) {
      byKey = new Map();
      this.#objects.set(resource, byKey);
    }
    if (deleted) byKey.delete(keyOf(object.metadata));
    else byKey.set(keyOf(object.metadata), object);
    this.#committedRevision = revisionOf(object);
    this.#history.add(entry);
    for (const listener of this.#listeners) listener(entry);
  }
}
