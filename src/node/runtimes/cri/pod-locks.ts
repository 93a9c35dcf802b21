import pLimit, { type LimitFunction } from "p-limit";

/** Runs the work on each pod in the order in which it was asked for, and never two pieces at once. */
export class PodLocks {
  /** The pods that have work running or waiting, by uid. */
  readonly #locks = new Map<string, { readonly inTurn: LimitFunction; users: number }>();

  isHeld(uid: string): boolean {
    return this.#locks.has(uid);
  }

  async hold<T>(uid: string, work: () => Promise<T>): Promise<T> {
    const lock = this.#locks.get(uid) ?? { inTurn: pLimit(1), users: 0 };
    this.#locks.set(uid, lock);
    lock.users++;
    try {
      return await lock.inTurn(work);
    } finally {
      if (--lock.users === 0) this.#locks.delete(uid);
    }
  }
}
