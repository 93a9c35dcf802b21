import { setImmediate as nextTurn } from "node:timers/promises";
import type { Cancel, Clock } from "../model/interfaces/clock.ts";
import { Timers } from "./timers.ts";

/** Controllers that undo each other's work would otherwise keep one instant going for ever. */
const TURNS_PER_INSTANT_MAX = 200_000;

/** Time that moves only when it is told to. Work at the present instant goes on by itself. */
export class VirtualClock implements Clock {
  protected readonly timers = new Timers();
  readonly #held = new Set<Promise<unknown>>();
  #woundMs: number;
  #deferred = 0;
  #callersSettling = 0;
  #advancing: Promise<unknown> = Promise.resolve();

  constructor(startMs: number) {
    this.#woundMs = startMs;
  }

  /** How far the clock is ahead of real time. Undefined for a clock that does not follow real time. */
  get aheadMs(): number | undefined {
    return undefined;
  }

  now(): number {
    return this.#woundMs;
  }

  at(atMs: number, callback: () => void): Cancel {
    if (atMs > this.now()) return this.timers.add(atMs, callback);
    let isCancelled = false;
    this.defer(() => isCancelled || callback());
    return () => {
      isCancelled = true;
    };
  }

  defer(callback: () => void): void {
    this.#deferred++;
    setImmediate(() => {
      this.#deferred--;
      callback();
    });
  }

  whenIdle(work: () => Promise<void>): void {
    this.defer(work);
  }

  hold<T>(work: Promise<T>): Promise<T> {
    this.#held.add(work);
    return work.finally(() => this.#held.delete(work));
  }

  /** Resolves when nothing is left to do at this instant. */
  async settle(): Promise<void> {
    this.#callersSettling++;
    try {
      await this.#untilQuiet(() => true);
    } finally {
      this.#callersSettling--;
    }
  }

  /**
   * Fires every timer on the way, in order, and settles after each instant. It stops early once `isOver` returns true.
   */
  advance(durationMs: number, isOver = () => false): Promise<void> {
    const advanced = this.#advancing.then(() => this.wind(durationMs, isOver));
    this.#advancing = advanced.catch(() => {});
    return advanced;
  }

  /**
   * Lets a subclass start its idle work. It is called in each turn in which someone waits for the cluster to settle.
   */
  protected flushIdleWork(): void {}

  /** Moves the clock without firing anything. */
  skip(durationMs: number): void {
    this.#woundMs += durationMs;
  }

  protected async wind(durationMs: number, isOver: () => boolean): Promise<void> {
    for (let leftMs = durationMs; ; ) {
      // Whoever waits for the cluster to settle is about to do more, and gets to do it at this instant.
      await this.#untilQuiet(() => this.#callersSettling === 0);
      if (isOver()) return;
      const { nextAtMs } = this.timers;
      const stepMs = Math.max(nextAtMs - this.now(), 0);
      if (stepMs > leftMs) return this.skip(leftMs);
      leftMs -= stepMs;
      this.skip(stepMs);
      this.timers.fireDue(Math.max(nextAtMs, this.now()));
    }
  }

  async #untilQuiet(isAlone: () => boolean): Promise<void> {
    for (let turns = 0; turns < TURNS_PER_INSTANT_MAX; turns++) {
      await nextTurn();
      this.flushIdleWork();
      if (this.#held.size > 0) await Promise.allSettled(this.#held);
      else if (this.#deferred === 0 && isAlone()) return;
    }
    throw new Error("the cluster does not settle: something keeps changing while no time passes");
  }
}
