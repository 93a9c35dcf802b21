import { isOutOfSpace } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { Entry, Precondition } from "../store.ts";
import type { EtcdConnection } from "./connection.ts";
import type { KeyLayout } from "./layout.ts";
import type { Comparison, EtcdCalls } from "./messages.ts";
import { encodeObject, isCompressed } from "./object-values.ts";
import type { OwnWrite, Replica } from "./replica.ts";

interface WriteContext {
  readonly connection: EtcdConnection;
  readonly layout: KeyLayout;
  readonly replica: Replica;
}

/** etcd's revision of a write, or undefined if a comparison failed. */
type Outcome = number | undefined;

const outcomeOf = ({ succeeded, header }: EtcdCalls["Txn"][1]): Outcome => (succeeded ? header.revision : undefined);

/**
 * One write, as a transaction. If that gets no answer it is sent again. Its comparison lets at most one attempt succeed,
 * and the write's id in the watch shows whether one did. So losing a member delays a write, but neither fails nor repeats it.
 */
export class EntryWrite {
  readonly value: Buffer;
  readonly #context: WriteContext;
  readonly #id: string;
  readonly #entry: Entry;
  readonly #expected: readonly (Comparison & { target: "MOD" })[];

  constructor(context: WriteContext, id: string, entry: Entry, preconditions: readonly Precondition[]) {
    const { layout, replica } = context;
    this.value = encodeObject(entry.object);
    this.#context = context;
    this.#id = id;
    this.#entry = entry;
    this.#expected = preconditions.map(({ resource, name, revision }) => {
      const key = layout.keyOf({ resource, object: { metadata: name } });
      return { key, target: "MOD", modRevision: replica.modRevisionOf(key, revision) };
    });
  }

  async run(): Promise<KubeObject | undefined> {
    const { connection, replica } = this.#context;
    const own: OwnWrite = { object: this.#entry.object };
    replica.ownWrites.set(this.#id, own);
    try {
      return await connection.withRetries(async (isRetry) => {
        if (isRetry) await replica.catchUp();
        if (own.stored) return own.stored;
        const modRevision = await this.#attempt();
        if (!modRevision && isRetry) await replica.catchUp();
        if (!modRevision) return own.stored;
        // Waiting for the watch has a timeout, and nothing else would notice a member that hangs at this point.
        await replica.reach(modRevision).catch(() => {});
        return replica.storedObjectOf(own, modRevision);
      });
    } finally {
      replica.ownWrites.delete(this.#id);
    }
  }

  async #attempt(): Promise<Outcome> {
    const { connection, layout, replica } = this.#context;
    const { value: origin, upgradedValue } = replica.origin;
    const compare: Comparison[] = [...this.#expected, { key: layout.origin, target: "VALUE", value: origin }];
    const success = layout.operationsOf(this.#entry, this.value, this.#id);
    if (upgradedValue && isCompressed(this.value)) success.push({ put: { key: layout.origin, value: upgradedValue } });
    const outcome = await connection.attempt("Txn", { compare, success }).then(outcomeOf, (error) => {
      if (this.#entry.deleted && isOutOfSpace(error)) return this.#deleteWithoutHead(compare);
      throw error;
    });
    if (outcome || !upgradedValue) return outcome;
    // The comparison may have failed only because another write has upgraded the format.
    await replica.catchUp();
    return replica.origin.upgradedValue ? undefined : this.#attempt();
  }

  /** Under its NOSPACE alarm etcd takes no put, not even of the head key. */
  async #deleteWithoutHead(compare: readonly Comparison[]): Promise<Outcome> {
    const { connection, layout, replica } = this.#context;
    const key = layout.keyOf(this.#entry);
    try {
      return outcomeOf(await connection.attempt("Txn", { compare, success: [{ remove: { key } }] }));
    } catch (error) {
      if (!isOutOfSpace(error)) throw error;
    }
    // While its file is above the quota, etcd 3.4 refuses every transaction. No key can be put until that file has been
    // defragmented and the alarm disarmed, so the comparisons can be made here.
    await replica.catchUp();
    if (!this.#expected.every((each) => replica.currentModRevisionOf(each.key) === each.modRevision)) return undefined;
    const { deleted, header } = await connection.attempt("DeleteRange", { key });
    return deleted > 0 ? header.revision : undefined;
  }
}
