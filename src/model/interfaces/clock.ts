export type Cancel = () => void;

export interface Winding {
  readonly leftMs: number;
  /** Resolves when the winding is over, which may be early. */
  readonly ended: Promise<unknown>;
}

/** Cluster time, real or virtual. Every time that ends up in an object comes from here. */
export interface Clock {
  /** Set while a clock that follows real time is being wound forward. */
  readonly winding?: Winding | undefined;
  now(): number;
  /** Calls back once the clock reads `atMs`, and never from within this call. */
  at(atMs: number, callback: () => void): Cancel;
  /** Calls back at this instant of cluster time, after pending I/O has had a turn. Long work yields through this. */
  defer(callback: () => void): void;
  /** As `defer`, for work that nobody waits for. Under load it gets a turn only now and then. */
  whenIdle(work: () => Promise<void>): void;
  /** Runs waiting idle work now, for a moment at most, because someone is about to read its results. */
  catchUpOnIdleWork?(): Promise<void>;
  /** Keeps virtual time still until work outside the process, such as a webhook call, has ended. */
  hold<T>(work: Promise<T>): Promise<T>;
}

/** Resolves after the delay, or at once when `signal` aborts. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const finish = () => {
      cancel();
      signal?.removeEventListener("abort", finish);
      resolve();
    };
    const cancel = clock.at(clock.now() + delayMs, finish);
    signal?.addEventListener("abort", finish);
  });
}

/** The delay after some failures. It doubles with each, from `firstMs` up to `maxMs`. */
export function backoffMs(failures: number, firstMs: number, maxMs: number): number {
  return Math.min(firstMs * 2 ** (failures - 1), maxMs);
}
