// The timers and clocks of Node itself. A test's fake timers replace the globals, perhaps before Wherry is loaded, and the
// cluster must go on regardless. The build points each use of such a global here: see scripts/unfaked-globals.ts.
import timers from "node:timers";

export { performance } from "node:perf_hooks";

export const { setTimeout, clearTimeout, setInterval, clearInterval, setImmediate, clearImmediate } = timers;

/** No module exports `Date`, but the clone of a date is always of the native class. */
export const { now } = structuredClone(new Date(0)).constructor as DateConstructor;

export function queueMicrotask<Arguments extends unknown[]>(
  callback: (...given: Arguments) => void,
  ...given: Arguments
): void {
  void Promise.resolve().then(() => callback(...given));
}
