import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

/** The budget of one turn of the event loop, in events. Each chunk also costs `EVENTS_PER_CHUNK`, whatever its size. */
const EVENTS_PER_TURN = 512;
const EVENTS_PER_CHUNK = 16;
const MANY_WATCHERS = 32;
/** While writes keep coming, the throttle rests this many times as long as it has just spent on sending. */
const REST_PER_WORK = 3;
const REST_MS_MAX = 20;

/**
 * Limits the watch events that are sent in one turn of the event loop, so that writers do not wait for 1,000 sockets.
 */
export class WatchThrottle {
  readonly #waiting: { countEvents(): number; admit(): void }[] = [];
  #spent = 0;
  #isTurning = false;
  #hasNewWrites = false;

  /** Tells the throttle that a write has happened. */
  onWrite(): void {
    this.#hasNewWrites = true;
  }

  /** Returns a promise to wait for, or undefined if the watcher may send now. `countEvents` is asked when it may. */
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
      const areMany = this.#waiting.length > MANY_WATCHERS;
      if (areMany && this.#hasNewWrites) {
        this.#hasNewWrites = false;
        await sleep(Math.min((performance.now() - startMs) * REST_PER_WORK, REST_MS_MAX));
      }
      this.#spent = 0;
      while (this.#waiting[0] && (this.#spent < EVENTS_PER_TURN || !areMany)) {
        this.#spent += EVENTS_PER_CHUNK + this.#waiting[0].countEvents();
        this.#waiting.shift()?.admit();
      }
    } while (this.#spent > 0);
    this.#isTurning = false;
  }
}
