// Fills etcd from a snapshot. That takes many transactions, and no server can start until the last one has committed.

import { messageOf, UserError } from "../../model/meta/errors.ts";
import type { Snapshot } from "../store.ts";
import type { EtcdConnection } from "./connection.ts";
import { type KeyLayout, newOrigin, parseOrigin } from "./layout.ts";
import type { Comparison, Put, TxnOperation } from "./messages.ts";
import { encodeObject } from "./object-values.ts";

/** A batch stays within etcd's default limits on a transaction, which are 128 operations and 1.5 MiB. */
const BATCH_SIZE_MAX = 100;
const BATCH_BYTES_MAX = 2 ** 20;

function* batchesOf({ objects }: Snapshot, layout: KeyLayout): Iterable<Put[]> {
  let batch = [] as Put[];
  let bytes = 0;
  for (const [resource, list] of objects) {
    for (const object of list) {
      const put = { key: layout.keyOf({ resource, object }), value: encodeObject(object) };
      const size = put.value.length;
      if (batch.length === BATCH_SIZE_MAX || bytes + size > BATCH_BYTES_MAX) {
        yield batch;
        [batch, bytes] = [[], 0];
      }
      batch.push({ put });
      bytes += size;
    }
  }
  yield batch;
}

/** The prefix must hold no store, a store that was never written to, or the remains of an interrupted load. */
export async function loadSnapshot(connection: EtcdConnection, layout: KeyLayout, snapshot: Snapshot): Promise<void> {
  const read = async (key: string) => (await connection.call("Range", { key })).kvs[0];
  const [origin, head] = await Promise.all([read(layout.origin), read(layout.head)]);
  const initialRevision = origin && parseOrigin(origin.value).revision;
  /**
   * A retried transaction fails its comparison if the first attempt succeeded. Finding `originAfter` shows that it did.
   */
  const commit = async (compare: Comparison[], success: TxnOperation[], originAfter: Buffer) => {
    const { succeeded } = await connection.call("Txn", { compare, success });
    if (succeeded || (await read(layout.origin))?.value.equals(originAfter)) return;
    throw new UserError("etcd changed while it was being filled: stop every server, and restore again");
  };
  if (initialRevision && (initialRevision > 1 || head?.modRevision !== origin.modRevision)) {
    throw new UserError("etcd holds a cluster already, and a backup goes only into an empty store");
  }
  const loading = newOrigin();
  const loaded = newOrigin(snapshot.revision);
  await commit(
    [
      { key: layout.origin, target: "MOD", modRevision: origin?.modRevision ?? 0 },
      { key: layout.head, target: "MOD", modRevision: head?.modRevision ?? 0 },
    ],
    [{ put: { key: layout.origin, value: loading } }, { remove: layout.objects }],
    loading,
  );
  const isStillOurs: Comparison[] = [{ key: layout.origin, target: "VALUE", value: loading }];
  for (const batch of batchesOf(snapshot, layout)) {
    await commit(isStillOurs, batch, loading).catch((error) => {
      if (!/request is too large|larger than max/.test(messageOf(error))) throw error;
      // A large object is alone in its batch.
      const sizes = batch.map(({ put }) => `${put.key} (${put.value.length} bytes)`);
      throw new UserError(`etcd cannot take ${sizes.join(", ")}: raise its --max-request-bytes, and restore again`);
    });
  }
  await commit(isStillOurs, layout.initialOperations(loaded), loaded);
}
