import { expect, test } from "vitest";
import { job, startCluster } from "../../../test/support/cluster.ts";

test.each([
  ["at once", { ttlSecondsAfterFinished: 0 }, [5]],
  ["counted from its end", { ttlSecondsAfterFinished: 60 }, [65]],
  ["also after a failure", { ttlSecondsAfterFinished: 60, activeDeadlineSeconds: 2 }, [62]],
  ["never while it is unfinished", { ttlSecondsAfterFinished: 0, suspend: true }, []],
  ["never without a time to live", {}, []],
])("a Job is deleted %s", async (_, spec, seconds) => {
  const cluster = await startCluster();
  await cluster.apply(job("task", { annotations: { "sim.wherry/run-for": "5s" }, ...spec }));
  await cluster.advance("5m");
  expect(cluster.history({ kind: "Job", verb: "delete" }).map(({ atMs }) => atMs / 1000)).toEqual(seconds);
});

test("a Job that ends at once is still there for a client that begins to watch it a moment later", async () => {
  const cluster = await startCluster();
  await cluster.apply(job("hook", { ttlSecondsAfterFinished: 0 }));
  await cluster.advance("5m");
  expect(cluster.history({ kind: "Job", verb: "delete" }).map(({ atMs }) => atMs / 1000)).toEqual([3]);
});
