import { expect, test } from "vitest";
import { simulateRaces } from "./races/races.ts";

const seeds = Array.from({ length: 60 }, (_, index) => index + 1);

test.each(seeds)("seed %i keeps every invariant, with slow webhooks and paused servers", async (seed) => {
  expect((await simulateRaces(seed)).at(-1)).toContain("kept every invariant");
});

test("a seed replays its races", async () => {
  expect(await simulateRaces(7)).toEqual(await simulateRaces(7));
});
