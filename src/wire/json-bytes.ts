// A revision goes to the log, the reply, each watcher and later lists, and is serialised once for them all. Its bytes
// wait outside the heap, where they cost the garbage collector nothing.
import { serialize } from "./serialize.ts";

const SHELF_BYTES = 6 * 2 ** 20;
const SHELF_BYTES_FREE_MIN = 2 ** 19;
const UTF8_BYTES_PER_UNIT_MAX = 3;

class Shelf {
  readonly #bytes: Buffer;
  readonly #known = new WeakMap<object, Buffer>();
  #used = 0;

  constructor(bytes: Buffer = Buffer.allocUnsafeSlow(SHELF_BYTES)) {
    this.#bytes = bytes;
  }

  get free(): number {
    return SHELF_BYTES - this.#used;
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

  emptied(): Shelf {
    return new Shelf(this.#bytes);
  }
}

let recent: Shelf | undefined;
let older: Shelf | undefined;

/**
 * Joins the pieces that `compose` gives. The bytes that it gets from `jsonOf` are good only until it returns: their
 * room is used again.
 */
export function joinJson(compose: (jsonOf: (object: object) => Buffer) => readonly Uint8Array[]): Buffer {
  if (!recent || recent.free < SHELF_BYTES_FREE_MIN) [recent, older] = [older?.emptied() ?? new Shelf(), recent];
  const shelf = recent;
  return Buffer.concat(compose((object) => shelf.get(object) ?? older?.get(object) ?? shelf.add(object)));
}
