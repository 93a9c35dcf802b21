const LOOK_AFTER_MS = 1;
/** The share of that time in which the process may have been at work, and still count as idle. */
const BUSY_SHARE_MAX = 0.25;
/** A process that is never idle still gives its background work a turn this often. */
const WAIT_MS_MAX = 100;

/** Callbacks that take turns, each when the event loop has just had next to nothing to do. */
export class IdleWork {
  readonly #waiting: (() => void)[] = [];
  #timer: NodeJS.Timeout | undefined;

  add(callback: () => void): void {
    this.#waiting.push(callback);
    if (!this.#timer) this.#lookSoon(performance.now());
  }

  takeAll(): (() => void)[] {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return this.#waiting.splice(0);
  }

  #lookSoon(sinceMs: number): void {
    const before = performance.eventLoopUtilization();
    this.#timer = setTimeout(() => {
      const isBusy = performance.eventLoopUtilization(before).utilization > BUSY_SHARE_MAX;
      if (isBusy && performance.now() - sinceMs < WAIT_MS_MAX) return this.#lookSoon(sinceMs);
      this.#timer = undefined;
      this.#waiting.shift()?.();
      if (this.#waiting.length > 0 && !this.#timer) this.#lookSoon(performance.now());
    }, LOOK_AFTER_MS);
  }
}
