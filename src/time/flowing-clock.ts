import type { Cancel } from "../model/interfaces/clock.ts";
import { IdleWork } from "./idle-work.ts";
import { realClock } from "./real-clock.ts";
import { VirtualClock } from "./virtual-clock.ts";

/** Real time that can also be wound forward, and then stays that far ahead. */
export class FlowingClock extends VirtualClock {
  readonly #idleWork = new IdleWork();
  #alarm: { readonly atMs: number; readonly cancel: Cancel } | undefined;

  constructor(aheadMs = 0) {
    super(aheadMs);
  }

  override get aheadMs(): number {
    return super.now();
  }

  override now(): number {
    return Date.now() + super.now();
  }

  override at(atMs: number, callback: () => void): Cancel {
    const cancel = super.at(atMs, callback);
    this.#setAlarm();
    return () => {
      cancel();
      this.#setAlarm();
    };
  }

  override whenIdle(work: () => Promise<void>): void {
    this.#idleWork.add(work);
  }

  catchUpOnIdleWork(): Promise<void> {
    return this.#idleWork.catchUp();
  }

  protected override hurry(): void {
    for (const callback of this.#idleWork.takeAll()) this.defer(callback);
  }

  override skip(durationMs: number): void {
    super.skip(durationMs);
    this.#setAlarm();
  }

  /** One real timer stands for all, and there is none once the last has been cancelled. */
  #setAlarm(): void {
    const atMs = this.timers.nextAtMs - this.aheadMs;
    if (atMs === this.#alarm?.atMs) return;
    this.#alarm?.cancel();
    this.#alarm = Number.isFinite(atMs) ? { atMs, cancel: realClock.at(atMs, this.#ring) } : undefined;
  }

  readonly #ring = (): void => {
    this.#alarm = undefined;
    this.timers.fireDue(this.now());
    this.#setAlarm();
  };
}
