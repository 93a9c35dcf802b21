import { expect, test } from "vitest";
import { job, startCluster, workload } from "../../test/support/cluster.ts";
import { customObject, customResourceDefinition } from "../../test/support/plan.ts";
import { controllerReferenceTo } from "../model/meta/object.ts";
import { filterRows } from "./page/filter.ts";
import { linkTo, subjectOf } from "./page/routes.ts";
import { Feed } from "./server/change-notifier.ts";
import { runCommand } from "./server/commands.ts";
import { draw } from "./server/pages/index.ts";
import { observe } from "./server/reader.ts";
import { Changes } from "./server/update-tracker.ts";

async function watching(kind, spec = {}) {
  const cluster = await startCluster();
  await cluster.apply(workload(kind, "web", spec));
  const feed = new Feed(cluster);
  feed.subscribe(() => {});
  await cluster.advance(0);
  const target = { kind, namespace: "default", name: "web" };
  const look = () => draw({ view: "object", target }, observe(cluster), feed.timelines);
  async function run(name, input = {}) {
    const answer = await runCommand(cluster, name, { ...target, ...input });
    await cluster.advance("1s");
    return answer;
  }
  const setImage = (image) => run("setImage", { containers: [{ name: look().page.containers[0].name, image }] });
  return { cluster, feed, look, run, setImage };
}

test.each(["Deployment", "StatefulSet", "DaemonSet"])("a %s takes an image, an undo and a restart", async (kind) => {
  const { look, run, setImage } = await watching(kind);
  const summary = () => [
    look().page.row.status,
    look().page.row.images,
    [...new Set(look().tiles.map((tile) => tile.revision))],
  ];
  await expect(run("undo")).rejects.toThrow("has no earlier revision");
  await setImage("app:2");
  expect(summary()).toEqual(["Healthy", ["app:2"], [2]]);
  await run("undo");
  expect(summary()).toEqual(["Healthy", ["app:1"], [3]]);
  await run("restart");
  expect(summary()).toEqual(["Healthy", ["app:1"], [4]]);
});

test("a rollout that takes no time is charted step by step, within its limits", async () => {
  const { look, setImage } = await watching("Deployment", { replicas: 8 });
  await setImage("app:2");
  const { timeline } = look().page;
  expect(timeline[0]).toMatchObject({ old: 8, new: 0 });
  expect(timeline.at(-1)).toMatchObject({ old: 0, new: 8, available: 8, podsMax: 10, availableMin: 6 });
  expect(Math.min(...timeline.map(({ available }) => available))).toBe(6);
  expect(Math.max(...timeline.map((sample) => sample.old + sample.new))).toBe(10);
});

test.each(["Deployment", "StatefulSet", "DaemonSet"])("a %s's chart never counts an old pod as new", async (kind) => {
  const { look, setImage } = await watching(kind, kind === "DaemonSet" ? {} : { replicas: 3 });
  for (const image of ["app:2", "app:1"]) {
    await setImage(image);
    const counts = look().page.timeline.map((sample) => sample.new);
    expect(counts).toEqual(counts.toSorted());
    expect([...new Set(counts)]).toEqual([0, 1, 2, 3]);
  }
});

test("a Job that has ended is not offered a suspension", async () => {
  const { cluster, feed } = await watching("Deployment");
  const target = { kind: "Job", namespace: "default", name: "once" };
  const offered = () => draw({ view: "object", target }, observe(cluster), feed.timelines).page.abilities;
  const once = job("once");
  await cluster.apply({ ...once, spec: { ...once.spec, suspend: true } });
  expect(offered()).toEqual(["suspend"]);
  await runCommand(cluster, "setPaused", { ...target, isPaused: false });
  await cluster.advance("1m");
  expect(offered()).toEqual([]);
});

test("a pod that is not ready is an obstacle only after a while", async () => {
  const { cluster, look } = await watching("Deployment", { annotations: { "sim.wherry/ready": "false" } });
  expect(look().page.row).toMatchObject({ health: "progressing", why: undefined });
  await cluster.advance("1m");
  expect(look().page.row).toMatchObject({ health: "stuck", why: expect.stringContaining("runs but is not ready") });
});

test("what kubectl refuses is refused", async () => {
  const { run } = await watching("Deployment");
  await run("setPaused", { isPaused: true });
  await expect(run("restart")).rejects.toThrow("resume it first");
  await expect(run("scale", { replicas: null })).rejects.toThrow("whole number");
  await expect(run("setImage", { containers: [{ name: "other", image: "a" }] })).rejects.toThrow("no container named");
  await expect(run("constructor")).rejects.toThrow("no command named");
});

test.each([
  [true, []],
  [false, ["ReplicaSet"]],
])("a delete with cascade %s leaves %j", async (cascades, kinds) => {
  const { cluster, feed, run } = await watching("Deployment");
  await run("delete", { cascades });
  expect(draw({ view: "workloads" }, observe(cluster), feed.timelines).page.rows.map(({ kind }) => kind)).toEqual(
    kinds,
  );
});

test("a CronJob takes an image, and is suspended", async () => {
  const { cluster, feed, run } = await watching("Deployment");
  const spec = { schedule: "@daily", jobTemplate: { spec: job("nightly").spec } };
  await cluster.apply({ apiVersion: "batch/v1", kind: "CronJob", metadata: { name: "nightly" }, spec });
  const target = { kind: "CronJob", namespace: "default", name: "nightly" };
  const look = () => draw({ view: "object", target }, observe(cluster), feed.timelines).page;
  await run("setImage", { ...target, containers: [{ name: look().containers[0].name, image: "app:9" }] });
  await run("setPaused", { ...target, isPaused: true });
  expect(look().row).toMatchObject({ status: "Suspended", images: ["app:9"] });
});

test("a custom Deployment is not listed, and is not linked as the owner of what it controls", async () => {
  const { cluster, feed } = await watching("Deployment");
  await cluster.apply(customResourceDefinition("Deployment", "deployments"), customObject("Deployment", "web"));
  const custom = (await cluster.client.discover()).find(({ group }) => group === "example.com");
  const ownerReferences = [controllerReferenceTo(await cluster.get(custom, "web"))];
  await cluster.apply({ ...workload("StatefulSet", "db"), metadata: { name: "db", ownerReferences } });
  const pageFor = (subject) => draw(subject, observe(cluster), feed.timelines).page;
  expect(pageFor({ view: "workloads" }).rows.map(({ kind }) => kind)).toEqual(["StatefulSet", "Deployment"]);
  const target = { kind: "StatefulSet", namespace: "default", name: "db" };
  expect(pageFor({ view: "object", target })).toMatchObject({ view: "workload", owner: undefined });
});

test("a node is cordoned and killed, and the wound cluster notices", async () => {
  const { cluster, feed, run } = await watching("Deployment");
  await run("cordon", { name: "node-0", isCordoned: true });
  await run("setPower", { name: "node-0", isDown: true });
  await run("wind", { duration: "2m" });
  const [node] = draw({ view: "nodes" }, observe(cluster), feed.timelines).page.nodes;
  expect(node).toMatchObject({ name: "node-0", isCordoned: true, isDown: true, isReady: false });
});

test("an update holds only what changed", async () => {
  const { look, run } = await watching("StatefulSet", { replicas: 3 });
  const changes = new Changes();
  expect(changes.upTo(look()).tiles).toHaveLength(3);
  expect(changes.upTo(look())).toEqual({ page: undefined, tiles: [], goneTiles: [] });
  await run("scale", { replicas: 2 });
  expect(changes.upTo(look())).toMatchObject({ page: { replicas: 2 }, tiles: [], goneTiles: ["default/web-2"] });
});

test("a link leads to its object, and a broken one to the list", () => {
  const target = { kind: "Pod", namespace: "shop", name: "a/b?c" };
  expect(subjectOf(linkTo(target))).toEqual({ view: "object", target });
  expect(subjectOf("#/Pod/shop/%")).toEqual({ view: "workloads" });
});

test("rows are filtered by words, labels and namespace", () => {
  const rows = [
    { name: "web", namespace: "a", images: ["nginx"], labels: { tier: "front" } },
    { name: "db", namespace: "b", images: ["postgres"], labels: {} },
  ];
  const namesFor = (filter) =>
    filterRows(rows, { search: "", labels: "", namespace: "", ...filter }).map(({ name }) => name);
  expect([{ search: "NGINX we" }, { labels: "tier!=front" }, { namespace: "a" }].map(namesFor)).toEqual([
    ["web"],
    ["db"],
    ["web"],
  ]);
});
