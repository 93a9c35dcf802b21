// The timers and clocks of Node itself. A test's fake timers replace the globals, perhaps before Wherry is loaded, and the
// cluster must go on regardless. The build points each use of such a global here: see scripts/unfaked-globals.ts.
import timers from "node:timers";
import { runInThisContext } from "node:vm";

export { performance } from "node:perf_hooks";

export const { setTimeout, clearTimeout, setInterval, clearInterval, setImmediate, clearImmediate } = timers;

/** No module exports `Date`, but the clone of a date is always of the native class. */
export const { now } = structuredClone(new Date(0)).constructor as DateConstructor;

/** Only Jest fakes the next two by default, and it does so in a context of its own. This is Node's. */
const outermost: typeof globalThis = runInThisContext("globalThis");

export const { queueMicrotask } = outermost;
export const { nextTick } = outermost.process;
