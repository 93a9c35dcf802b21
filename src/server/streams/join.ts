import type { Duplex } from "node:stream";

/** When either side has gone, the other still gets what was on its way. */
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
