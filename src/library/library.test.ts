import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { job, pod, workload } from "../../test/support/cluster.ts";
import { scratchFolder } from "../../test/support/folders.ts";
import { customObject, customResourceDefinition } from "../../test/support/plan.ts";
import { createCluster } from "./index.ts";

async function start(options = {}) {
  const cluster = await createCluster({ clock: "virtual", seed: 1, ...options });
  onTestFinished(() => cluster.stop());
  return cluster;
}

const web = (spec = {}) => workload("Deployment", "web", { replicas: 3, ...spec });
const widgets = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions:
    - { name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } } }
---
{ apiVersion: example.com/v1, kind: Widget, metadata: { name: first }, spec: { size: 1 } }
`;
const isAvailable = (count) => (deployment) => deployment.status.availableReplicas === count;

test("applies a folder, a text and objects, and reads by kind", async () => {
  const cluster = await start();
  const folder = scratchFolder();
  writeFileSync(join(folder, "web.json"), JSON.stringify(web()));
  const applied = await cluster.apply([folder, widgets, pod("alone")]);
  expect(applied.map(({ kind }) => kind)).toEqual(["CustomResourceDefinition", "Deployment", "Widget", "Pod"]);
  expect((await cluster.get("Deployment", "web")).status.readyReplicas).toBe(3);
  expect(await cluster.list("Pod", { labelSelector: "app=web" })).toHaveLength(3);
  expect((await cluster.patch("Widget", "first", { spec: { size: 2 } })).spec).toEqual({ size: 2 });
  await cluster.delete("Deployment", "web");
  expect((await cluster.list("Pod")).map(({ metadata }) => metadata.name)).toEqual(["alone"]);
  await expect(cluster.get("Deployment", "web")).rejects.toMatchObject({ code: 404, reason: "NotFound" });
});

test("a refusal names its line, and the other objects are still applied", async () => {
  const cluster = await start();
  const text = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: Bad_Name\n";
  await expect(cluster.apply([text, pod("fine")])).rejects.toMatchObject({
    code: 422,
    message: expect.stringMatching(/^<text>:4: ConfigMap "Bad_Name" is invalid/),
  });
  expect((await cluster.get("Pod", "fine")).status.phase).toBe("Running");
});

test.each([
  [{ node: 3 }, 'createCluster has no "node"'],
  [{ nodes: -1 }, "nodes takes a whole number"],
  [{ clock: "fake" }, 'clock takes "real" or "virtual"'],
  [{ controllers: { job: "false" } }, "controllers.job takes true or false"],
  [{ controllers: { deployments: false } }, "there is no controller"],
  [{ behaviors: [{ image: "app", readyAfter: 5 }] }, "behaviour 1 cannot be read: readyAfter takes a duration"],
  [{ behaviors: [{ label: {} }] }, 'unknown key "label"'],
])("refuses the options %j", async (options, message) => {
  await expect(createCluster(options)).rejects.toThrow(message);
});

test("suggests the kind for a short name, and refuses a bad duration and a stopped cluster", async () => {
  const cluster = await start();
  await expect(cluster.list("deploy")).rejects.toThrow('did you mean "Deployment"?');
  for (const duration of ["10", "-1s", Number.NaN])
    await expect(cluster.clock.advance(duration)).rejects.toThrow("is no duration");
  const advancing = expect(cluster.clock.advance("1h")).rejects.toThrow("the cluster has stopped");
  await cluster.stop();
  await advancing;
  await expect(cluster.list("Pod")).rejects.toThrow("the cluster has stopped");
  expect(() => cluster.inject({ error: 500 })).toThrow("the cluster has stopped");
});

const settings = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } };

test.for([
  ['delete has no "namepsace"', (cluster) => cluster.delete("ConfigMap", "a", { namepsace: "other" })],
  ["dryRun takes true or false", (cluster) => cluster.delete("ConfigMap", "a", { dryRun: ["All"] })],
  ["get takes its options as an object", (cluster) => cluster.get("ConfigMap", "a", "other")],
  ['create has no "namespace"', (cluster) => cluster.create(pod("p"), { namespace: "other" })],
  ["labelSelector takes a string", (cluster) => cluster.list("Pod", { labelSelector: { app: "web" } })],
  ['watch has no "labels"', (cluster) => cluster.watch("Pod", { labels: {} })],
  ['type takes "strategic"', (cluster) => cluster.patch("ConfigMap", "a", {}, { type: "Merge" })],
  ['shape has no "lables"', (cluster) => cluster.nodes.add("more", { lables: {} })],
  ["a name is needed", (cluster) => cluster.waitFor("ConfigMap", undefined, "deleted")],
  ["the test is a function", (cluster) => cluster.waitFor("ConfigMap", "a", { timeout: "1s" })],
  ['did you mean "Deployment"', (cluster) => cluster.history({ kind: "deployment" })],
  ['verb takes "create", "update" or "delete"', (cluster) => cluster.history({ verb: "patch" })],
  ["apiVersion needs a kind", (cluster) => cluster.history({ apiVersion: "v1" })],
  ["apiVersion needs a kind", (cluster) => cluster.inject({ error: 500, apiVersion: "v1" })],
  ["apply takes a path", (cluster) => cluster.apply(undefined)],
  ["cannot carry NaN", (cluster) => cluster.apply(web({ replicas: Number.NaN }))],
  ["cannot carry [object Map]", (cluster) => cluster.update({ ...settings, data: new Map([["a", "b"]]) })],
])("a mistake in a call is refused, and changes nothing: %s", async ([message, call]) => {
  const cluster = await start();
  await cluster.create(settings);
  await expect(async () => call(cluster)).rejects.toThrow(message);
  await cluster.settle();
  expect(cluster.history()).toHaveLength(1);
});

test("a server-side apply takes over a field only by force", async () => {
  const cluster = await start();
  await cluster.create({ ...settings, data: { a: "1" } });
  const apply = (force) => cluster.patch("ConfigMap", "a", { ...settings, data: { a: "2" } }, { type: "apply", force });
  await expect(apply(false)).rejects.toMatchObject({ reason: "Conflict" });
  expect((await apply(true)).data).toEqual({ a: "2" });
});

test("changing an object that went in or came out does not change the cluster", async () => {
  const cluster = await start();
  const given = { kind: "ConfigMap", metadata: { name: "settings" }, data: { a: "1" } };
  (await cluster.create(given)).data.a = "out";
  given.data.a = "in";
  cluster.history({ kind: "ConfigMap" })[0].object.data.a = "history";
  expect((await cluster.get("ConfigMap", "settings")).data).toStrictEqual({ a: "1" });
});

test("with its controller off a Deployment keeps a status written by hand, and what it owns is still collected", async () => {
  const cluster = await start({ controllers: { deployment: false } });
  const [{ apiVersion, kind, metadata }] = await cluster.apply(web());
  await cluster.patch("Deployment", "web", { status: { replicas: 3, readyReplicas: 2 } }, { subresource: "status" });
  await cluster.apply(pod("owned", {}, { ownerReferences: [{ apiVersion, kind, name: "web", uid: metadata.uid }] }));
  expect((await cluster.get("Deployment", "web")).status).toEqual({ replicas: 3, readyReplicas: 2 });
  expect(await cluster.list("ReplicaSet")).toEqual([]);
  await cluster.delete("Deployment", "web");
  expect(await cluster.list("Pod")).toEqual([]);
});

test("history has each write's time and author", async () => {
  const cluster = await start({ behaviors: [{ image: "app", startAfter: "5s" }] });
  await cluster.apply(web({ replicas: 1 }));
  await cluster.clock.advance("1m");
  expect(
    cluster.history({ kind: "Pod" }).map(({ time, author, verb, subresource }) => [time, author, verb, subresource]),
  ).toEqual([
    ["2026-01-01T00:00:00.000Z", "replicaset-controller", "create", undefined],
    ["2026-01-01T00:00:00.000Z", "default-scheduler", "update", "binding"],
    ["2026-01-01T00:00:00.000Z", "kubelet", "update", "status"],
    ["2026-01-01T00:00:05.000Z", "kubelet", "update", "status"],
  ]);
  expect(cluster.history({ author: "test" }).map(({ kind }) => kind)).toEqual(["Deployment"]);
});

test("a seed gives the same history, however long the test's own I/O takes", async () => {
  const run = async (seed, pauseMs) => {
    const cluster = await start({ seed, behaviors: [{ labels: { app: "web" }, readyAfter: "3s" }] });
    for (const step of [[widgets, web()], job("once"), web({ image: "app:2" })]) {
      await cluster.apply(step);
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
    await cluster.clock.advance("2h");
    return JSON.stringify(cluster.history());
  };
  const first = await run(7, 0);
  expect(await run(7, 20)).toBe(first);
  expect(await run(8, 0)).not.toBe(first);
});

test.each(["Never", "OnFailure"])("a task under %s fails twice and then succeeds", async (restartPolicy) => {
  const cluster = await start({ behaviors: [{ image: "app", failures: 2, exitCode: 3, runFor: "5s" }] });
  await cluster.apply(job("task", { restartPolicy }));
  await cluster.waitFor("Job", "task", ({ status }) => status.succeeded === 1);
  const runs = (await cluster.list("Pod")).flatMap(({ status }) => status.containerStatuses);
  expect(runs.map(({ state, restartCount }) => [state.terminated.exitCode, restartCount]).sort()).toEqual(
    restartPolicy === "Never"
      ? [
          [0, 0],
          [3, 0],
          [3, 0],
        ]
      : [[0, 2]],
  );
});

test("a server that fails twice then stays up, and an init container takes its behaviour from its image", async () => {
  const behaviors = [
    { image: "app:*", failures: 2 },
    { image: "*/migrate", runFor: "30s", logs: ["one", "two"] },
  ];
  const cluster = await start({ behaviors });
  await cluster.apply(pod("server", { initContainers: [{ name: "setup", image: "team/migrate:4" }] }));
  await cluster.clock.advance("29s");
  expect((await cluster.get("Pod", "server")).status.phase).toBe("Pending");
  await cluster.clock.advance("1h");
  expect((await cluster.get("Pod", "server")).status.containerStatuses[0]).toMatchObject({
    ready: true,
    restartCount: 2,
  });
  expect(await cluster.logs("server", { container: "setup" })).toBe("one\ntwo\n");
});

test("a later behaviour overrides an earlier one in running pods, and an annotation overrides both", async () => {
  const cluster = await start();
  await cluster.apply([web(), pod("kept", {}, { annotations: { "sim.wherry/ready": "true" } })]);
  const readyCount = async () =>
    (await cluster.list("Pod")).filter(({ status }) => status.containerStatuses[0].ready).length;
  await cluster.behave({ image: "app", ready: false, cpu: "250m" });
  expect(await readyCount()).toBe(1);
  expect((await cluster.get("PodMetrics", "kept")).containers[0].usage.cpu).toBe("250m");
  await cluster.behave({ labels: { app: "web" }, ready: true });
  expect(await readyCount()).toBe(4);
});

test("waitFor advances the clock only as needed, and its timeout shows the object and its events", async () => {
  const cluster = await start({ behaviors: [{ image: "app:1", readyAfter: "90s" }] });
  await cluster.apply(web());
  await cluster.waitFor("Deployment", "web", isAvailable(3));
  expect(cluster.clock.now().toISOString()).toBe("2026-01-01T00:01:30.000Z");
  await cluster.apply(web({ image: "app:does-not-exist" }));
  const waiting = cluster.waitFor("Deployment", "web", ({ status }) => expect(status.updatedReplicas).toBe(3), {
    timeout: "2m",
  });
  const { message } = await waiting.catch((error) => error);
  expect(message).toMatch(
    /^Deployment default\/web did not pass the test within 2m0s of virtual time\nThe test threw:/,
  );
  expect(message).toContain("    updatedReplicas: 1\n");
  expect(message).toContain("Normal ScalingReplicaSet Deployment/web: Scaled up");
  expect(message).toMatch(/Warning Failed Pod\/web-.*Failed to pull image/);
  await expect(cluster.waitFor("Deployment", "web", "deleted")).rejects.toThrow("was not deleted");
});

test("the timeout for a custom Deployment shows neither the events nor the state of the built-in one", async () => {
  const cluster = await start();
  await cluster.apply([
    customResourceDefinition("Deployment", "deployments"),
    customObject("Deployment", "web"),
    web(),
  ]);
  const waiting = cluster.waitFor("Deployment", "web", "deleted", { apiVersion: "example.com/v1", timeout: "1s" });
  const { message } = await waiting.catch((error) => error);
  expect(message).toMatch(/virtual time\nIt looked like this:.*example\.com\/v1.*\nIt had no events\.$/s);
});

test("concurrent waits each count from their own call", async () => {
  const cluster = await start({ behaviors: [{ image: "app", readyAfter: "15m" }] });
  await cluster.apply(web());
  const wait = (timeout) => cluster.waitFor("Deployment", "web", isAvailable(3), { timeout });
  const results = await Promise.allSettled(["10m", "20m", "10m", "10s"].map(wait));
  expect(results.map(({ status }) => status)).toEqual(["rejected", "fulfilled", "rejected", "rejected"]);
  expect(cluster.clock.now().toISOString()).toBe("2026-01-01T00:15:00.000Z");
});

test("the test of a wait may take its time and use the cluster, while the clock stands still", async () => {
  const cluster = await start({ behaviors: [{ image: "app", readyAfter: "5s" }] });
  await cluster.apply(web());
  await cluster.waitFor("Deployment", "web", async (deployment) => {
    await new Promise((resolve) => setTimeout(resolve, 10));
    await cluster.settle();
    return isAvailable(3)(deployment);
  });
  expect(cluster.clock.now().toISOString()).toBe("2026-01-01T00:00:05.000Z");
});

test.each([
  ["virtual", "gave no answer"],
  ["real", "did not pass the test"],
])("a test that never answers does not hang a wait on the %s clock", async (clock, message) => {
  const cluster = await start({ clock });
  const waiting = cluster.waitFor("Node", "node-0", () => new Promise(() => {}), { timeout: 10 });
  await expect(waiting).rejects.toThrow(message);
});

test("a failed node is noticed after 50 s and loses its pods 5 minutes later, and a revived one is ready", async () => {
  const cluster = await start({ nodes: 1 });
  await cluster.apply(web({ replicas: 1 }));
  const added = await cluster.nodes.add("big", { labels: { pool: "big" }, capacity: { cpu: "64" } });
  expect(added).toMatchObject({ metadata: { labels: { pool: "big" } }, status: { allocatable: { cpu: "64" } } });
  await cluster.clock.advance("100m");
  const readiness = async () =>
    (await cluster.get("Node", "node-0")).status.conditions.find(({ type }) => type === "Ready").status;
  await cluster.nodes.fail("node-0");
  await cluster.clock.advance("49s");
  expect(await readiness()).toBe("True");
  await cluster.clock.advance("1s");
  expect(await readiness()).toBe("Unknown");
  await cluster.clock.advance("5m");
  await cluster.nodes.revive("node-0");
  expect(await readiness()).toBe("True");
  expect((await cluster.list("Pod")).map(({ spec }) => spec.nodeName)).toEqual(["big"]);
});

test("an injected fault fails matching requests that many times, and controllers recover", async () => {
  const cluster = await start();
  const fault = cluster.inject({ error: 500, verb: "create", kind: "Pod", times: 3 });
  cluster.inject({ error: 409, verb: "patch", kind: "Deployment", author: "test" });
  await cluster.apply(web());
  await cluster.waitFor("Deployment", "web", isAvailable(3));
  expect(fault.hits).toBe(3);
  const scale = () => cluster.patch("Deployment", "web", { spec: { replicas: 1 } });
  await expect(scale()).rejects.toMatchObject({ reason: "Conflict" });
  expect((await scale()).spec.replicas).toBe(1);
  const throttle = cluster.inject({ error: 429, kind: "Secret", times: Number.POSITIVE_INFINITY });
  await expect(cluster.list("Secret")).rejects.toMatchObject({ code: 429, details: { retryAfterSeconds: 1 } });
  throttle.clear();
  expect(await cluster.list("Secret")).toEqual([]);
});

test("history and faults tell a custom kind from the built-in kind of the same name", async () => {
  const cluster = await start();
  const custom = { kind: "Pod", apiVersion: "example.com/v1" };
  await cluster.apply([customResourceDefinition("Pod", "pods"), customObject("Pod", "custom"), pod("plain")]);
  const created = (filter) => cluster.history({ ...filter, verb: "create" }).map(({ name }) => name);
  expect([created({ kind: "Pod" }), created(custom)]).toEqual([["plain"], ["custom"]]);

  const listBoth = async () =>
    (await Promise.allSettled([cluster.list("Pod"), cluster.list("Pod", { apiVersion: custom.apiVersion })])).map(
      ({ status }) => status,
    );
  const fault = cluster.inject({ error: 500, kind: "Pod", author: "test", times: 9 });
  expect(await listBoth()).toEqual(["rejected", "fulfilled"]);
  fault.clear();
  cluster.inject({ error: 500, ...custom, author: "test" });
  expect(await listBoth()).toEqual(["fulfilled", "rejected"]);

  const customEvents = cluster.watch("Pod", { apiVersion: custom.apiVersion });
  cluster.inject({ error: "drop", kind: "Pod" });
  expect((await customEvents.next()).done).toBe(false);

  await cluster.delete("CustomResourceDefinition", "pods.example.com");
  expect(created(custom)).toEqual(["custom"]);
});

test("a watch misses nothing from its call on, and ends when it is dropped", async () => {
  const cluster = await start();
  await cluster.apply(pod("before"));
  const events = cluster.watch("Pod");
  await cluster.delete("Pod", "before");
  expect(cluster.inject({ error: "drop", kind: "Pod" }).hits).toBe(2);
  const types = [];
  for await (const { type } of events) types.push(type);
  expect([types[0], types.at(-1)]).toEqual(["ADDED", "DELETED"]);
  await cluster.apply(web());
  expect((await cluster.get("Deployment", "web")).status.readyReplicas).toBe(3);

  const fresh = cluster.watch("Pod");
  cluster.inject({ error: "drop", kind: "Pod" });
  expect((await fresh.next()).done).toBe(true);
});

test("an operator in the test's process acts at the instant of its event, while the clock advances", async () => {
  const cluster = await start({ behaviors: [{ image: "app", runFor: "10s" }] });
  void (async () => {
    for await (const { object } of cluster.watch("Pod", { fieldSelector: "status.phase=Succeeded" })) {
      for (const suffix of "abc")
        await cluster.create({ kind: "ConfigMap", metadata: { name: `${object.metadata.name}-${suffix}` } });
    }
  })();
  await cluster.apply(pod("task", { restartPolicy: "Never" }));
  await cluster.clock.advance("1m");
  expect(cluster.history({ kind: "ConfigMap" }).map(({ time }) => time.slice(14, 19))).toEqual([
    "00:10",
    "00:10",
    "00:10",
  ]);
});

test("a fork has the objects, nodes, time and behaviours of its origin, and is independent of it from then on", async () => {
  const origin = await start();
  await origin.apply([widgets, web()]);
  await origin.nodes.add();
  await origin.delete("StorageClass", "standard");
  await origin.behave({ image: "app:2", ready: false });
  await origin.clock.advance("1h");
  const fork = await origin.fork();
  onTestFinished(() => fork.stop());
  for (const kind of ["Pod", "Node", "Widget", "StorageClass"])
    expect(await fork.list(kind)).toEqual(await origin.list(kind));
  expect([fork.clock.now(), fork.history()]).toEqual([origin.clock.now(), []]);
  await fork.apply(web({ image: "app:2" }));
  await fork.delete("Widget", "first");
  expect([(await fork.list("Pod")).length, (await origin.list("Pod")).length]).toEqual([4, 3]);
  expect(await origin.list("Widget")).toHaveLength(1);
});

test("a real clock can be advanced too, and a fork of it is as far ahead", async () => {
  const cluster = await start({ clock: "real", behaviors: [{ image: "app", startAfter: "10m" }] });
  await cluster.apply(pod("slow"));
  await cluster.clock.advance("11m");
  expect((await cluster.get("Pod", "slow")).status.phase).toBe("Running");
  const fork = await cluster.fork();
  onTestFinished(() => fork.stop());
  expect(fork.clock.now().getTime()).toBeGreaterThan(Date.now() + 10 * 60_000);
});

test("listen gives one kubeconfig, and writes it for its owner alone", async () => {
  const cluster = await start();
  const file = join(scratchFolder(), "kubeconfig");
  const kubeconfig = await cluster.listen();
  expect(await cluster.listen({ file })).toBe(kubeconfig);
  await expect(cluster.listen({ port: 1 })).rejects.toThrow(/listens on port \d+ already/);
  expect([readFileSync(file, "utf8"), statSync(file).mode & 0o777]).toEqual([kubeconfig, 0o600]);
});
