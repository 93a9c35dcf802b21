#!/usr/bin/env node
// Measures work that could grow faster than its size, at the usual size and at ten times that. Build first.
// Usage: growth.mjs [PATTERN]
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { cpuSecondsOf, withCluster } from "./subjects.mjs";

const core = "/api/v1/namespaces/default";
const definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const REQUESTS = 500;

const limit = pLimit(32);
const times = (count, work) => Promise.all(Array.from({ length: count }, (_, index) => limit(work, index)));

async function oneByOne(count, work) {
  for (let index = 0; index < count; index++) await work(index);
}

/** The server's processor time, in milliseconds, for the work that `prepare` returns. */
const onServer = (prepare) => (size) =>
  withCluster("memory", 3, async (cluster) => {
    const work = await prepare(cluster, size);
    const before = cpuSecondsOf(cluster.pids[0]);
    const repeats = (await work()) ?? 1;
    return ((cpuSecondsOf(cluster.pids[0]) - before) * 1000) / repeats;
  });

const repeated = (request) => () => oneByOne(REQUESTS, request).then(() => REQUESTS);

function definition(index, fieldCount) {
  const field = { type: "string", description: "A field of the thing. ".repeat(8) };
  const properties = Object.fromEntries(Array.from({ length: fieldCount }, (_, each) => [`field${each}`, field]));
  const openAPIV3Schema = { type: "object", properties: { spec: { type: "object", properties } } };
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema } }];
  const group = `group${index}.example.com`;
  return {
    metadata: { name: `things.${group}` },
    spec: { group, scope: "Namespaced", names: { kind: "Thing", plural: "things" }, versions },
  };
}

async function pages({ send }, size) {
  const things = "/apis/group0.example.com/v1/namespaces/default/things";
  await send("POST", definitions, definition(0, 1));
  const thing = (name) => ({ apiVersion: "group0.example.com/v1", kind: "Thing", metadata: { name } });
  await times(size, (index) => send("POST", things, thing(`thing-${index}`)));
  return repeated(() => send("GET", `${things}?limit=10`));
}

async function openApi({ send, open }, size) {
  const read = () => open("GET", "/openapi/v2").forEach(() => {});
  await times(size, (index) => send("POST", definitions, definition(index, 200)));
  await read();
  return () => send("POST", definitions, definition(size, 200)).then(read);
}

const winding =
  ({ send }, days) =>
  async () =>
    void (await send("POST", `/sim/clock/advance?by=${days}d`));

async function quota({ send }, size) {
  const create = (name) => send("POST", `${core}/secrets`, { metadata: { name } });
  await times(size, (index) => create(`old-${index}`));
  await send("POST", `${core}/resourcequotas`, { metadata: { name: "all" }, spec: { hard: { secrets: "100000" } } });
  return repeated((index) => create(`new-${index}`));
}

async function bindings({ send }, size) {
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "view" };
  await times(size, (index) =>
    send("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", {
      metadata: { name: `user-${index}` },
      roleRef,
      subjects: [{ kind: "User", name: `user-${index}` }],
    }),
  );
  const spec = { user: `user-${size - 1}`, resourceAttributes: { verb: "get", resource: "pods" } };
  return repeated(() => send("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec }));
}

function workload(kind, name, image, spec) {
  const template = { metadata: { labels: { app: name } }, spec: { containers: [{ name: "main", image }] } };
  return {
    apiVersion: "apps/v1",
    kind,
    metadata: { name },
    spec: { selector: { matchLabels: { app: name } }, template, ...spec },
  };
}

/** The elapsed time of `wherry plan`, in milliseconds, for a new image in the objects that `objectsOf` gives. */
const planning = (objectsOf) => (size) => {
  const folder = mkdtempSync(join(tmpdir(), "wherry-bench-"));
  const [from, to] = ["app:1", "app:2"].map((image, index) => {
    const path = join(folder, `${index}.yaml`);
    const documents = objectsOf(size, image).map((object) => JSON.stringify(object));
    writeFileSync(path, documents.join("\n---\n"));
    return path;
  });
  const command = [join(import.meta.dirname, "../dist/wherry.js"), "plan", "-f", to, "--from", from, "-o", "json"];
  const startMs = performance.now();
  const { status } = spawnSync(process.execPath, command, { stdio: ["ignore", "ignore", "inherit"] });
  const elapsedMs = performance.now() - startMs;
  rmSync(folder, { recursive: true });
  if (status !== 0) throw new Error(`wherry plan ended with ${status}`);
  return elapsedMs;
};

const statefulSet = (replicas, image) => [workload("StatefulSet", "db", image, { replicas, serviceName: "db" })];

const surgeOfOne = (replicas, image) => [
  workload("Deployment", "web", image, { replicas, strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } }),
];

const applications = (size, image) =>
  Array.from({ length: size / 4 }, (_, index) => `app-${index}`).flatMap((name, index) => [
    workload("Deployment", name, index === 0 ? image : "app:1", { replicas: 2 }),
    { apiVersion: "v1", kind: "Service", metadata: { name }, spec: { selector: { app: name }, ports: [{ port: 80 }] } },
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { key: "value" } },
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name } },
  ]);

const rows = [
  ["A page of 10 custom objects, out of", 1000, onServer(pages)],
  ["One more CRD and `/openapi/v2`, beside large CRDs", 100, onServer(openApi)],
  ["`sim clock advance`, by days", 3, onServer(winding)],
  ["A create under a quota, beside objects", 1000, onServer(quota)],
  ["An authorization, among bindings", 1000, onServer(bindings)],
  ["`plan` of a StatefulSet's rollout, with replicas", 100, planning(statefulSet)],
  ["`plan` of a rollout with `maxSurge: 1`, with replicas", 100, planning(surgeOfOne)],
  ["`plan` of one new image, among objects", 500, planning(applications)],
];

const format = (ms) => (ms < 1000 ? `${ms.toPrecision(3)} ms` : `${(ms / 1000).toFixed(1)} s`);
console.log("| Work | Usual size | Time | At ten times that |\n| --- | --- | --- | --- |");
for (const [title, size, measure] of rows.filter(([title]) => new RegExp(process.argv[2] ?? "").test(title)))
  console.log(
    `| ${title} | ${size.toLocaleString("en")} | ${format(await measure(size))} | ${format(await measure(size * 10))} |`,
  );
