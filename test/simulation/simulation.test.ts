import { expect, test } from "vitest";
import { simulate } from "./simulation.ts";

const seeds = Array.from({ length: 200 }, (_, index) => index + 1);

test.each(seeds)("seed %i keeps every rule and converges", async (seed) => {
  expect((await simulate(seed)).at(-1)).toContain("converged");
});

test("a seed replays its run, down to the names of pods and the number of writes", async () => {
  expect(await simulate(7)).toEqual(await simulate(7));
});
