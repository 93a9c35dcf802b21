import type { Clock } from "../../model/interfaces/clock.ts";

/** About 64 KB of pods, which is all that a watcher with HTTP/2's default window can be sent in a turn. */
const WRITES_PER_TURN = 16;

/**
 * Controllers call the API with no socket in between, so a burst of their writes would hold the thread until it was
 * over. This lets only so many through in a turn of the event loop, and requests from outside are served in between.
 */
export class Pacer {
  readonly #clock: Clock;
  readonly #waiting: (() => void)[] = [];
  #passed = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Returns a promise to wait for, or undefined if the write may go ahead now. */
  pass(): Promise<void> | undefined {
    if (this.#passed >= WRITES_PER_TURN) return new Promise((admit) => this.#waiting.push(admit));
    if (this.#passed++ === 0) this.#clock.defer(this.#nextTurn);
    return undefined;
  }

  readonly #nextTurn = (): void => {
    const admitted = this.#waiting.splice(0, WRITES_PER_TURN);
    this.#passed = admitted.length;
    if (admitted.length > 0) this.#clock.defer(this.#nextTurn);
    for (const admit of admitted) admit();
  };
}
