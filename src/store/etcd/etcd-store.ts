import { randomBytes } from "node:crypto";
import type { Cancel, Clock } from "../../model/interfaces/clock.ts";
import { internalError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { Entry, Snapshot, Store } from "../store.ts";
import { type EtcdAddress, EtcdConnection } from "./connection.ts";
import { Layout, originText } from "./layout.ts";
import { loadSnapshot } from "./loading.ts";
import type { Comparison } from "./messages.ts";
import { type Loss, type OwnWrite, Replica } from "./replica.ts";

export interface EtcdOptions extends EtcdAddress {
  /** Of every key. `/wherry`, if absent. */
  readonly prefix?: string;
}

/** etcd keeps every version until it is told otherwise. This leaves it those of the last one or two intervals. */
const COMPACTION_INTERVAL_MS = 120_000;
/** With more, etcd is no faster, and a burst would pass for a member that has stopped answering. */
const WRITES_IN_FLIGHT_MAX = 128;

/** A store that any number of servers share. Each write is a transaction, and many are in flight at once. */
export class EtcdStore implements Store {
  readonly #connection: EtcdConnection;
  readonly #layout: Layout;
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
    const layout = new Layout(options.prefix);
    try {
      const compare: Comparison[] = [{ key: layout.origin, target: "MOD", modRevision: 0 }];
      // Revision 0 means "any" to a client, so even an empty store is past it.
      await connection.call("Txn", { compare, success: layout.founding(originText(1)) });
      return new EtcdStore(connection, layout, clock, await Replica.open(connection, layout, clock));
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  /** Like `load`, but also over a load that was cut short, which cannot be opened. */
  static async fill(options: EtcdOptions, clock: Clock, snapshot: Snapshot): Promise<void> {
    const connection = new EtcdConnection(options, clock);
    await loadSnapshot(connection, new Layout(options.prefix), snapshot).finally(() => connection.close());
  }

  private constructor(connection: EtcdConnection, layout: Layout, clock: Clock, replica: Replica) {
    this.#connection = connection;
    this.#layout = layout;
    this.#clock = clock;
    this.#replica = replica;
    this.#compactLater();
  }

  /** Resolves if this store can follow etcd no further. Only opening another helps. */
  get lost(): Promise<Loss> {
    return this.#replica.lost;
  }

  write(entry: Entry, expectedRevision: number): Promise<KubeObject | undefined> {
    const start = () => this.#write(entry, expectedRevision);
    const hasRoom = this.#writing.size < WRITES_IN_FLIGHT_MAX;
    const started = hasRoom ? start() : new Promise<void>((resolve) => this.#queued.push(resolve)).then(start);
    const writing = started.finally(() => {
      this.#writing.delete(writing);
      this.#queued.shift()?.();
    });
    this.#writing.add(writing);
    return writing;
  }

  /** Those who ask while etcd is being read share the next reading, since this one may have begun too early. */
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

  watch(afterRevision: number, listener: (entry: Entry) => void): Cancel {
    return this.#replica.watch(afterRevision, listener);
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

  /** Unknown while etcd does not answer, which is when the other figures are needed most. */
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
   * A transaction that got no answer is sent again. Its comparison lets at most one of them through, and the watch
   * tells by the write's id whether one did, so the loss of a member costs a write nothing but time.
   */
  async #write(entry: Entry, expectedRevision: number): Promise<KubeObject | undefined> {
    const replica = this.#replica;
    const layout = this.#layout;
    const connection = this.#connection;
    const key = layout.keyOf(entry);
    const id = `${this.#writerId}-${this.#writeCount++}`;
    const compare: Comparison[] = [
      { key, target: "MOD", modRevision: replica.modRevisionOf(key, expectedRevision) },
      { key: layout.origin, target: "VALUE", value: replica.origin },
    ];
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
        // If the member falls silent now, only this notices that the watch has too.
        if (header.revision > replica.headAt) await this.#reach(header.revision).catch(() => {});
        return replica.settle(write, header.revision);
      });
    } finally {
      replica.ownWrites.delete(id);
    }
  }

  async #catchUp(): Promise<number> {
    const replica = this.#replica;
    const seenAt = replica.headAt;
    const { kvs } = await this.#connection.attempt("Range", { key: this.#layout.head, keysOnly: true });
    const headAt = kvs[0]?.modRevision ?? 0;
    if (headAt < seenAt) {
      replica.stop("replaced");
      throw internalError("etcd no longer holds this cluster");
    }
    if (headAt > replica.headAt) await this.#reach(headAt);
    return replica.revision;
  }

  #reach(modRevision: number): Promise<void> {
    return this.#connection.withTimeout(() => this.#replica.reach(modRevision));
  }

  #compactLater(): void {
    const revision = this.#replica.headAt;
    this.#cancelCompaction = this.#clock.at(this.#clock.now() + COMPACTION_INTERVAL_MS, () => {
      // It fails if another server was first, and the next one makes up for any other failure.
      this.#connection.attempt("Compact", { revision }).catch(() => {});
      this.#compactLater();
    });
  }
}
