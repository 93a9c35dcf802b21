// A revision goes to the log, the reply, each watcher and later lists, and is serialised once for them all. Its bytes
// wait outside the heap, where they cost the garbage collector nothing.
import { serialize } from "./serialize.ts";

const ARENA_BYTES = 6 * 2 ** 20;
const ARENA_BYTES_FREE_MIN = 2 ** 19;
const UTF8_BYTES_PER_UNIT_MAX = 3;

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
 * Joins the pieces that `compose` gives. The bytes that it gets from `jsonOf` are good only until it returns: their
 * room is used again.
 */
export function joinJson(compose: (jsonOf: (object: object) => Buffer) => readonly Uint8Array[]): Buffer {
  if (!recent || recent.free < ARENA_BYTES_FREE_MIN) [recent, older] = [older?.emptied() ?? new Arena(), recent];
  const arena = recent;
  return Buffer.concat(compose((object) => arena.get(object) ?? older?.get(object) ?? arena.add(object)));
}
