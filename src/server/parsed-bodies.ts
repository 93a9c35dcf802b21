import { tooManyRequests } from "../model/meta/errors.ts";

/** The limit on writes in flight bounds bodies up to this size. */
const SMALL_BYTES_MAX = 8 * 1024;
const WAITING_MIB_MAX = 256;

/** Bounds the request bodies that are in the heap at once. The others wait their turn as bytes, outside it. */
export class ParsedBodies {
  readonly #bytesMax: number;
  readonly #waiting: { readonly bytes: number; begin(): void }[] = [];
  #bytes = 0;
  #waitingBytes = 0;

  constructor(bytesMax: number) {
    this.#bytesMax = bytesMax;
  }

  whenRoom<T>(bytes: number, serve: () => Promise<T>): Promise<T> {
    if (bytes <= SMALL_BYTES_MAX) return serve();
    if (this.#waitingBytes + bytes > WAITING_MIB_MAX * 2 ** 20) {
      throw tooManyRequests(`${WAITING_MIB_MAX} MiB of request bodies wait for their turn`);
    }
    const turn = new Promise<void>((begin) => this.#waiting.push({ bytes, begin }));
    this.#waitingBytes += bytes;
    this.#beginThoseThatFit();
    return turn.then(serve).finally(() => {
      this.#bytes -= bytes;
      this.#beginThoseThatFit();
    });
  }

  #beginThoseThatFit(): void {
    for (let [next] = this.#waiting; next; [next] = this.#waiting) {
      if (this.#bytes > 0 && this.#bytes + next.bytes > this.#bytesMax) return;
      this.#waiting.shift();
      this.#waitingBytes -= next.bytes;
      this.#bytes += next.bytes;
      next.begin();
    }
  }
}
