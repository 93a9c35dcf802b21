import { setFlagsFromString } from "node:v8";

/**
 * On a machine with much memory V8 lets the heap grow to four times what is live before it collects. Call this after
 * start-up: once a flag has changed, V8 refuses cached code, which includes that of Node's own modules.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=100");
  // The code cache is written at exit, and must carry the flags with which the next process starts.
  process.prependListener("exit", () => setFlagsFromString("--heap-growing-percent=0"));
}
