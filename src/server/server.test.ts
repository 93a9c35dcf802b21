import { createInterface } from "node:readline";
import { expect, test } from "vitest";
import { definition, object, version } from "../../test/extensions/support.ts";
import { pod } from "../../test/support/cluster.ts";
import { startServed } from "../../test/support/served.ts";
import { configMaps, pods } from "../model/generated/resources.ts";

const base = "/api/v1/namespaces/default/configmaps";
const merge = "application/merge-patch+json";
const named = (name, rest = {}) => ({ metadata: { name, namespace: "default" }, ...rest });
const eventsIn = ({ text }) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

// Each code and reason is the reference's.
const badRequests = [
  ["POST", base, { body: '{"metadata":' }, 400, "BadRequest"],
  ["POST", base, { body: "[1]" }, 400, "BadRequest"],
  ["POST", base, { body: named("y", { kind: "Secret" }) }, 400, "BadRequest"],
  ["POST", base, { body: { metadata: { name: "y", namespace: "other" } } }, 400, "BadRequest"],
  ["POST", base, { body: named("y", { data: { a: 1 } }) }, 400, "BadRequest"],
  ["POST", `${base}?fieldValidation=Strict`, { body: '{"metadata":{"name":"y","name":"z"}}' }, 400, "BadRequest"],
  ["POST", base, { body: { metadata: {} } }, 422, "Invalid"],
  ["POST", `${base}?dryRun=yes`, { body: named("y") }, 422, "Invalid"],
  ["POST", base, { body: named("x") }, 409, "AlreadyExists"],
  ["POST", base, { body: "a=b", type: "application/x-www-form-urlencoded" }, 415, "UnsupportedMediaType"],
  ["POST", base, { body: named("y", { data: { a: "x".repeat(4_000_000) } }) }, 413, "RequestEntityTooLarge"],
  ["POST", "/api/v1/configmaps", { body: named("y") }, 405, "MethodNotAllowed"],
  ["PUT", `${base}/x`, { body: named("y") }, 400, "BadRequest"],
  ["PUT", `${base}/x`, { body: { metadata: { name: "x", resourceVersion: "1" } } }, 409, "Conflict"],
  ["PUT", `${base}/x`, { body: { metadata: { name: "x", uid: "1" } } }, 409, "Conflict"],
  ["PUT", `${base}/y`, { body: named("y") }, 404, "NotFound"],
  ["PATCH", `${base}/x`, { body: {} }, 415, "UnsupportedMediaType"],
  ["PATCH", `${base}/x`, { body: { data: { a: 1 } }, type: merge }, 422, "Invalid"],
  ["PATCH", `${base}/x`, { body: { metadata: { uid: "1" } }, type: merge }, 422, "Invalid"],
  ["PATCH", `${base}/x`, { body: {}, type: "application/apply-patch+yaml" }, 422, "Invalid"],
  ["DELETE", `${base}/x?propagationPolicy=Sideways`, {}, 422, "Invalid"],
  ["DELETE", "/api/v1/namespaces/default", {}, 403, "Forbidden"],
  ["GET", `${base}?labelSelector=a%20b`, {}, 400, "BadRequest"],
  ["GET", `${base}?limit=x`, {}, 400, "BadRequest"],
  ["GET", `${base}?resourceVersion=99999999`, {}, 504, "Timeout"],
  ["GET", `${base}/x/status`, {}, 404, "NotFound"],
  ["GET", `${base}/x`, { headers: { accept: "text/html" } }, 406, "NotAcceptable"],
];

test("bad input gets upstream's code and reason, and changes nothing", async () => {
  const { call, store } = await startServed({ controllers: ["none"], nodes: 0 });
  await call("POST", base, { body: named("x") });
  const before = await store.barrier();
  for (const [method, path, options, code, reason] of badRequests) {
    const { body } = await call(method, path, options);
    expect([method, path, body.code, body.reason]).toEqual([method, path, code, reason]);
  }
  expect(await store.barrier()).toBe(before);
});

test("a known mistake earns a hint beside the refusal", async () => {
  const { call } = await startServed();
  const body = { metadata: { name: "d" }, spec: { strategy: {} } };
  const { code, headers } = await call("POST", "/apis/apps/v1/namespaces/default/daemonsets?fieldValidation=Strict", {
    body,
  });
  expect([code, headers.warning]).toEqual([400, expect.stringMatching(/^299 - "hint: .*updateStrategy/)]);
});

test("the pages of a list are one snapshot", async () => {
  const { call } = await startServed({ controllers: ["none"] });
  for (const name of ["a", "b", "c"]) await call("POST", base, { body: named(name) });
  const first = (await call("GET", `${base}?limit=1`)).body;
  await call("DELETE", `${base}/b`);
  await call("POST", base, { body: named("d") });
  const rest = (await call("GET", `${base}?continue=${first.metadata.continue}`)).body;
  expect([...first.items, ...rest.items].map(({ metadata }) => metadata.name)).toEqual(["a", "b", "c"]);
  expect(rest.metadata.resourceVersion).toBe(first.metadata.resourceVersion);
});

test("a streamed list ends with a bookmark, and a revision that history has lost is gone", async () => {
  const { call, client } = await startServed({ controllers: ["none"] });
  const { metadata } = await client.create(configMaps, named("a"));
  const query = "sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true";
  const [added, bookmark] = eventsIn(await call("GET", `${base}?watch=1&timeoutSeconds=1&${query}`));
  expect([added.type, bookmark.type, bookmark.object.metadata.annotations]).toEqual([
    "ADDED",
    "BOOKMARK",
    { "k8s.io/initial-events-end": "true" },
  ]);

  for (let count = 0; count < 9_000; count++)
    await client.patch(configMaps, metadata, { type: "merge", body: { data: { count: `${count}` } } });
  const [{ type, object }] = eventsIn(await call("GET", `${base}?watch=1&resourceVersion=${metadata.resourceVersion}`));
  expect([type, object.code, object.reason]).toEqual(["ERROR", 410, "Expired"]);
});

test("a watcher that does not read is closed, and holds nobody up", async () => {
  const { open, client } = await startServed({ controllers: ["none"] });
  // Large, so that the sockets' buffers hold only a few of the events.
  const { metadata } = await client.create(configMaps, { ...named("a"), data: { filling: "x".repeat(32_000) } });
  const stalled = await open("GET", `${base}?watch=1`);
  const writes = 22_000;
  for (let count = 0; count < writes; count++)
    await client.patch(configMaps, metadata, { type: "merge", body: { data: { count: `${count}` } } });
  const received = eventsIn({ text: Buffer.concat(await stalled.toArray()).toString() }).slice(1);
  expect(received.length).toBeLessThan(writes);
  expect(received.every(({ object }, index) => object.data.count === `${index}`)).toBe(true);
});

test("a simulated pod has a log that says so, and refuses exec with a reason", async () => {
  const { call, client } = await startServed();
  await client.create(
    pods,
    pod(
      "p",
      { restartPolicy: "Never" },
      { namespace: "default", annotations: { "sim.wherry/run-for": "300ms", "sim.wherry/exit-code": "3" } },
    ),
  );
  const path = "/api/v1/namespaces/default/pods/p";
  await expect.poll(async () => (await call("GET", `${path}/log`)).code).toBe(200);
  expect((await call("GET", `${path}/log?follow=true`)).text).toMatch(
    /^\[simulated\] started main from app:1.*\n\[simulated\] exited with code 3\n$/,
  );
  expect((await call("GET", `${path}/log?tailLines=1&limitBytes=18`)).text).toBe("[simulated] exited");
  expect((await call("POST", `${path}/exec?command=ls`)).body.message).toContain("is simulated");
});

test("every OpenAPI document is whole: each reference leads somewhere", async () => {
  const { call } = await startServed();
  const { paths } = (await call("GET", "/openapi/v3")).body;
  for (const url of ["/openapi/v2", ...Object.values(paths).map(({ serverRelativeURL }) => serverRelativeURL)]) {
    const { text, body } = await call("GET", url);
    const referred = new Set([...text.matchAll(/"\$ref":"#\/[^"]*\/([^"/]+)"/g)].map(([, id]) => id));
    expect(referred.size).toBeGreaterThan(0);
    expect([...referred].filter((id) => !(body.definitions ?? body.components.schemas)[id])).toEqual([]);
  }
});

test("an OpenAPI document follows CRDs as they come and go, and so does its ETag", async () => {
  const { call } = await startServed();
  const definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
  const rope = definition("Rope", [version("v1", object({}))]);
  const read = async () => {
    const { body, headers } = await call("GET", "/openapi/v2");
    return { etag: headers.etag, ropes: Object.keys(body.definitions).filter((id) => id.includes("Rope")).length };
  };
  const before = await read();
  await call("POST", definitions, { body: rope });
  const between = await read();
  expect([before.ropes, between.ropes]).toEqual([0, 2]);
  expect(between.etag).not.toBe(before.etag);
  expect((await call("GET", "/openapi/v2", { headers: { "if-none-match": between.etag } })).code).toBe(304);
  await call("DELETE", `${definitions}/${rope.metadata.name}`);
  await expect.poll(read, { timeout: 30_000 }).toEqual(before);
});

test("a watcher is not blamed for time in which the server was too busy to write to it", async () => {
  const { open, client } = await startServed({ controllers: ["none"] });
  const { metadata } = await client.create(configMaps, named("a", { data: { padding: "x".repeat(20_000) } }));
  const watcher = await open("GET", `${base}?watch=1`);
  const write = (count) => client.patch(configMaps, metadata, { type: "merge", body: { data: { count } } });
  for (let count = 0; count < 1_000; count++) await write(`early ${count}`);
  await new Promise(setImmediate);
  for (let count = 0; count < 1_100; count++) await write(`late ${count}`);
  await write("last");
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2_500);
  let latest = "";
  for await (const line of createInterface({ input: watcher })) {
    latest = JSON.parse(line).object.data.count;
    if (latest === "last") break;
  }
  watcher.destroy();
  expect(latest).toBe("last");
});
