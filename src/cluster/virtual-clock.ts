import { setImmediate as nextTurn } from "node:timers/promises";
import type { Cancel, Clock } from "../model/clock.ts";

interface Timer {
  readonly atMs: number;
  readonly order: number;
  callback: (() => void) | undefined;
}

/** Controllers that undo each other's work would otherwise keep one instant going for ever. */
const TURNS_PER_INSTANT_MAX = 200_000;

const firesBefore = (a: Timer, b: Timer) => a.atMs < b.atMs || (a.atMs === b.atMs && a.order < b.order);

/** Time that moves only when it is told to. Work at the present instant goes on by itself. */
export class VirtualClock implements Clock {
  /** A binary heap. A cancelled timer stays in it, with no callback, until its time. */
  readonly #timers: Timer[] = [];
  readonly #held = new Set<Promise<unknown>>();
  #nowMs: number;
  #timersMade = 0;
  #deferred = 0;
  #advancing: Promise<unknown> = Promise.resolve();

  constructor(startMs: number) {
    this.#nowMs = startMs;
  }

  now(): number {
    return this.#nowMs;
  }

  at(atMs: number, callback: () => void): Cancel {
    const timer: Timer = { atMs, order: this.#timersMade++, callback };
    if (atMs > this.#nowMs) this.#push(timer);
    else this.defer(() => timer.callback?.());
    return () => {
      timer.callback = undefined;
    };
  }

  defer(callback: () => void): void {
    this.#deferred++;
    setImmediate(() => {
      this.#deferred--;
      callback();
    });
  }

  hold<T>(work: Promise<T>): Promise<T> {
    this.#held.add(work);
    return work.finally(() => this.#held.delete(work));
  }

  /** Resolves when nothing is left to do at this instant. */
  async settle(): Promise<void> {
    for (let turns = 0; turns < TURNS_PER_INSTANT_MAX; turns++) {
      await nextTurn();
      if (this.#held.size > 0) await Promise.allSettled(this.#held);
      else if (this.#deferred === 0) return;
    }
    throw new Error("the cluster does not settle: something keeps changing while no time passes");
  }

  /** Fires every timer on the way, in order, and settles after each instant. */
  advance(durationMs: number): Promise<void> {
    const advanced = this.#advancing.then(() => this.#advanceTo(this.#nowMs + durationMs));
    this.#advancing = advanced.catch(() => {});
    return advanced;
  }

  async #advanceTo(targetMs: number): Promise<void> {
    await this.settle();
    for (let next = this.#timers[0]; next && next.atMs <= targetMs; next = this.#timers[0]) {
      let hasFired = false;
      while (this.#timers[0]?.atMs === next.atMs) {
        const { callback } = this.#pop();
        if (!callback) continue;
        [this.#nowMs, hasFired] = [next.atMs, true];
        callback();
      }
      if (hasFired) await this.settle();
    }
    this.#nowMs = targetMs;
  }

  #push(timer: Timer): void {
    const heap = this.#timers;
    let index = heap.length;
    for (let parent = heap[(index - 1) >> 1]; parent && firesBefore(timer, parent); parent = heap[(index - 1) >> 1]) {
      heap[index] = parent;
      index = (index - 1) >> 1;
    }
    heap[index] = timer;
  }

  #pop(): Timer {
    const heap = this.#timers;
    const [first, last] = [heap[0], heap.pop()] as [Timer, Timer];
    if (heap.length === 0) return first;
    let index = 0;
    for (;;) {
      const [left, right] = [heap[2 * index + 1], heap[2 * index + 2]];
      const child = left && right && firesBefore(right, left) ? right : left;
      if (!child || !firesBefore(child, last)) break;
      heap[index] = child;
      index = 2 * index + (child === left ? 1 : 2);
    }
    heap[index] = last;
    return first;
  }
}
