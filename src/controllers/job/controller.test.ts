import { expect, test } from "vitest";
import { job, pod, startCluster } from "../../../test/support/cluster.ts";
import { jobs, pods } from "../../model/generated/resources.ts";

const runs = { "sim.wherry/run-for": "5s" };
const fails = { "sim.wherry/exit-code": "3" };
const indexed = (completions, spec) => ({ completionMode: "Indexed", completions, ...spec });
const onCode = (action) => ({ rules: [{ action, onExitCodes: { operator: "In", values: [3] } }] });
const startsOf = (cluster) => cluster.history({ kind: "Pod", verb: "create" }).map(({ atMs }) => atMs / 1000);

test.each([
  [
    "parallelism paces the completions",
    { completions: 5, parallelism: 2, annotations: runs },
    [0, 0, 5, 5, 10],
    "CompletionsReached",
    { succeeded: 5 },
  ],
  [
    "a work queue ends with its first wave",
    { parallelism: 2, annotations: runs },
    [0, 0],
    "CompletionsReached",
    { succeeded: 2 },
  ],
  [
    "indexes are recorded as ranges",
    indexed(4, { parallelism: 3, annotations: runs }),
    [0, 0, 0, 5],
    "CompletionsReached",
    { completedIndexes: "0-3" },
  ],
  [
    "the back-off doubles up to ten minutes",
    { backoffLimit: 8, annotations: fails },
    [0, 10, 30, 70, 150, 310, 630, 1230, 1830],
    "BackoffLimitExceeded",
    { failed: 9 },
  ],
  [
    "restarts in place count",
    { backoffLimit: 2, restartPolicy: "OnFailure", annotations: fails },
    [0],
    "BackoffLimitExceeded",
    { failed: 1 },
  ],
  [
    "a deadline fails running pods",
    { parallelism: 2, activeDeadlineSeconds: 3, annotations: runs },
    [0, 0],
    "DeadlineExceeded",
    { failed: 2 },
  ],
  [
    "FailJob does not retry",
    { podFailurePolicy: onCode("FailJob"), annotations: fails },
    [0],
    "PodFailurePolicy",
    { failed: 1 },
  ],
  [
    "Ignore backs off without counting",
    { podFailurePolicy: onCode("Ignore"), backoffLimit: 0, activeDeadlineSeconds: 60, annotations: fails },
    [0, 10, 30],
    "DeadlineExceeded",
    {},
  ],
  [
    "each index has its own back-off",
    indexed(2, { backoffLimitPerIndex: 2, annotations: fails }),
    [0, 10, 30, 30, 40, 60],
    "FailedIndexes",
    { failed: 6, failedIndexes: "0,1" },
  ],
  [
    "FailIndex skips the retries",
    indexed(9, {
      backoffLimitPerIndex: 2,
      maxFailedIndexes: 2,
      podFailurePolicy: onCode("FailIndex"),
      annotations: fails,
    }),
    [0, 0, 0],
    "MaxFailedIndexesExceeded",
    { failed: 3, failedIndexes: "0-2" },
  ],
  [
    "a success policy ends it early",
    indexed(9, { successPolicy: { rules: [{ succeededIndexes: "1-8", succeededCount: 2 }] }, annotations: runs }),
    [0, 5, 10],
    "SuccessPolicy",
    { succeeded: 3 },
  ],
])("%s", async (_, spec, starts, reason, counts) => {
  const cluster = await startCluster();
  await cluster.apply(job("task", spec));
  await cluster.advance("31m");
  const { status } = await cluster.get(jobs, "task");
  expect(startsOf(cluster)).toEqual(starts);
  expect(status).toMatchObject({ conditions: [{ reason }, { reason }], ...counts });
  expect([status.failed, status.uncountedTerminatedPods]).toEqual([counts.failed, {}]);
  expect((await cluster.list(pods)).flatMap(({ metadata }) => metadata.finalizers ?? [])).toEqual([]);
});

test("pods that fail within a moment of each other are judged together", async () => {
  const cluster = await startCluster();
  await cluster.apply(
    job("task", { parallelism: 3, backoffLimit: 0, annotations: { "sim.wherry/run-for": "forever" } }),
  );
  for (const { metadata } of (await cluster.list(pods)).slice(0, 2)) {
    await cluster.patch(pods, metadata.name, { status: { phase: "Failed" } }, { subresource: "status" });
    await cluster.advance("500ms");
  }
  await cluster.advance("1m");
  expect(cluster.history({ kind: "Pod", verb: "delete" }).map(({ atMs }) => atMs)).toEqual([2_000]);
  expect((await cluster.get(jobs, "task")).status.failed).toBe(3);
});

const lingers = { "sim.wherry/run-for": "forever", "sim.wherry/stop-after": "25s" };

test.each([
  ["TerminatingOrFailed", 2],
  ["Failed", 1],
])("under the replacement policy %s, a terminating pod leaves %i", async (podReplacementPolicy, count) => {
  const cluster = await startCluster();
  await cluster.apply(job("task", { podReplacementPolicy, annotations: lingers }));
  await cluster.delete(pods, (await cluster.list(pods))[0].metadata.name);
  await cluster.advance("20s");
  expect(await cluster.list(pods)).toHaveLength(count);
  await cluster.advance("1m");
  expect((await cluster.get(jobs, "task")).status).toMatchObject({ active: 1, failed: 1, terminating: 0 });
});

test("suspension is no failure, and resuming needs no back-off", async () => {
  const cluster = await startCluster();
  await cluster.apply(job("task", { backoffLimit: 0, annotations: lingers }));
  await cluster.patch(jobs, "task", { spec: { suspend: true } });
  await cluster.advance("2s");
  await cluster.patch(jobs, "task", { spec: { suspend: false } });
  await cluster.advance("1m");
  const { status } = await cluster.get(jobs, "task");
  expect(startsOf(cluster)).toEqual([0, 2]);
  expect([status.failed, status.startTime]).toEqual([undefined, "2030-01-01T00:00:02Z"]);
});

test.each([
  ["Background", 0],
  ["Foreground", 0],
  ["Orphan", 1],
])("deleting a running Job with %s frees its pod", async (propagationPolicy, left) => {
  const cluster = await startCluster();
  await cluster.apply(job("task", { annotations: lingers }));
  await cluster.delete(jobs, "task", { propagationPolicy });
  await cluster.advance("1m");
  expect((await cluster.list(pods)).map(({ metadata }) => metadata.finalizers)).toEqual(Array(left).fill(undefined));
  expect(await cluster.list(jobs)).toEqual([]);
});

test("a Job that was suspended before its start was recorded can still finish", async () => {
  const cluster = await startCluster();
  await cluster.apply(job("task", { suspend: true }));
  const { labels } = (await cluster.get(jobs, "task")).spec.template.metadata;
  await cluster.apply(pod("early", { restartPolicy: "Never" }));
  await cluster.patch(pods, "early", { metadata: { labels } });
  expect((await cluster.get(jobs, "task")).status).toMatchObject({
    succeeded: 1,
    completionTime: "2030-01-01T00:00:00Z",
  });
});

test("a Job that another controller manages is left alone", async () => {
  const cluster = await startCluster();
  await cluster.apply(job("task", { managedBy: "example.com/other" }));
  expect([(await cluster.get(jobs, "task")).status, startsOf(cluster)]).toEqual([{}, []]);
});

test("the back-off outlasts the failed pods", async () => {
  const cluster = await startCluster();
  await cluster.apply(job("task", { backoffLimit: 3, annotations: fails }));
  for (let elapsed = 0; elapsed < 80; elapsed += 5) {
    for (const { metadata } of await cluster.list(pods)) await cluster.client.delete(pods, metadata);
    await cluster.advance("5s");
  }
  expect(startsOf(cluster)).toEqual([0, 10, 30, 70]);
});
