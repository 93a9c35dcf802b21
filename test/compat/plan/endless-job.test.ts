// This test runs ten thousand pods, which is too slow for `npm test`.
import { expect, test } from "vitest";
import { job } from "../../support/cluster.ts";
import { planOf } from "../../support/plan.ts";

test("a plan gives up on a Job that would run pods without end", { timeout: 240_000 }, async () => {
  const endless = job("endless", { completions: 2_000_000_000, parallelism: 200 });
  await expect(planOf([], [endless])).rejects.toThrow("a plan follows at most 10000 pods");
});
