// This test runs ten thousand pods, which is too slow for `npm test`.
import { expect, test } from "vitest";
import { job } from "../../support/cluster.ts";
import { planOf } from "../../support/plan.ts";

test.for([{ completions: 2_000_000_000, parallelism: 200 }, { parallelism: 100_000 }])(
  "a plan refuses a Job with %j by its name",
  async (spec) => {
    await expect(planOf([], [job("endless", spec)])).rejects.toThrow("the Job endless runs");
  },
);

test("a plan gives up on Jobs that pass its limit together", { timeout: 240_000 }, async () => {
  const jobs = ["a", "b"].map((name) => job(name, { completions: 6_000, parallelism: 100 }));
  await expect(planOf([], jobs)).rejects.toThrow("a plan follows at most 10000 pods");
});
