import type { Cancel, Winding } from "../model/interfaces/clock.ts";
import { IdleWork } from "./idle-work.ts";
import { realClock } from "./real-clock.ts";
import { VirtualClock } from "./virtual-clock.ts";

/** Real time that can also be wound forward, and then stays that far ahead. */
export class OffsetClock extends VirtualClock {
  readonly #idleWork = new IdleWork();
  #realTimer: { readonly atMs: number; readonly cancel: Cancel } | undefined;
  #winding: { readonly toAheadMs: number; readonly ended: Promise<unknown> } | undefined;

  constructor(aheadMs = 0) {
    super(aheadMs);
  }

  override get aheadMs(): number {
    return super.now();
  }

  get winding(): Winding | undefined {
    return this.#winding && { leftMs: this.#winding.toAheadMs - this.aheadMs, ended: this.#winding.ended };
  }

  override now(): number {
    return Date.now() + super.now();
  }

  override at(atMs: number, callback: () => void): Cancel {
    const cancel = super.at(atMs, callback);
    this.#setRealTimer();
    return () => {
      cancel();
      this.#setRealTimer();
    };
  }

  override whenIdle(work: () => Promise<void>): void {
    this.#idleWork.add(work);
  }

  catchUpOnIdleWork(): Promise<void> {
    return this.#idleWork.catchUp();
  }

  protected override flushIdleWork(): void {
    for (const callback of this.#idleWork.takeAll()) this.defer(callback);
  }

  override skip(durationMs: number): void {
    super.skip(durationMs);
    this.#setRealTimer();
  }

  protected override wind(durationMs: number, isOver: () => boolean): Promise<void> {
    const wound = super.wind(durationMs, isOver).finally(() => {
      this.#winding = undefined;
    });
    this.#winding = { toAheadMs: this.aheadMs + durationMs, ended: Promise.allSettled([wound]) };
    return wound;
  }

  /** Keeps one real timer set for the earliest virtual one, and none when no timer is left. */
  #setRealTimer(): void {
    const atMs = this.timers.nextAtMs - this.aheadMs;
    if (atMs === this.#realTimer?.atMs) return;
    this.#realTimer?.cancel();
    this.#realTimer = Number.isFinite(atMs) ? { atMs, cancel: realClock.at(atMs, this.#onRealTimer) } : undefined;
  }

  readonly #onRealTimer = (): void => {
    this.#realTimer = undefined;
    this.timers.fireDue(this.now());
    this.#setRealTimer();
  };
}
