import type { Cancel } from "../model/interfaces/clock.ts";

interface Timer {
  readonly atMs: number;
  readonly order: number;
  callback: (() => void) | undefined;
}

const firesBefore = (a: Timer, b: Timer) => a.atMs < b.atMs || (a.atMs === b.atMs && a.order < b.order);

/** A queue of timers, ordered by their time and then by when they were added. */
export class Timers {
  /** A binary heap. A cancelled timer stays in it, with no callback, until it comes to the top. */
  readonly #heap: Timer[] = [];
  #made = 0;

  /** When the next timer is due, or Infinity if there is none. */
  get nextAtMs(): number {
    while (this.#heap[0] && !this.#heap[0].callback) this.#pop();
    return this.#heap[0]?.atMs ?? Number.POSITIVE_INFINITY;
  }

  add(atMs: number, callback: () => void): Cancel {
    const timer: Timer = { atMs, order: this.#made++, callback };
    const heap = this.#heap;
    let index = heap.length;
    for (let parent = heap[(index - 1) >> 1]; parent && firesBefore(timer, parent); parent = heap[(index - 1) >> 1]) {
      heap[index] = parent;
      index = (index - 1) >> 1;
    }
    heap[index] = timer;
    return () => {
      timer.callback = undefined;
    };
  }

  fireDue(nowMs: number): void {
    while (this.nextAtMs <= nowMs) this.#pop().callback?.();
  }

  #pop(): Timer {
    const heap = this.#heap;
    const first = heap[0] as Timer;
    const last = heap.pop() as Timer;
    if (heap.length === 0) return first;
    let index = 0;
    for (;;) {
      const left = heap[2 * index + 1];
      const right = heap[2 * index + 2];
      const child = left && right && firesBefore(right, left) ? right : left;
      if (!child || !firesBefore(child, last)) break;
      heap[index] = child;
      index = 2 * index + (child === left ? 1 : 2);
    }
    heap[index] = last;
    return first;
  }
}
