// A server with a heap of 128 MB, which V8 aborts if memory grows with the work and not with the data.
import { expect, test } from "vitest";
import { scratchFolder } from "./support/folders.ts";
import { up } from "./support/processes.ts";

const path = "/api/v1/namespaces/default/configmaps";
const megabyteNamed = (name, step) => ({ metadata: { name }, data: { text: `${step}`.padEnd(1e6, "x") } });
const smallServer = (flags = ["--memory", "--controllers", "none"]) =>
  up([...flags, "--nodes", "0"], { env: { NODE_OPTIONS: "--max-old-space-size=128" } });

test("300 updates of a large object fit, though a watcher has stopped reading", { timeout: 120_000 }, async () => {
  const { call, open } = await smallServer();
  const first = (await call("POST", path, { body: megabyteNamed("large", 0) })).body.metadata.resourceVersion;
  const stalled = await open("GET", `${path}?watch=1&resourceVersion=${first}`);
  for (let step = 1; step <= 300; step++) {
    expect((await call("PUT", `${path}/large`, { body: megabyteNamed("large", step) })).code).toBe(200);
  }

  const steps = Buffer.concat(await stalled.toArray())
    .toString()
    .trim()
    .split("\n")
    .map((line) => Number.parseInt(JSON.parse(line).object.data.text, 10));
  expect(steps.length).toBeLessThan(300);
  expect(steps).toEqual(steps.map((_, index) => index + 1));
  const resumed = await call("GET", `${path}?watch=1&resourceVersion=${first}`);
  expect(JSON.parse(resumed.text)).toMatchObject({ type: "ERROR", object: { code: 410 } });
});

test("objects that fill half of the heap are listed in every text encoding", { timeout: 120_000 }, async () => {
  const { call, open } = await smallServer();
  for (let index = 0; index < 64; index++) await call("POST", path, { body: megabyteNamed(`c${index}`, index) });
  for (const [query, accept] of [
    ["pretty=true", "application/json"],
    ["", "application/yaml"],
    ["includeObject=Object", "application/json;as=Table;g=meta.k8s.io;v=v1"],
  ]) {
    const response = await open("GET", `${path}?${query}`, { headers: { accept } });
    const length = await response.reduce((sum, chunk) => sum + chunk.length, 0);
    expect([accept, Math.floor(length / 1e6)]).toEqual([accept, 64]);
  }
});

test("pods whose copies of a template would overfill the heap run in it, and load in it", {
  timeout: 180_000,
}, async () => {
  const replicas = 600;
  const labels = { app: "large" };
  const env = [{ name: "TEXT", value: "x".repeat(300_000) }];
  const template = { metadata: { labels }, spec: { containers: [{ name: "main", image: "nginx", env }] } };
  const body = { metadata: { name: "large" }, spec: { replicas, selector: { matchLabels: labels }, template } };
  const podCountOf = async ({ call }) => {
    const { items, metadata } = (await call("GET", "/api/v1/namespaces/default/pods?limit=1")).body;
    return items.length + (metadata.remainingItemCount ?? 0);
  };
  const flags = ["--data-dir", scratchFolder()];
  const first = await smallServer(flags);
  await first.call("POST", "/apis/apps/v1/namespaces/default/replicasets", { body });
  await expect.poll(() => podCountOf(first), { timeout: 120_000 }).toBe(replicas);
  first.child.kill("SIGTERM");
  expect((await first.ended).code).toBe(0);

  expect(await podCountOf(await smallServer([...flags, "--controllers", "none"]))).toBe(replicas);
});
