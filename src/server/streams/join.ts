import type { Duplex } from "node:stream";

/** Pipes two streams into each other. When one closes, the other still gets what was already sent. */
export function join(a: Duplex, b: Duplex): void {
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from
      .on("error", () => from.destroy())
      .on("close", () => to.end(() => to.resume()))
      .pipe(to);
  }
}
