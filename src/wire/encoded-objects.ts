// Caches the encoded bytes of recent objects. A revision is sent to the log, the reply, each watcher and later lists, and
// is encoded once for all of them. The cache is outside the heap, so it costs the garbage collector nothing.
import { serialize } from "./serialize.ts";

const ARENA_BYTES = 6 * 2 ** 20;
const ARENA_BYTES_FREE_MIN = 2 ** 19;
const UTF8_BYTES_PER_UNIT_MAX = 3;
const CHUNK_BYTES = 256 * 1024;

export type JsonOf = (object: object) => Buffer;

class Arena {
  readonly #bytes: Buffer;
  readonly #known = new WeakMap<object, Buffer>();
  readonly #knownInFormat = new Map<object, WeakMap<object, Uint8Array>>();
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

  getIn(format: object, object: object): Uint8Array | undefined {
    return this.#knownInFormat.get(format)?.get(object);
  }

  addIn(format: object, object: object, encoded: Uint8Array): Uint8Array {
    if (encoded.length > this.free) return encoded;
    const bytes = this.#bytes.subarray(this.#used, this.#used + encoded.length);
    bytes.set(encoded);
    this.#used += encoded.length;
    const known = this.#knownInFormat.get(format) ?? new WeakMap<object, Uint8Array>();
    this.#knownInFormat.set(format, known.set(object, bytes));
    return bytes;
  }

  emptied(): Arena {
    return new Arena(this.#bytes);
  }
}

let recent: Arena | undefined;
let older: Arena | undefined;

function arenaWithRoom(): Arena {
  if (!recent || recent.free < ARENA_BYTES_FREE_MIN) [recent, older] = [older?.emptied() ?? new Arena(), recent];
  return recent;
}

/** An object's bytes in another format than JSON. They, and any buffer from a `jsonOf`, are valid only until the next call. */
export function bytesIn(format: object, object: object, encode: () => Uint8Array): Uint8Array {
  const arena = arenaWithRoom();
  return arena.getIn(format, object) ?? older?.getIn(format, object) ?? arena.addIn(format, object, encode());
}

/**
 * Concatenates the buffers that `compose` returns. A buffer from `jsonOf` is valid only until `compose` returns,
 * because its memory is reused.
 */
export function joinJson(compose: (jsonOf: JsonOf) => readonly Uint8Array[]): Buffer {
  const arena = arenaWithRoom();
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
