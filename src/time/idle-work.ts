/** The calm that background work waits for. After other work it is longer: a gap between two requests is no calm. */
const CALM_AFTER_WORK_MS = 50;
const CALM_AFTER_CALM_MS = 1;
/** The share of that time in which the process may have been at work, and still count as idle. */
const BUSY_SHARE_MAX = 0.25;
/** A process that is never idle still gives its background work a turn this often. */
const WAIT_MS_MAX = 100;
/** A backlog of thousands, or a slow webhook, must not hold up whoever asks to catch up. */
const CATCH_UP_MS_MAX = 500;

/** Callbacks that take turns, each when the event loop has just had next to nothing to do. */
export class IdleWork {
  readonly #waiting: (() => void)[] = [];
  readonly #running = new Set<Promise<void>>();
  #stopLooking: (() => void) | undefined;
  #wasBusy = false;

  add(work: () => Promise<void>): void {
    this.#waiting.push(() => {
      const running = work().finally(() => {
        this.#running.delete(running);
        this.#lookIfDue();
      });
      this.#running.add(running);
    });
    this.#lookIfDue();
  }

  /** Runs all that waits, and all that this leads to. */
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
    this.#stopLooking?.();
    this.#stopLooking = undefined;
    return this.#waiting.splice(0);
  }

  /** Only once the last work has ended, so that its own writes do not count as other work. */
  #lookIfDue(): void {
    if (this.#waiting.length > 0 && this.#running.size === 0 && !this.#stopLooking) this.#look(performance.now());
  }

  #look(sinceMs: number): void {
    const before = performance.eventLoopUtilization();
    const timer = setTimeout(
      () => {
        this.#wasBusy = performance.eventLoopUtilization(before).utilization > BUSY_SHARE_MAX;
        if (this.#wasBusy && performance.now() - sinceMs < WAIT_MS_MAX) return this.#look(sinceMs);
        this.#stopLooking = undefined;
        this.#waiting.shift()?.();
      },
      this.#wasBusy ? CALM_AFTER_WORK_MS : CALM_AFTER_CALM_MS,
    );
    this.#stopLooking = () => clearTimeout(timer);
  }
}
