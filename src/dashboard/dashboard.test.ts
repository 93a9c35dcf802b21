import { expect, test, vi } from "vitest";
import { job, startCluster, workload } from "../../test/support/cluster.ts";
import { autoscaler, configMap, customObject, customResourceDefinition } from "../../test/support/plan.ts";
import { pods, replicaSets } from "../model/generated/resources.ts";
import { controllerReferenceTo } from "../model/meta/object.ts";
import { filterRows } from "./page/filter.ts";
import { linkTo, routeOf } from "./page/routes.ts";
import { ChangeNotifier } from "./server/change-notifier.ts";
import { runCommand } from "./server/commands.ts";
import { buildPage } from "./server/pages/index.ts";
import { readerOf } from "./server/reader.ts";
import { UpdateTracker } from "./server/update-tracker.ts";

async function startDashboard(kind, spec = {}, settings = {}) {
  const cluster = await startCluster(settings);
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
  await expect(run("undo", { revision: "other" })).rejects.toThrow("no longer has the revision other");
  const [{ name: revision }] = build().page.revisions;
  await setImage("app:2");
  expect(summary()).toEqual(["Healthy", ["app:2"], [2]]);
  expect(await run("undo", { revision })).toContain(`${revision} is reused, so revision 1 becomes revision 3.`);
  expect(await run("undo", { revision })).toContain("is already as in revision 3");
  expect(summary()).toEqual(["Healthy", ["app:1"], [3]]);
  await run("restart");
  expect(summary()).toEqual(["Healthy", ["app:1"], [4]]);
  expect(await setImage("app:3")).not.toContain("reused");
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

test("a DaemonSet's chart stays within its limit while a node is lost", async () => {
  const { cluster, build } = await startDashboard("DaemonSet");
  await cluster.simulation.failNode("node-0");
  await cluster.advance("2m");
  expect(build().page.timeline.at(-1)).toMatchObject({ new: 3, podsMax: 3, available: 2 });
});

test("a StatefulSet's chart has the limit that its maxUnavailable sets", async () => {
  const spec = {
    replicas: 6,
    podManagementPolicy: "Parallel",
    updateStrategy: { rollingUpdate: { maxUnavailable: "50%" } },
  };
  const { build, setImage } = await startDashboard("StatefulSet", spec, {
    releaseChoice: { featureGates: new Map([["MaxUnavailableStatefulSet", true]]) },
  });
  await setImage("app:2");
  const { timeline } = build().page;
  expect([timeline.at(-1).availableMin, Math.min(...timeline.map(({ available }) => available))]).toEqual([3, 3]);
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
  for (const replicas of [null, -1, 2 ** 31, 1e30])
    await expect(run("scale", { replicas })).rejects.toThrow("whole number from 0 to 2147483647");
  await expect(run("setImage", { containers: [{ name: "other", image: "a" }] })).rejects.toThrow("no container named");
  await expect(run("constructor")).rejects.toThrow("no command named");
});

test.each([
  [true, []],
  [false, ["ReplicaSet"]],
])("a delete with cascade %s leaves %j", async (cascades, kinds) => {
  const { cluster, notifier, build, run } = await startDashboard("Deployment");
  await expect(run("delete", { uid: "earlier", cascades })).rejects.toThrow("has been replaced by a new one");
  await run("delete", { uid: build().page.uid, cascades });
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

test("a custom Deployment is not listed as a workload, and is linked with its group", async () => {
  const { cluster, notifier } = await startDashboard("Deployment");
  await cluster.apply(customResourceDefinition("Deployment", "deployments"), customObject("Deployment", "web"));
  const custom = (await cluster.client.discover()).find(({ group }) => group === "example.com");
  const ownerReferences = [controllerReferenceTo(await cluster.get(custom, "web"))];
  await cluster.apply({ ...workload("StatefulSet", "db"), metadata: { name: "db", ownerReferences } });
  const pageFor = (route) => buildPage(route, readerOf(cluster), notifier).page;
  expect(pageFor({ view: "workloads" }).rows.map(({ kind }) => kind)).toEqual(["StatefulSet", "Deployment"]);
  const target = { kind: "StatefulSet", namespace: "default", name: "db" };
  expect(pageFor({ view: "object", target })).toMatchObject({ owner: { kind: "Deployment.example.com", name: "web" } });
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
  const clusterScoped = { kind: "Widget.example.com", namespace: "", name: "one" };
  expect(routeOf(linkTo(clusterScoped))).toEqual({ view: "object", target: clusterScoped });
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

test("an action on a ReplicaSet says what its pods will really get", async () => {
  const { cluster, build, run } = await startDashboard("Deployment", { replicas: 2 });
  const images = async () => (await cluster.list(pods)).map(({ spec }) => spec.containers[0].image);
  const containers = [{ name: "main", image: "app:2" }];
  const owned = { kind: "ReplicaSet", name: build().page.revisions[0].name };
  expect(await run("scale", { ...owned, replicas: 5 })).toContain(
    "Deployment web controls this ReplicaSet, and sets its size back",
  );
  expect(await run("setImage", { ...owned, containers })).toContain("keeps its pods on the Deployment's own template");
  expect(await images()).toEqual(["app:1", "app:1"]);

  await run("delete", { uid: build().page.uid, cascades: false });
  const { name } = (await cluster.list(replicaSets)).find(({ spec }) => spec.replicas > 0).metadata;
  expect(await run("setImage", { kind: "ReplicaSet", name, containers })).toContain("A ReplicaSet replaces no pod");
  expect(await images()).toEqual(["app:1", "app:1"]);
});

test.each([
  ["Deployment", { paused: true }, "no pod is replaced until it is resumed"],
  ["DaemonSet", { updateStrategy: { type: "OnDelete" } }, "only once you delete it"],
  ["StatefulSet", { updateStrategy: { rollingUpdate: { partition: 1 } } }, "Its partition is 1"],
])("a new image of a %s with %j comes with a caveat", async (kind, spec, caveat) => {
  const { build, setImage } = await startDashboard(kind, spec);
  expect(build().page.caveats.template).toContain(caveat);
  expect(await setImage("app:2")).toContain(caveat);
});

test("scaling beyond the nodes' room says so", async () => {
  const { run } = await startDashboard("Deployment");
  expect(await run("scale", { replicas: 331 })).toContain("The nodes can run 330 pods in all");
});

test("scaling names the workload's autoscaler", async () => {
  const { cluster, run } = await startDashboard("Deployment");
  expect(await run("scale", { replicas: 3 })).toBe("Deployment web is set to 3 replicas.");
  await cluster.apply(autoscaler("web", 2));
  expect(await run("scale", { replicas: 1 })).toContain(
    "HorizontalPodAutoscaler web goes on scaling it, between 2 and 9",
  );
});

test("a pod's events are in the order in which they happened, although all are of one second", async () => {
  const { cluster, notifier } = await startDashboard("StatefulSet", { replicas: 4, podManagementPolicy: "Parallel" });
  await cluster.advance("1s");
  for (const { metadata } of await cluster.list(pods)) {
    const { events } = buildPage(
      { view: "object", target: { ...metadata, kind: "Pod" } },
      readerOf(cluster),
      notifier,
    ).page;
    expect([events[0].reason, events.at(-1).reason]).toEqual(["Started", "Scheduled"]);
  }
});

test("a cluster-scoped custom object with odd conditions lists what it owns in any namespace, and is deleted", async () => {
  const { cluster, notifier, run } = await startDashboard("Deployment");
  const definition = customResourceDefinition("Fleet", "fleets");
  const conditions = ["text", { type: "Ready", status: true, message: {}, observedGeneration: 0 }];
  await cluster.apply(
    { ...definition, spec: { ...definition.spec, scope: "Cluster" } },
    customObject("Fleet", "all", { status: { conditions } }),
  );
  const target = { kind: "Fleet.example.com", namespace: "", name: "all" };
  const build = () => buildPage({ view: "object", target }, readerOf(cluster), notifier).page;
  const ownerReferences = [{ apiVersion: "example.com/v1", kind: "Fleet", name: "all", uid: build().uid }];
  await cluster.apply(configMap("roster", {}, { namespace: "kube-system", ownerReferences }));
  expect(build()).toMatchObject({
    columns: [["Age", "0s"]],
    conditions: [{ type: "Ready", status: "true", message: "", isStale: true }],
    owned: [{ kind: "ConfigMap", namespace: "kube-system", name: "roster", hasPage: false }],
  });
  expect(await run("delete", { ...target, uid: build().uid, cascades: true })).toBe(
    "Fleet.example.com all is deleted.",
  );
  expect(build().view).toBe("missing");
});
