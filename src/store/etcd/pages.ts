import type { EtcdConnection } from "./connection.ts";
import type { KeyRange, KeyValue } from "./messages.ts";

/** A page that times out is read again with the small size, in case its objects are very large. */
const PAGE_SIZE = 500;
const SMALL_PAGE_SIZE = 10;

/** Reads a range as it was at a revision. Only one page is held at a time, and its values are outside the heap. */
export async function* pagesOf(
  connection: EtcdConnection,
  range: KeyRange,
  revision: number,
): AsyncIterable<KeyValue[]> {
  for (let { key } = range; ; ) {
    const { kvs, more } = await connection.withRetries((isRetry) =>
      connection.attempt("Range", { ...range, key, revision, limit: isRetry ? SMALL_PAGE_SIZE : PAGE_SIZE }),
    );
    yield kvs;
    if (!more) return;
    key = `${kvs.at(-1)?.key}\0`;
  }
}
