/** How long the event loop must be idle before work runs. After a busy spell it is longer, since requests have gaps. */
const IDLE_MS_AFTER_LOAD = 50;
const IDLE_MS_AFTER_IDLE = 1;
/** The event loop counts as idle if it was busy for at most this share of the time. */
const BUSY_SHARE_MAX = 0.25;
/** A process that is never idle still gives its background work a turn this often. */
const WAIT_MS_MAX = 100;
/** Catching up ends after this long, so that a backlog of thousands or a slow webhook does not hold up the caller. */
const CATCH_UP_MS_MAX = 500;

/** Runs background work one piece at a time, each when the event loop has just been idle. */
export class IdleWork {
  readonly #waiting: (() => void)[] = [];
  readonly #running = new Set<Promise<void>>();
  #stopPolling: (() => void) | undefined;
  #wasBusy = false;

  add(work: () => Promise<void>): void {
    this.#waiting.push(() => {
      const running = work().finally(() => {
        this.#running.delete(running);
        this.#pollIfDue();
      });
      this.#running.add(running);
    });
    this.#pollIfDue();
  }

  /** Runs all the waiting work now, and any work that it adds. */
  async catchUp(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const tooLong = new Promise<false>((resolve) => {
      timer = setTimeout(resolve, CATCH_UP_MS_MAX, false);
    });
    do for (const callback of this.takeAll()) callback();
    while (this.#running.size > 0 && (await Promise.race([tooLong, Promise.allSettled(this.#running)])));
    clearTimeout(timer);
  }

  takeAll(): (() => void)[] {
    this.#stopPolling?.();
    this.#stopPolling = undefined;
    return this.#waiting.splice(0);
  }

  /**
   * Starts watching for idle time, but only once the last work has ended, so that its own writes do not count as load.
   */
  #pollIfDue(): void {
    if (this.#waiting.length > 0 && this.#running.size === 0 && !this.#stopPolling)
      this.#pollForIdle(performance.now());
  }

  #pollForIdle(sinceMs: number): void {
    const before = performance.eventLoopUtilization();
    const timer = setTimeout(
      () => {
        this.#wasBusy = performance.eventLoopUtilization(before).utilization > BUSY_SHARE_MAX;
        if (this.#wasBusy && performance.now() - sinceMs < WAIT_MS_MAX) return this.#pollForIdle(sinceMs);
        this.#stopPolling = undefined;
        this.#waiting.shift()?.();
      },
      this.#wasBusy ? IDLE_MS_AFTER_LOAD : IDLE_MS_AFTER_IDLE,
    );
    this.#stopPolling = () => clearTimeout(timer);
  }
}
