import { expect, test } from "vitest";
import { pod, startCluster, workload } from "../../../test/support/cluster.ts";
import { nodes, pods } from "../../model/generated/resources.ts";
import { isPodReady } from "../../model/kinds/pods.ts";
import { findCondition } from "../../model/meta/conditions.ts";
import { isDeleting } from "../../model/meta/object.ts";

const setDown = (cluster, name, isDown) =>
  cluster.patch(nodes, name, { metadata: { annotations: { "sim.wherry/down": String(isDown) } } });
const taintsOf = async (cluster, name) =>
  ((await cluster.get(nodes, name)).spec.taints ?? []).map(({ key, effect }) => `${key.split("/")[1]}:${effect}`);
const podsOn = (cluster, name) => cluster.list(pods, { fieldSelector: `spec.nodeName=${name}` });

test("a silent node is tainted after 50 s, loses its pods 5 minutes later, and finishes with them when it is back", async () => {
  const cluster = await startCluster();
  await cluster.apply(workload("Deployment", "web", { replicas: 3 }));
  await setDown(cluster, "node-0", true);
  await cluster.advance("49s");
  expect(await taintsOf(cluster, "node-0")).toEqual([]);
  await cluster.advance("1s");
  expect(await taintsOf(cluster, "node-0")).toEqual(["unreachable:NoSchedule", "unreachable:NoExecute"]);
  await cluster.advance("299s");
  expect((await podsOn(cluster, "node-0")).map((each) => [isPodReady(each), isDeleting(each)])).toEqual([
    [false, false],
  ]);

  await cluster.advance("1s");
  const [stranded] = await podsOn(cluster, "node-0");
  expect([isDeleting(stranded), findCondition(stranded.status.conditions, "DisruptionTarget").reason]).toEqual([
    true,
    "DeletionByTaintManager",
  ]);
  expect((await cluster.list(pods)).filter(isPodReady)).toHaveLength(3);
  await setDown(cluster, "node-0", false);
  expect([await taintsOf(cluster, "node-0"), await podsOn(cluster, "node-0")]).toEqual([[], []]);
});

test("a node that is back in time keeps its pods, and they are ready again", async () => {
  const cluster = await startCluster();
  await cluster.apply(pod("p", { nodeName: "node-0" }));
  await setDown(cluster, "node-0", true);
  await cluster.advance("2m");
  await setDown(cluster, "node-0", false);
  await cluster.advance("10m");
  expect(isPodReady(await cluster.get(pods, "p"))).toBe(true);
});

test("nothing is evicted when every node is silent", async () => {
  const cluster = await startCluster({ nodes: 2 });
  await cluster.apply(pod("p"));
  for (const name of ["node-0", "node-1"]) await setDown(cluster, name, true);
  await cluster.advance("10m");
  expect([await taintsOf(cluster, "node-0"), isDeleting(await cluster.get(pods, "p"))]).toEqual([
    ["unreachable:NoSchedule"],
    false,
  ]);
});

test("the pods of a deleted node are collected after 40 s", async () => {
  const cluster = await startCluster();
  await cluster.apply(pod("p", { nodeName: "node-0" }));
  await cluster.delete(nodes, "node-0");
  await cluster.advance("1m");
  const [{ atMs, object }] = cluster.history({ kind: "Pod", verb: "delete" });
  expect([atMs, object.status.phase, findCondition(object.status.conditions, "DisruptionTarget").reason]).toEqual([
    40_000,
    "Failed",
    "DeletionByPodGC",
  ]);
});

test.for([52_000, 60_000, 3_600_000])("a pause of the process for %i ms fails no healthy node", async (pauseMs) => {
  const cluster = await startCluster();
  await setDown(cluster, "node-0", true);
  cluster.clock.skip(pauseMs);
  await cluster.advance("1m");
  const wasUnreachable = ({ object }) => findCondition(object.status.conditions, "Ready").status === "Unknown";
  const failed = cluster
    .history({ kind: "Node" })
    .filter(wasUnreachable)
    .map(({ name }) => name);
  expect([...new Set(failed)]).toEqual(["node-0"]);
});
