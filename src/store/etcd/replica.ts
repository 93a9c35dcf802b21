import { type Clock, sleep } from "../../model/interfaces/clock.ts";
import { UserError } from "../../model/meta/errors.ts";
import { type KubeObject, revisionOf, withMetadata } from "../../model/meta/object.ts";
import type { ResourceId } from "../../model/meta/resource.ts";
import { SiblingSharing } from "../sibling-sharing.ts";
import type { Entry, Snapshot } from "../store.ts";
import { type EtcdConnection, RETRY_PAUSE_MS } from "./connection.ts";
import { type KeyLayout, parseHead, parseObject, parseOrigin } from "./layout.ts";
import type { KeyEvent, KeyValue, WatchResponse } from "./messages.ts";

/**
 * Why a replica can no longer follow etcd. `compacted`: changes that it missed have been compacted. `replaced`: the
 * prefix now holds another store, or none.
 */
export type ReplicaFailure = "compacted" | "replaced";

/**
 * A write by this process. The watch reuses its object, which keeps the subtrees that it shares with earlier versions.
 */
export interface OwnWrite {
  readonly object: KubeObject;
  stored?: KubeObject;
}

/** A page that times out is read again with the small size, in case its objects are very large. */
const PAGE_SIZE = 500;
const SMALL_PAGE_SIZE = 10;

async function readAll(connection: EtcdConnection, { everything }: KeyLayout) {
  const found = new Map<string, KeyValue>();
  let key = everything.key;
  let revision = 0;
  for (;;) {
    const { kvs, more, header } = await connection.withRetries((isRetry) =>
      connection.attempt("Range", { ...everything, key, revision, limit: isRetry ? SMALL_PAGE_SIZE : PAGE_SIZE }),
    );
    revision ||= header.revision;
    for (const kv of kvs) found.set(kv.key, kv);
    if (!more) return { found, revision };
    key = `${kvs.at(-1)?.key}\0`;
  }
}

/** An in-memory copy of every object in etcd, kept current by one watch. */
export class Replica {
  /** The value of the origin key, which every write compares. */
  readonly origin: string;
  readonly ownWrites = new Map<string, OwnWrite>();
  readonly lost: Promise<ReplicaFailure>;
  readonly #layout: KeyLayout;
  readonly #objects = new Map<string, { object: KubeObject; modRevision: number }>();
  readonly #listeners = new Set<(entry: Entry) => void>();
  /**
   * The store's revision minus etcd's. They differ because a restore sets the store's revision and cannot set etcd's.
   */
  readonly #offset: number;
  readonly #originRevision: number;
  #waiters: { modRevision: number; resolve(): void }[] = [];
  /** etcd's revision of the last write to the store. */
  #headRevision: number;
  /** etcd's revision up to which the watch has delivered every event. */
  #seenUpTo: number;
  #isStopped = false;
  #reportLoss: (loss: ReplicaFailure) => void = () => {};

  static async open(connection: EtcdConnection, layout: KeyLayout, clock: Clock): Promise<Replica> {
    const { found, revision } = await readAll(connection, layout);
    const replica = new Replica(layout, found, revision);
    void replica.#follow(connection, clock);
    return replica;
  }

  private constructor(layout: KeyLayout, found: ReadonlyMap<string, KeyValue>, seenUpTo: number) {
    const origin = found.get(layout.origin);
    const head = found.get(layout.head);
    const initialRevision = origin && parseOrigin(origin.value).revision;
    if (!origin || !head || !initialRevision) {
      throw new UserError("etcd holds only part of a cluster, as after a restore that did not finish: restore again");
    }
    this.origin = origin.value;
    this.#layout = layout;
    this.#originRevision = origin.modRevision;
    this.#offset = initialRevision - origin.modRevision;
    this.#headRevision = head.modRevision;
    this.#seenUpTo = seenUpTo;
    const siblings = new SiblingSharing();
    for (const { key, value, modRevision } of found.values()) {
      if (!layout.resourceOf(key)) continue;
      const parsed = siblings.share(parseObject(value));
      // An object that is older than the origin key came from a snapshot, and keeps its resourceVersion.
      const object = modRevision < this.#originRevision ? parsed : this.#withRevision(parsed, modRevision);
      this.#objects.set(key, { object, modRevision });
    }
    this.lost = new Promise((resolve) => {
      this.#reportLoss = resolve;
    });
  }

  get revision(): number {
    return this.#headRevision + this.#offset;
  }

  get headRevision(): number {
    return this.#headRevision;
  }

  /** Converts an object's revision to etcd's revision of its key. Returns -1 if the key cannot be at that revision. */
  modRevisionOf(key: string, revision: number): number {
    if (revision === 0) return 0;
    if (revision - this.#offset > this.#originRevision) return revision - this.#offset;
    const loaded = this.#objects.get(key);
    return loaded && revisionOf(loaded.object) === revision ? loaded.modRevision : -1;
  }

  /**
   * Returns the stored object of a committed write. The writer and the watch get the same object, whichever asks first.
   */
  storedObjectOf(write: OwnWrite, modRevision: number): KubeObject {
    write.stored ??= this.#withRevision(write.object, modRevision);
    return write.stored;
  }

  waitForRevision(modRevision: number): Promise<void> {
    return new Promise((resolve) => this.#waiters.push({ modRevision, resolve }));
  }

  addListener(listener: (entry: Entry) => void): void {
    this.#listeners.add(listener);
  }

  snapshot(): Snapshot {
    const objects = new Map<ResourceId, KubeObject[]>();
    for (const [key, { object }] of this.#objects) {
      const resource = this.#layout.resourceOf(key);
      if (resource && !objects.get(resource)?.push(object)) objects.set(resource, [object]);
    }
    return { revision: this.revision, objects };
  }

  stop(loss?: ReplicaFailure): void {
    if (loss && !this.#isStopped) this.#reportLoss(loss);
    this.#isStopped = true;
  }

  #withRevision(object: KubeObject, modRevision: number): KubeObject {
    return withMetadata(object, { resourceVersion: String(modRevision + this.#offset) });
  }

  async #follow(connection: EtcdConnection, clock: Clock): Promise<void> {
    while (!this.#isStopped) {
      try {
        const { kvs } = await connection.attempt("Range", { key: this.#layout.origin });
        if (kvs[0]?.value !== this.origin) return this.stop("replaced");
        // The watch starts one revision early, because etcd before 3.5.16 drops a deletion at the compacted revision.
        await connection.watch({ ...this.#layout.everything, startRevision: this.#seenUpTo }, this.#onWatchResponse);
      } catch {
        // Failing requests already report the outage, so the watch only needs to resume once etcd is back.
        if (!this.#isStopped) await sleep(clock, RETRY_PAUSE_MS);
      }
    }
  }

  readonly #onWatchResponse = ({ events, canceled, compactRevision, cancelReason }: WatchResponse): void => {
    if (compactRevision > 0) this.stop("compacted");
    if (events.some(({ kv }) => kv.key === this.#layout.origin && kv.modRevision > this.#originRevision)) {
      this.stop("replaced");
    }
    if (canceled || this.#isStopped) throw new Error(cancelReason);
    // The events of one transaction come together, in the order of its operations.
    const fresh = events.filter(({ kv }) => kv.modRevision > this.#seenUpTo);
    let head: KeyValue | undefined;
    for (const event of fresh) {
      if (event.kv.key === this.#layout.head) head = event.kv;
      else this.#apply(event, head?.modRevision === event.kv.modRevision ? head.value : " ");
      this.#seenUpTo = event.kv.modRevision;
    }
    this.#headRevision = head?.modRevision ?? this.#headRevision;
    for (const { modRevision, resolve } of this.#waiters) if (modRevision <= this.#headRevision) resolve();
    this.#waiters = this.#waiters.filter(({ modRevision }) => modRevision > this.#headRevision);
  };

  #apply({ type, kv: { key, value, modRevision } }: KeyEvent, head: string): void {
    const resource = this.#layout.resourceOf(key);
    if (!resource) return;
    const { writeId, lastState } = parseHead(head);
    const own = this.ownWrites.get(writeId);
    const deleted = type === "DELETE";
    const text = value || lastState;
    // Someone who deletes a key by hand leaves no last state.
    const written = own?.object ?? (text ? parseObject(text) : this.#objects.get(key)?.object);
    if (!written) return;
    const object = this.storedObjectOf(own ?? { object: written }, modRevision);
    this.ownWrites.delete(writeId);
    if (deleted) this.#objects.delete(key);
    else this.#objects.set(key, { object, modRevision });
    const entry = { resource, object, deleted };
    for (const listener of this.#listeners) listener(entry);
  }
}
