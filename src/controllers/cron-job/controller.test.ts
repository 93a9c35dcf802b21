import { expect, test } from "vitest";
import { job, START_MS, startCluster } from "../../../test/support/cluster.ts";
import { cronJobs, events, jobs } from "../../model/generated/resources.ts";

function cronJob(spec, jobSpec = {}) {
  const jobTemplate = { spec: job("", jobSpec).spec };
  return {
    apiVersion: "batch/v1",
    kind: "CronJob",
    metadata: { name: "tick" },
    spec: { schedule: "* * * * *", jobTemplate, ...spec },
  };
}

const secondsOf = (cluster, verb) => cluster.history({ kind: "Job", verb }).map(({ atMs }) => atMs / 1000);
const minutesOf = (all) => all.map(({ metadata }) => Number(metadata.name.slice(5)) - START_MS / 60_000);

test.each([
  ["Allow", {}, [60, 120, 180, 240], []],
  ["Forbid", {}, [60, 150, 240], []],
  ["Forbid", { startingDeadlineSeconds: 10 }, [60, 180], []],
  ["Replace", {}, [60, 120, 180, 240], [120, 180, 240]],
])("runs of 90 s every minute under %s %j", async (concurrencyPolicy, spec, created, deleted) => {
  const cluster = await startCluster();
  await cluster.apply(cronJob({ concurrencyPolicy, ...spec }, { annotations: { "sim.wherry/run-for": "90s" } }));
  await cluster.advance("250s");
  expect([secondsOf(cluster, "create"), secondsOf(cluster, "delete")]).toEqual([created, deleted]);
  expect(await cluster.list(events, { fieldSelector: "type=Warning" })).toEqual([]);
});

test.each([
  ["three successes", {}, {}, [3, 4, 5]],
  ["one failure", {}, { backoffLimit: 0, annotations: { "sim.wherry/exit-code": "1" } }, [5]],
  ["nothing", { successfulJobsHistoryLimit: 0 }, {}, []],
])("history keeps %s", async (_, spec, jobSpec, kept) => {
  const cluster = await startCluster();
  await cluster.apply(cronJob(spec, jobSpec));
  await cluster.advance("330s");
  expect(minutesOf(await cluster.list(jobs))).toEqual(kept);
  expect(secondsOf(cluster, "create")).toEqual([60, 120, 180, 240, 300]);
});

test.each([
  ["the latest missed time runs", {}, [101], 1],
  ["nothing runs past its deadline", { startingDeadlineSeconds: 20 }, [], 0],
])("after a long suspension %s", async (_, spec, expected, warnings) => {
  const cluster = await startCluster();
  await cluster.apply(cronJob({ suspend: true, ...spec }));
  await cluster.advance("101m30s");
  await cluster.patch(cronJobs, "tick", { spec: { suspend: false } });
  expect(minutesOf(await cluster.list(jobs))).toEqual(expected);
  expect(await cluster.list(events, { fieldSelector: "reason=TooManyMissedTimes" })).toHaveLength(warnings);
});

test("the hour that autumn repeats runs twice, and each Job says when it was due", async () => {
  const cluster = await startCluster({ startMs: Date.parse("2030-11-03T05:00:00Z") });
  await cluster.apply(cronJob({ schedule: "30 1 * * *", timeZone: "America/New_York" }));
  await cluster.advance("2h");
  const due = (await cluster.list(jobs)).map(
    ({ metadata }) => metadata.annotations["batch.kubernetes.io/cronjob-scheduled-timestamp"],
  );
  expect(due).toEqual(["2030-11-03T01:30:00-04:00", "2030-11-03T01:30:00-05:00"]);
  const { status } = await cluster.get(cronJobs, "tick");
  expect(status).toEqual({ lastScheduleTime: "2030-11-03T06:30:00Z", lastSuccessfulTime: "2030-11-03T06:30:00Z" });
});
