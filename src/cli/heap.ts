import { setFlagsFromString } from "node:v8";

/**
 * On a machine with much memory V8 lets the heap grow to four times what is live before it collects. Call this after
 * start-up: once a flag has changed, Node compiles its own modules afresh.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--heap-growing-percent=100");
}
