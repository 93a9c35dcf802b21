// The table for rolldown's `inject`, which keeps a test's fake timers away from Wherry and from the libraries in its bundle.
import { resolve } from "node:path";

const from = (name: string): [string, string] => [resolve("src/time/unfaked.ts"), name];
const names = [
  "setTimeout",
  "clearTimeout",
  "setInterval",
  "clearInterval",
  "setImmediate",
  "clearImmediate",
  "queueMicrotask",
  "performance",
];

export const unfakedGlobals = {
  ...Object.fromEntries(names.map((name) => [name, from(name)])),
  "Date.now": from("now"),
  "process.nextTick": from("nextTick"),
};
