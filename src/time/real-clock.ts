import type { Clock } from "../model/interfaces/clock.ts";

/** `setTimeout` fires at once past 2^31 ms, which is under 25 days. */
const WAIT_MS_MAX = 24 * 86_400_000;

export const realClock: Clock = {
  now: Date.now,
  at(atMs, callback) {
    let timer: NodeJS.Timeout;
    const wait = () => {
      // A timer may also fire a millisecond before the wall clock gets there.
      timer = setTimeout(
        () => (Date.now() < atMs ? wait() : callback()),
        Math.min(Math.max(atMs - Date.now(), 0), WAIT_MS_MAX),
      );
    };
    wait();
    return () => clearTimeout(timer);
  },
  defer: (callback) => void setImmediate(callback),
  whenIdle: (callback) => void setImmediate(callback),
  hold: (work) => work,
};
