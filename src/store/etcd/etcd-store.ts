import { randomBytes } from "node:crypto";
import type { Clock } from "../../model/interfaces/clock.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { ReportError } from "../../model/telemetry/report-error.ts";
import type { Entry, Precondition, Snapshot, Store } from "../store.ts";
import type { CompactorOptions } from "./compactor.ts";
import { Compactor } from "./compactor.ts";
import { type EtcdAddress, EtcdConnection } from "./connection.ts";
import { EntryWrite } from "./entry-write.ts";
import { KeyLayout, newOrigin } from "./layout.ts";
import { loadSnapshot } from "./loading.ts";
import type { Comparison } from "./messages.ts";
import { Replica, type ReplicaFailure } from "./replica.ts";

export interface EtcdOptions extends EtcdAddress {
  /** The prefix of every key. The default is `/wherry`. */
  readonly prefix?: string;
}

/** More concurrent writes make etcd no faster, and a long queue there would look like a member that has timed out. */
const WRITES_IN_FLIGHT_MAX = 128;

/** A store in etcd, which any number of servers can share. Each write is one transaction, and many run at once. */
export class EtcdStore implements Store {
  readonly #connection: EtcdConnection;
  readonly #layout: KeyLayout;
  readonly #clock: Clock;
  readonly #compactor: Compactor;
  readonly #writerId = randomBytes(8).toString("hex");
  readonly #writing = new Set<Promise<unknown>>();
  readonly #queued: (() => void)[] = [];
  #replica: Replica;
  #writeCount = 0;
  #reading: Promise<unknown> = Promise.resolve();
  #nextReading: Promise<number> | undefined;

  static async open(options: EtcdOptions, clock: Clock, reportError: ReportError): Promise<EtcdStore> {
    const connection = new EtcdConnection(options, clock);
    const layout = new KeyLayout(options.prefix);
    try {
      // Looking first lets a server start on an etcd that is full, which refuses the transaction whatever it compares.
      if ((await connection.call("Range", { key: layout.origin })).kvs.length === 0) {
        const compare: Comparison[] = [{ key: layout.origin, target: "MOD", modRevision: 0 }];
        // Revision 0 means "any revision" to a client, so an empty store starts at revision 1.
        await connection.call("Txn", { compare, success: layout.initialOperations(newOrigin(1)) });
      }
      return new EtcdStore({ connection, layout, clock, reportError }, await Replica.open(connection, layout, clock));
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

  private constructor(parts: Omit<CompactorOptions, "revisionNow">, replica: Replica) {
    this.#connection = parts.connection;
    this.#layout = parts.layout;
    this.#clock = parts.clock;
    this.#replica = replica;
    this.#compactor = new Compactor({ ...parts, revisionNow: () => this.#replica.modRevision });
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
        const reading = this.#replica.catchUp();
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

  async hasRoom(): Promise<boolean> {
    const { errors } = await this.#connection.call("Status", {});
    return !errors.some((error) => error.includes("alarm:NOSPACE"));
  }

  async close(): Promise<void> {
    this.#compactor.stop();
    await this.#connection.withTimeout(() => Promise.allSettled(this.#writing)).catch(() => {});
    this.#replica.stop();
    this.#connection.close();
  }

  async #write(entry: Entry, preconditions: readonly Precondition[]): Promise<KubeObject | undefined> {
    const context = { connection: this.#connection, layout: this.#layout, replica: this.#replica };
    const write = new EntryWrite(context, `${this.#writerId}-${this.#writeCount++}`, entry, preconditions);
    const stored = await write.run();
    if (stored) this.#compactor.countWrite(write.value.length);
    return stored;
  }
}
