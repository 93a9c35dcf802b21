// Tables for rolldown's `inject`, which keep a test's fake timers away from Wherry and from the libraries in its bundle.
import { resolve } from "node:path";

const from = (name: string): [string, string] => [resolve("src/time/unfaked.ts"), name];
const names = [
  "setTimeout",
  "clearTimeout",
  "setInterval",
  "clearInterval",
  "setImmediate",
  "clearImmediate",
  "performance",
];

export const unfakedTimers = {
  ...Object.fromEntries(names.map((name) => [name, from(name)])),
  "Date.now": from("now"),
};

/** Only Jest fakes these by default. */
export const unfakedMicrotasks = { queueMicrotask: from("queueMicrotask"), "process.nextTick": from("queueMicrotask") };
