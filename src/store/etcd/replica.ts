import { type Clock, sleep } from "../../model/interfaces/clock.ts";
import { internalError, UserError } from "../../model/meta/errors.ts";
import { type KubeObject, revisionOf, withMetadata } from "../../model/meta/object.ts";
import type { ResourceId } from "../../model/meta/resource.ts";
import { SiblingSharing } from "../sibling-sharing.ts";
import type { Entry, Snapshot } from "../store.ts";
import { type EtcdConnection, RETRY_PAUSE_MS } from "./connection.ts";
import { EMPTY_HEAD, type KeyLayout, type Origin, originOf, parseHead } from "./layout.ts";
import type { KeyEvent, KeyValue, WatchResponse } from "./messages.ts";
import { decodeObject } from "./object-values.ts";
import { pagesOf } from "./pages.ts";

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

/** Sharing among siblings that arrive by the watch holds on to one object for each of so many owners. */
const RECENT_OWNERS_MAX = 64;

/** An in-memory copy of every object in etcd, kept current by one watch. */
export class Replica {
  readonly ownWrites = new Map<string, OwnWrite>();
  readonly lost: Promise<ReplicaFailure>;
  readonly #connection: EtcdConnection;
  readonly #layout: KeyLayout;
  readonly #objects = new Map<string, { object: KubeObject; modRevision: number }>();
  readonly #listeners = new Set<(entry: Entry) => void>();
  readonly #siblings = new SiblingSharing(RECENT_OWNERS_MAX);
  #origin: Origin;
  #waiters: { isMet(): boolean; resolve(): void }[] = [];
  /** etcd's revision of the head key. */
  #headRevision: number;
  /** etcd's revision up to which the watch has delivered every event. */
  #seenUpTo: number;
  /** etcd's revision of the last change to an object, or at which the copy was read. */
  #changedAt: number;
  /** etcd's revision up to which the objects have been counted. */
  #countedUpTo = 0;
  #isStopped = false;
  #reportLoss: (loss: ReplicaFailure) => void = () => {};

  static async open(connection: EtcdConnection, layout: KeyLayout, clock: Clock): Promise<Replica> {
    const { kvs, header } = await connection.call("Range", { key: layout.origin });
    const { revision } = header;
    const [head] = (await connection.call("Range", { key: layout.head, revision, keysOnly: true })).kvs;
    const origin = kvs[0] && originOf(kvs[0]);
    if (!origin || !head) {
      throw new UserError("etcd holds only part of a cluster, as after a restore that did not finish: restore again");
    }
    const replica = new Replica(connection, layout, origin, head.modRevision, revision);
    await replica.#readObjects();
    void replica.#follow(clock);
    return replica;
  }

  private constructor(
    connection: EtcdConnection,
    layout: KeyLayout,
    origin: Origin,
    headRevision: number,
    readAt: number,
  ) {
    this.#connection = connection;
    this.#layout = layout;
    this.#origin = origin;
    this.#headRevision = headRevision;
    this.#seenUpTo = this.#changedAt = readAt;
    this.lost = new Promise((resolve) => {
      this.#reportLoss = resolve;
    });
  }

  get origin(): Origin {
    return this.#origin;
  }

  get revision(): number {
    return this.#changedAt + this.#origin.offset;
  }

  /** etcd's revision, as far as the copy has followed it. */
  get modRevision(): number {
    return this.#changedAt;
  }

  /** etcd's revision of a key, which is 0 if it is absent. */
  currentModRevisionOf(key: string): number {
    return this.#objects.get(key)?.modRevision ?? 0;
  }

  /** Converts an object's revision to etcd's revision of its key. Returns -1 if the key cannot be at that revision. */
  modRevisionOf(key: string, revision: number): number {
    if (revision === 0) return 0;
    const { offset, modRevision: beganAt } = this.#origin;
    if (revision - offset > beganAt) return revision - offset;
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

  /** Waits until the copy shows all that etcd has acknowledged, and returns the store's revision. It makes one attempt. */
  async catchUp(): Promise<number> {
    const { head, objects } = this.#layout;
    const seenRevision = this.#headRevision;
    const { kvs, header } = await this.#connection.attempt("Range", { key: head, keysOnly: true });
    const headRevision = kvs[0]?.modRevision ?? 0;
    if (headRevision < seenRevision) {
      this.stop("replaced");
      throw internalError("etcd no longer holds this cluster");
    }
    await this.#until(() => this.#headRevision >= headRevision);
    const { revision } = header;
    if (revision > Math.max(this.#seenUpTo, this.#countedUpTo)) {
      // What came after the head is another program's, or deletions in a full etcd. A count tells how many of those.
      const { count } = await this.#connection.attempt("Range", { ...objects, revision, countOnly: true });
      await this.#until(() => this.#objects.size <= count || this.#seenUpTo >= revision);
      this.#countedUpTo = revision;
    }
    return this.revision;
  }

  /** Waits until the watch has delivered the write at etcd's revision. */
  reach(modRevision: number): Promise<void> {
    return this.#until(() => this.#seenUpTo >= modRevision);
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

  async #until(isMet: () => boolean): Promise<void> {
    if (isMet()) return;
    await this.#connection.withTimeout(() => new Promise<void>((resolve) => this.#waiters.push({ isMet, resolve })));
  }

  #withRevision(object: KubeObject, modRevision: number): KubeObject {
    return withMetadata(object, { resourceVersion: String(modRevision + this.#origin.offset) });
  }

  async #readObjects(): Promise<void> {
    const siblings = new SiblingSharing();
    for await (const page of pagesOf(this.#connection, this.#layout.objects, this.#seenUpTo)) {
      for (const { key, value, modRevision } of page) {
        const parsed = siblings.share(decodeObject(value));
        // An object that is older than the origin came from a snapshot, and keeps its resourceVersion.
        const object = modRevision < this.#origin.modRevision ? parsed : this.#withRevision(parsed, modRevision);
        this.#objects.set(key, { object, modRevision });
      }
    }
  }

  async #follow(clock: Clock): Promise<void> {
    const connection = this.#connection;
    while (!this.#isStopped) {
      try {
        const { kvs } = await connection.attempt("Range", { key: this.#layout.origin });
        this.#checkOrigin(kvs[0]?.value);
        if (this.#isStopped) return;
        // The watch starts one revision early, because etcd before 3.5.16 drops a deletion at the compacted revision.
        await connection.watch({ ...this.#layout.everything, startRevision: this.#seenUpTo }, this.#onWatchResponse);
      } catch {
        // Failing requests already report the outage, so the watch only needs to resume once etcd is back.
        if (!this.#isStopped) await sleep(clock, RETRY_PAUSE_MS);
      }
    }
  }

  /** Follows an upgrade of the format. Any other change of the origin key means that the store is another. */
  #checkOrigin(value: Buffer | undefined): void {
    const { value: known, upgradedValue } = this.#origin;
    if (value && upgradedValue?.equals(value))
      this.#origin = { ...this.#origin, value: upgradedValue, upgradedValue: undefined };
    else if (!value?.equals(known)) this.stop("replaced");
  }

  readonly #onWatchResponse = ({ events, canceled, compactRevision, cancelReason }: WatchResponse): void => {
    if (compactRevision > 0) this.stop("compacted");
    const fresh = events.filter(({ kv }) => kv.modRevision > this.#seenUpTo);
    for (const { kv } of fresh) if (kv.key === this.#layout.origin) this.#checkOrigin(kv.value);
    if (canceled || this.#isStopped) throw new Error(cancelReason);
    // The events of one transaction come together, in the order of its operations.
    let head: KeyValue | undefined;
    for (const event of fresh) {
      if (event.kv.key === this.#layout.head) head = event.kv;
      else this.#apply(event, head?.modRevision === event.kv.modRevision ? head.value : EMPTY_HEAD);
      this.#seenUpTo = event.kv.modRevision;
    }
    this.#headRevision = head?.modRevision ?? this.#headRevision;
    for (const { isMet, resolve } of this.#waiters) if (isMet()) resolve();
    this.#waiters = this.#waiters.filter(({ isMet }) => !isMet());
  };

  #apply({ type, kv: { key, value, modRevision } }: KeyEvent, head: Buffer): void {
    const resource = this.#layout.resourceOf(key);
    if (!resource) return;
    const { writeId, lastState } = parseHead(head);
    const own = this.ownWrites.get(writeId);
    const deleted = type === "DELETE";
    const written = own?.object ?? this.#objectIn(deleted ? lastState : value, key);
    if (!written) return;
    const object = this.storedObjectOf(own ?? { object: written }, modRevision);
    this.ownWrites.delete(writeId);
    if (deleted) this.#objects.delete(key);
    else this.#objects.set(key, { object, modRevision });
    this.#changedAt = modRevision;
    const entry = { resource, object, deleted };
    for (const listener of this.#listeners) listener(entry);
  }

  /** A deletion that was made by hand, or in a full etcd, leaves no last state. */
  #objectIn(value: Buffer, key: string): KubeObject | undefined {
    return value.length > 0 ? this.#siblings.share(decodeObject(value)) : this.#objects.get(key)?.object;
  }
}
