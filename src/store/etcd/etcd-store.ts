import { randomBytes } from "node:crypto";
import type { Cancel, Clock } from "../../model/interfaces/clock.ts";
import { internalError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { Entry, Precondition, Snapshot, Store } from "../store.ts";
import { type EtcdAddress, EtcdConnection } from "./connection.ts";
import { KeyLayout, originText } from "./layout.ts";
import { loadSnapshot } from "./loading.ts";
import type { Comparison } from "./messages.ts";
import { type OwnWrite, Replica, type ReplicaFailure } from "./replica.ts";

export interface EtcdOptions extends EtcdAddress {
  /** The prefix of every key. The default is `/wherry`. */
  readonly prefix?: string;
}

/** etcd keeps every revision until it is compacted. Compacting this often keeps the last two to four minutes. */
const COMPACTION_INTERVAL_MS = 120_000;
/** More concurrent writes make etcd no faster, and a long queue there would look like a member that has timed out. */
const WRITES_IN_FLIGHT_MAX = 128;

/** A store in etcd, which any number of servers can share. Each write is one transaction, and many run at once. */
export class EtcdStore implements Store {
  readonly #connection: EtcdConnection;
  readonly #layout: KeyLayout;
  readonly #clock: Clock;
  readonly #writerId = randomBytes(8).toString("hex");
  readonly #writing = new Set<Promise<unknown>>();
  readonly #queued: (() => void)[] = [];
  #replica: Replica;
  #writeCount = 0;
  #reading: Promise<unknown> = Promise.resolve();
  #nextReading: Promise<number> | undefined;
  #cancelCompaction: Cancel = () => {};

  static async open(options: EtcdOptions, clock: Clock): Promise<EtcdStore> {
    const connection = new EtcdConnection(options, clock);
    const layout = new KeyLayout(options.prefix);
    try {
      const compare: Comparison[] = [{ key: layout.origin, target: "MOD", modRevision: 0 }];
      // Revision 0 means "any revision" to a client, so an empty store starts at revision 1.
      await connection.call("Txn", { compare, success: layout.initialOperations(originText(1)) });
      return new EtcdStore(connection, layout, clock, await Replica.open(connection, layout, clock));
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  /** Loads a snapshot without opening the store, so it also works after an interrupted load, which `open` refuses. */
  static async fill(options: EtcdOptions, clock: Clock, snapshot: Snapshot): Promise<void> {
    const connection = new EtcdConnection(options, clock);
    await loadSnapshot(connection, new KeyLayout(options.prefix), snapshot).finally(() => connection.close());
  }

  private constructor(connection: EtcdConnection, layout: KeyLayout, clock: Clock, replica: Replica) {
    this.#connection = connection;
    this.#layout = layout;
    this.#clock = clock;
    this.#replica = replica;
    this.#compactLater();
  }

  /** Resolves if the replica can no longer follow etcd. The caller must then open a new store. */
  get lost(): Promise<ReplicaFailure> {
    return this.#replica.lost;
  }

  write(
    entry: Entry,
    expectedRevision: number,
    preconditions: readonly Precondition[] = [],
  ): Promise<KubeObject | undefined> {
    const ownKey = { resource: entry.resource, name: entry.object.metadata, revision: expectedRevision };
    const start = () => this.#write(entry, [ownKey, ...preconditions]);
    const hasRoom = this.#writing.size < WRITES_IN_FLIGHT_MAX;
    const started = hasRoom ? start() : new Promise<void>((resolve) => this.#queued.push(resolve)).then(start);
    const writing = started.finally(() => {
      this.#writing.delete(writing);
      this.#queued.shift()?.();
    });
    this.#writing.add(writing);
    return writing;
  }

  /** Callers that arrive during a read of etcd share the next read, because the current one may miss their writes. */
  barrier(): Promise<number> {
    this.#nextReading ??= this.#reading.then(() => {
      this.#nextReading = undefined;
      return this.#connection.withRetries(() => {
        const reading = this.#catchUp();
        this.#reading = reading.catch(() => {});
        return reading;
      });
    });
    return this.#nextReading;
  }

  follow(listener: (entry: Entry) => void): Snapshot {
    this.#replica.addListener(listener);
    return this.#replica.snapshot();
  }

  async snapshot(): Promise<Snapshot> {
    await this.barrier();
    return this.#replica.snapshot();
  }

  async load(snapshot: Snapshot): Promise<void> {
    await loadSnapshot(this.#connection, this.#layout, snapshot);
    this.#replica.stop();
    this.#replica = await Replica.open(this.#connection, this.#layout, this.#clock);
  }

  /** Returns undefined while etcd does not answer, so that the other metrics are still served during an outage. */
  async sizeBytes(): Promise<number | undefined> {
    return (await this.#connection.attempt("Status", {}).catch(() => undefined))?.dbSize;
  }

  async close(): Promise<void> {
    this.#cancelCompaction();
    await this.#connection.withTimeout(() => Promise.allSettled(this.#writing)).catch(() => {});
    this.#replica.stop();
    this.#connection.close();
  }

  /**
   * A transaction that got no answer is sent again. Its comparison lets at most one attempt succeed, and the write's id
   * in the watch shows whether one did. So losing a member delays a write, but neither fails nor repeats it.
   */
  async #write(entry: Entry, preconditions: readonly Precondition[]): Promise<KubeObject | undefined> {
    const replica = this.#replica;
    const layout = this.#layout;
    const connection = this.#connection;
    const id = `${this.#writerId}-${this.#writeCount++}`;
    const compare = preconditions.map(({ resource, name, revision }): Comparison => {
      const key = layout.keyOf({ resource, object: { metadata: name } });
      return { key, target: "MOD", modRevision: replica.modRevisionOf(key, revision) };
    });
    compare.push({ key: layout.origin, target: "VALUE", value: replica.origin });
    const request = { compare, success: layout.operationsOf(entry, id) };
    const write: OwnWrite = { object: entry.object };
    replica.ownWrites.set(id, write);
    try {
      return await connection.withRetries(async (isRetry) => {
        if (isRetry) await this.#catchUp();
        if (write.stored) return write.stored;
        const { succeeded, header } = await connection.attempt("Txn", request);
        if (!succeeded && isRetry) await this.#catchUp();
        if (!succeeded) return write.stored;
        // Waiting for the watch has a timeout, and nothing else would notice a member that hangs at this point.
        if (header.revision > replica.headRevision) await this.#waitForRevision(header.revision).catch(() => {});
        return replica.storedObjectOf(write, header.revision);
      });
    } finally {
      replica.ownWrites.delete(id);
    }
  }

  async #catchUp(): Promise<number> {
    const replica = this.#replica;
    const seenRevision = replica.headRevision;
    const { kvs } = await this.#connection.attempt("Range", { key: this.#layout.head, keysOnly: true });
    const headRevision = kvs[0]?.modRevision ?? 0;
    if (headRevision < seenRevision) {
      replica.stop("replaced");
      throw internalError("etcd no longer holds this cluster");
    }
    if (headRevision > replica.headRevision) await this.#waitForRevision(headRevision);
    return replica.revision;
  }

  #waitForRevision(modRevision: number): Promise<void> {
    return this.#connection.withTimeout(() => this.#replica.waitForRevision(modRevision));
  }

  #compactLater(): void {
    const revision = this.#replica.headRevision;
    this.#cancelCompaction = this.#clock.at(this.#clock.now() + COMPACTION_INTERVAL_MS, () => {
      // Compaction fails if another server has done it already. Any other failure is made up for by the next
      // compaction.
      this.#connection.attempt("Compact", { revision }).catch(() => {});
      this.#compactLater();
    });
  }
}
