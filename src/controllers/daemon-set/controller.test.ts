import { expect, test } from "vitest";
import { startCluster, workload } from "../../../test/support/cluster.ts";
import { controllerRevisions, daemonSets, nodes, pods } from "../../model/generated/resources.ts";

const slow = { "sim.wherry/start-after": "2s", "sim.wherry/stop-after": "1s" };
const agent = (image, spec = {}) => workload("DaemonSet", "agent", { image, ...spec });
const placed = async (cluster) => (await cluster.list(pods)).map(({ spec }) => spec.nodeName).sort();
const secondsOf = (cluster, verb, fromMs = 0) =>
  cluster
    .history({ kind: "Pod", verb })
    .filter(({ atMs }) => atMs >= fromMs)
    .map(({ atMs }) => (atMs - fromMs) / 1000);

test.each([
  ["one node at a time", {}, [1, 4, 7], [1, 4, 7]],
  ["half of three is two", { updateStrategy: { rollingUpdate: { maxUnavailable: "50%" } } }, [1, 1, 4], [1, 1, 4]],
  ["minReadySeconds slows each step", { minReadySeconds: 10 }, [1, 14, 27], [1, 14, 27]],
  [
    "a surge starts the new pod first",
    { updateStrategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } },
    [0, 2, 4],
    [3, 5, 7],
  ],
  ["OnDelete waits", { updateStrategy: { type: "OnDelete" } }, [], []],
])("an update: %s", async (_, spec, created, gone) => {
  const cluster = await startCluster();
  for (const image of ["v1", "v2"]) {
    await cluster.apply(agent(image, { annotations: slow, ...spec }));
    await cluster.advance("1m");
  }
  expect([secondsOf(cluster, "create", 60_000), secondsOf(cluster, "delete", 60_000)]).toEqual([created, gone]);
});

const taint = (key, effect) => ({ spec: { taints: [{ key, effect }] } });

test.each([
  ["loses its label", { metadata: { labels: { "kubernetes.io/os": "windows" } } }, ["node-0", "node-2"]],
  ["gets a NoExecute taint", taint("example.com/x", "NoExecute"), ["node-0", "node-2"]],
  ["gets a NoSchedule taint", taint("example.com/x", "NoSchedule"), ["node-0", "node-1", "node-2"]],
  ["is unreachable", taint("node.kubernetes.io/unreachable", "NoExecute"), ["node-0", "node-1", "node-2"]],
])("when a node %s", async (_, change, expected) => {
  const cluster = await startCluster();
  await cluster.apply(agent("v1", { podSpec: { nodeSelector: { "kubernetes.io/os": "linux" } } }));
  await cluster.patch(nodes, "node-1", change, { namespace: "" });
  expect(await placed(cluster)).toEqual(expected);
});

test("a node gets its pod once its taint is lifted", async () => {
  const cluster = await startCluster();
  await cluster.patch(nodes, "node-1", taint("example.com/x", "NoSchedule"), { namespace: "" });
  await cluster.apply(agent("v1"));
  expect(await placed(cluster)).toEqual(["node-0", "node-2"]);
  await cluster.patch(nodes, "node-1", { spec: { taints: null } }, { namespace: "" });
  expect((await cluster.get(daemonSets, "agent")).status).toMatchObject({ desiredNumberScheduled: 3, numberReady: 3 });
});

test("pods that keep failing on a node are replaced ever more slowly", async () => {
  const cluster = await startCluster({ nodes: 1 });
  await cluster.apply(agent("v1"));
  for (const wait of ["0s", "1s", "2s", "4s", "8s"]) {
    const [{ metadata }] = await cluster.list(pods);
    await cluster.patch(pods, metadata.name, { status: { phase: "Failed" } }, { subresource: "status" });
    await cluster.advance(wait);
  }
  expect(secondsOf(cluster, "create")).toEqual([0, 0, 1, 3, 7, 15]);
});

test("going back renumbers a revision, and history is cut to its limit", async () => {
  const cluster = await startCluster();
  for (const image of ["v1", "v2", "v3", "v2"]) await cluster.apply(agent(image, { revisionHistoryLimit: 1 }));
  const revisions = await cluster.list(controllerRevisions);
  expect(
    revisions.map(({ revision, data }) => `${revision} ${data.spec.template.spec.containers[0].image}`).sort(),
  ).toEqual(["3 v3", "4 v2"]);
});
