import { expect, test, vi } from "vitest";
import { job, startCluster, workload } from "../../test/support/cluster.ts";
import { customObject, customResourceDefinition } from "../../test/support/plan.ts";
import { controllerReferenceTo } from "../model/meta/object.ts";
import { filterRows } from "./page/filter.ts";
import { linkTo, routeOf } from "./page/routes.ts";
import { ChangeNotifier } from "./server/change-notifier.ts";
import { runCommand } from "./server/commands.ts";
import { buildPage } from "./server/pages/index.ts";
import { readerOf } from "./server/reader.ts";
import { UpdateTracker } from "./server/update-tracker.ts";

async function startDashboard(kind, spec = {}) {
  const cluster = await startCluster();
  await cluster.apply(workload(kind, "web", spec));
  const notifier = new ChangeNotifier(cluster);
  notifier.subscribe(() => {});
  await cluster.advance(0);
  const target = { kind, namespace: "default", name: "web" };
  const build = () => buildPage({ view: "object", target }, readerOf(cluster), notifier);
  async function run(name, input = {}) {
    const answer = await runCommand(cluster, name, { ...target, ...input });
    await cluster.advance("1s");
    return answer;
  }
  const setImage = (image) => run("setImage", { containers: [{ name: build().page.containers[0].name, image }] });
  return { cluster, notifier, build, run, setImage };
}

test.each(["Deployment", "StatefulSet", "DaemonSet"])("a %s takes an image, an undo and a restart", async (kind) => {
  const { build, run, setImage } = await startDashboard(kind);
  const summary = () => [
    build().page.row.status,
    build().page.row.images,
    [...new Set(build().tiles.map((tile) => tile.revision))],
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
  const { build, setImage } = await startDashboard("Deployment", { replicas: 8 });
  await setImage("app:2");
  const { timeline } = build().page;
  expect(timeline[0]).toMatchObject({ old: 8, new: 0 });
  expect(timeline.at(-1)).toMatchObject({ old: 0, new: 8, available: 8, podsMax: 10, availableMin: 6 });
  expect(Math.min(...timeline.map(({ available }) => available))).toBe(6);
  expect(Math.max(...timeline.map((sample) => sample.old + sample.new))).toBe(10);
});

test.each(["Deployment", "StatefulSet", "DaemonSet"])("a %s's chart never counts an old pod as new", async (kind) => {
  const { build, setImage } = await startDashboard(kind, kind === "DaemonSet" ? {} : { replicas: 3 });
  for (const image of ["app:2", "app:1"]) {
    await setImage(image);
    const counts = build().page.timeline.map((sample) => sample.new);
    expect(counts).toEqual(counts.toSorted());
    expect([...new Set(counts)]).toEqual([0, 1, 2, 3]);
  }
});

test("a Job that has ended is not offered a suspension", async () => {
  const { cluster, notifier } = await startDashboard("Deployment");
  const target = { kind: "Job", namespace: "default", name: "once" };
  const offered = () => buildPage({ view: "object", target }, readerOf(cluster), notifier).page.supportedActions;
  const once = job("once");
  await cluster.apply({ ...once, spec: { ...once.spec, suspend: true } });
  expect(offered()).toEqual(["suspend"]);
  await runCommand(cluster, "setPaused", { ...target, isPaused: false });
  await cluster.advance("1m");
  expect(offered()).toEqual([]);
});

test("a pod that is not ready makes its workload stuck only after 30 s", async () => {
  const { cluster, build } = await startDashboard("Deployment", { annotations: { "sim.wherry/ready": "false" } });
  expect(build().page.row).toMatchObject({ health: "progressing", why: undefined });
  await cluster.advance("1m");
  expect(build().page.row).toMatchObject({ health: "stuck", why: expect.stringContaining("runs but is not ready") });
});

test("what kubectl refuses is refused", async () => {
  const { run } = await startDashboard("Deployment");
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
  const { cluster, notifier, run } = await startDashboard("Deployment");
  await run("delete", { cascades });
  expect(buildPage({ view: "workloads" }, readerOf(cluster), notifier).page.rows.map(({ kind }) => kind)).toEqual(
    kinds,
  );
});

test("a CronJob takes an image, and is suspended", async () => {
  const { cluster, notifier, run } = await startDashboard("Deployment");
  const spec = { schedule: "@daily", jobTemplate: { spec: job("nightly").spec } };
  await cluster.apply({ apiVersion: "batch/v1", kind: "CronJob", metadata: { name: "nightly" }, spec });
  const target = { kind: "CronJob", namespace: "default", name: "nightly" };
  const build = () => buildPage({ view: "object", target }, readerOf(cluster), notifier).page;
  await run("setImage", { ...target, containers: [{ name: build().containers[0].name, image: "app:9" }] });
  await run("setPaused", { ...target, isPaused: true });
  expect(build().row).toMatchObject({ status: "Suspended", images: ["app:9"] });
});

test("a custom Deployment is not listed, and is not linked as the owner of what it controls", async () => {
  const { cluster, notifier } = await startDashboard("Deployment");
  await cluster.apply(customResourceDefinition("Deployment", "deployments"), customObject("Deployment", "web"));
  const custom = (await cluster.client.discover()).find(({ group }) => group === "example.com");
  const ownerReferences = [controllerReferenceTo(await cluster.get(custom, "web"))];
  await cluster.apply({ ...workload("StatefulSet", "db"), metadata: { name: "db", ownerReferences } });
  const pageFor = (route) => buildPage(route, readerOf(cluster), notifier).page;
  expect(pageFor({ view: "workloads" }).rows.map(({ kind }) => kind)).toEqual(["StatefulSet", "Deployment"]);
  const target = { kind: "StatefulSet", namespace: "default", name: "db" };
  expect(pageFor({ view: "object", target })).toMatchObject({ view: "workload", owner: undefined });
});

test("a node is cordoned and killed, and is not ready once the clock is wound", async () => {
  const { cluster, notifier, run } = await startDashboard("Deployment");
  await run("cordon", { name: "node-0", isCordoned: true });
  await run("setNodeDown", { name: "node-0", isDown: true });
  await run("wind", { duration: "2m" });
  const [node] = buildPage({ view: "nodes" }, readerOf(cluster), notifier).page.nodes;
  expect(node).toMatchObject({ name: "node-0", isCordoned: true, isDown: true, isReady: false });
});

test("an update holds only what changed", async () => {
  const { build, run } = await startDashboard("StatefulSet", { replicas: 3 });
  const changes = new UpdateTracker();
  expect(changes.nextUpdate(build()).tiles).toHaveLength(3);
  expect(changes.nextUpdate(build())).toEqual({ page: undefined, tiles: [], removedTiles: [] });
  await run("scale", { replicas: 2 });
  expect(changes.nextUpdate(build())).toMatchObject({
    page: { replicas: 2 },
    tiles: [],
    removedTiles: ["default/web-2"],
  });
});

test("a link leads to its object, and a broken one to the list", () => {
  const target = { kind: "Pod", namespace: "shop", name: "a/b?c" };
  expect(routeOf(linkTo(target))).toEqual({ view: "object", target });
  expect(routeOf("#/Pod/shop/%")).toEqual({ view: "workloads" });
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

test("a page's chain follows its object, and writes to other objects do not make it read the history", async () => {
  const { cluster, build, setImage } = await startDashboard("Deployment");
  const changedFields = () => build().page.chain.writes.flatMap(({ fields }) => fields);
  const imageChange = 'spec.template.spec.containers[0].image: "app:1" → "app:2"';
  expect(changedFields()).not.toContain(imageChange);
  await setImage("app:2");
  expect(changedFields()).toContain(imageChange);

  const readHistory = vi.spyOn(cluster.writeHistory, "all");
  await cluster.apply(workload("Deployment", "other", { replicas: 5 }));
  expect(changedFields()).toContain(imageChange);
  expect(readHistory).not.toHaveBeenCalled();
});
