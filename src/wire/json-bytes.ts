// Caches the JSON bytes of recent objects. A revision is sent to the log, the reply, each watcher and later lists, and
// is serialised once for all of them. The cache is outside the heap, so it costs the garbage collector nothing.
import { serialize } from "./serialize.ts";

const ARENA_BYTES = 6 * 2 ** 20;
const ARENA_BYTES_FREE_MIN = 2 ** 19;
const UTF8_BYTES_PER_UNIT_MAX = 3;
const CHUNK_BYTES = 256 * 1024;

export type JsonOf = (object: object) => Buffer;

class Arena {
  readonly #bytes: Buffer;
  readonly #known = new WeakMap<object, Buffer>();
  #used = 0;

  constructor(bytes: Buffer = Buffer.allocUnsafeSlow(ARENA_BYTES)) {
    this.#bytes = bytes;
  }

  get free(): number {
    return ARENA_BYTES - this.#used;
  }

  get(object: object): Buffer | undefined {
    return this.#known.get(object);
  }

  add(object: object): Buffer {
    const text = serialize(object);
    if (text.length * UTF8_BYTES_PER_UNIT_MAX > this.free) return Buffer.from(text);
    const start = this.#used;
    this.#used += this.#bytes.write(text, start);
    const bytes = this.#bytes.subarray(start, this.#used);
    this.#known.set(object, bytes);
    return bytes;
  }

  emptied(): Arena {
    return new Arena(this.#bytes);
  }
}

let recent: Arena | undefined;
let older: Arena | undefined;

/**
 * Concatenates the buffers that `compose` returns. A buffer from `jsonOf` is valid only until `compose` returns,
 * because its memory is reused.
 */
export function joinJson(compose: (jsonOf: JsonOf) => readonly Uint8Array[]): Buffer {
  if (!recent || recent.free < ARENA_BYTES_FREE_MIN) [recent, older] = [older?.emptied() ?? new Arena(), recent];
  const arena = recent;
  return Buffer.concat(compose((object) => arena.get(object) ?? older?.get(object) ?? arena.add(object)));
}

/** Like `joinJson` over many items, but a chunk at a time, so that a long reply is never in memory whole. */
export function* joinJsonInChunks<Item>(
  items: readonly Item[],
  piecesOf: (item: Item, jsonOf: JsonOf, index: number) => readonly Uint8Array[],
): Iterable<Buffer> {
  let index = 0;
  while (index < items.length) {
    yield joinJson((jsonOf) => {
      const pieces: Uint8Array[] = [];
      for (let length = 0; length < CHUNK_BYTES && index < items.length; index++) {
        for (const piece of piecesOf(items[index] as Item, jsonOf, index)) {
          pieces.push(piece);
          length += piece.length;
        }
      }
      return pieces;
    });
  }
}
