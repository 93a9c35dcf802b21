import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

/** What may pass in one turn of the event loop. Sending a chunk at all costs as much as this many more events in it. */
const EVENTS_PER_TURN = 512;
const EVENTS_PER_CHUNK = 16;
const CROWD = 32;
/** While writes keep coming, sending gets one part of the time and they get this many. */
const REST_PER_WORK = 3;
const REST_MS_MAX = 20;

/** Lets a few watchers send at once. A crowd takes turns, so that writers do not wait for a thousand sockets. */
export class WatchThrottle {
  readonly #waiting: { countEvents(): number; admit(): void }[] = [];
  #spent = 0;
  #isTurning = false;
  #hasNews = false;

  /** Tells of a new write. */
  noteNews(): void {
    this.#hasNews = true;
  }

  /** Gives nothing if the watcher may send now. The longer it waits, the more it may have to send. */
  pass(countEvents: () => number): Promise<void> | undefined {
    if (!this.#isTurning) void this.#turn();
    if (this.#waiting.length > 0 || this.#spent >= EVENTS_PER_TURN) {
      return new Promise((admit) => this.#waiting.push({ countEvents, admit }));
    }
    this.#spent += EVENTS_PER_CHUNK + countEvents();
    return undefined;
  }

  async #turn(): Promise<void> {
    this.#isTurning = true;
    do {
      const startMs = performance.now();
      await nextTurn();
      const isCrowded = this.#waiting.length > CROWD;
      if (isCrowded && this.#hasNews) {
        this.#hasNews = false;
        await sleep(Math.min((performance.now() - startMs) * REST_PER_WORK, REST_MS_MAX));
      }
      this.#spent = 0;
      while (this.#waiting[0] && (this.#spent < EVENTS_PER_TURN || !isCrowded)) {
        this.#spent += EVENTS_PER_CHUNK + this.#waiting[0].countEvents();
        this.#waiting.shift()?.admit();
      }
    } while (this.#spent > 0);
    this.#isTurning = false;
  }
}
