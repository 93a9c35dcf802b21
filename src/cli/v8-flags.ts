import { setFlagsFromString } from "node:v8";

const SERVING_FLAGS = [
  // On a machine with much memory V8 lets the heap grow to four times what is live before it collects.
  { name: "heap-growing-percent", serving: 100, initial: 0 },
  // A server's time is spread over many functions, so optimising with deep inlining costs more than it saves.
  { name: "max-inlined-bytecode-size-cumulative", serving: 80, initial: 920 },
  // Node 20 has no middle tier of compiler, and is slow to optimise. Later versions of V8 lack this flag.
  ...(process.versions.v8.startsWith("11.") ? [{ name: "interrupt-budget", serving: 12_000, initial: 67_584 }] : []),
];

/** Call this after start-up: once a flag has changed, V8 refuses cached code, which includes that of Node's own modules. */
export function tuneV8ForServing(): void {
  for (const { name, serving, initial } of SERVING_FLAGS) {
    setFlagsFromString(`--${name}=${serving}`);
    // The code cache is written at exit, and must carry the flags with which the next process starts.
    process.prependListener("exit", () => setFlagsFromString(`--${name}=${initial}`));
  }
}
