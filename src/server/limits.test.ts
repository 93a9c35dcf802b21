import { once } from "node:events";
import { connect } from "node:http2";
import { expect, onTestFinished, test } from "vitest";
import { startServed } from "../../test/support/served.ts";
import { configMaps } from "../model/generated/resources.ts";

const base = "/api/v1/namespaces/default/configmaps";
const named = (name, rest = {}) => ({ metadata: { name }, ...rest });
const patiently = { timeout: 40_000 };

/** Opens requests, 500 to a connection, and leaves their bodies unfinished. */
async function hold({ kubeconfig, url }, count, headers) {
  const { clusters, users } = JSON.parse(kubeconfig);
  const tls = {
    ca: atob(clusters[0].cluster["certificate-authority-data"]),
    cert: atob(users[0].user["client-certificate-data"]),
    key: atob(users[0].user["client-key-data"]),
    maxSessionMemory: 1_000,
  };
  const sessions = Array.from({ length: Math.ceil(count / 500) }, () => connect(url, tls).on("error", () => {}));
  onTestFinished(() => sessions.forEach((session) => void session.destroy()));
  await Promise.all(sessions.map((session) => once(session, "remoteSettings")));
  return Array.from({ length: count }, (_, index) =>
    sessions[index % sessions.length].request(headers).on("error", () => {}),
  );
}

const post = { ":method": "POST", ":path": base, "content-type": "application/json" };

test("past 1,000 writes in flight the answer is 429, reads go on, and a seat that is left is free again", async () => {
  const cluster = await startServed();
  const write = () => cluster.call("POST", `${base}?dryRun=All`, { body: named("a") });
  const held = await hold(cluster, 1_000, post);
  // A ping is answered after the requests that went before it have been taken up.
  await new Promise(setImmediate);
  await Promise.all([held[0], held[1]].map(({ session }) => new Promise((resolve) => session.ping(resolve))));
  await expect.poll(write, patiently).toMatchObject({
    code: 429,
    headers: { "retry-after": "1" },
    body: { reason: "TooManyRequests", message: expect.stringContaining("1000 writes are in flight") },
  });
  expect((await cluster.call("GET", base)).code).toBe(200);
  held[0].destroy();
  await expect.poll(write, patiently).toMatchObject({ code: 201 });
});

test("past 10,000 watches the answer is 429, and other requests go on", async () => {
  const cluster = await startServed();
  const path = "/api/v1/namespaces/default/secrets?watch=true";
  const held = await hold(cluster, 10_000, { ":path": path });
  const answers = await Promise.all(held.map((stream) => once(stream, "response")));
  expect(answers.filter(([headers]) => headers[":status"] === 200)).toHaveLength(10_000);
  const watch = async () => (await cluster.open("GET", path)).on("error", () => {}).statusCode;
  expect(await watch()).toBe(429);
  expect((await cluster.call("POST", base, { body: named("a") })).code).toBe(201);
  held[0].destroy();
  await expect.poll(watch, patiently).toBe(200);
});

test("unfinished bodies cannot fill the memory", async () => {
  const cluster = await startServed();
  const held = await hold(cluster, 90, post);
  const body = Buffer.alloc(3 * 2 ** 20);
  for (const stream of held) stream.write(body);
  const [headers] = await Promise.race(held.map((stream) => once(stream, "response")));
  expect(headers).toMatchObject({ ":status": 429, "retry-after": "1" });
});

test("each limit on a request's content is refused by name", async () => {
  const { call } = await startServed();
  await call("POST", base, { body: named("a") });
  const aliases = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
  const operations = Array(10_001).fill({ op: "test", path: "/kind", value: "ConfigMap" });
  for (const [method, path, options, code, message] of [
    ["POST", base, { body: " ".repeat(3 * 2 ** 20 + 1) }, 413, /limit is 3145728/],
    ["POST", base, { body: '{"a":'.repeat(100_000) }, 400, /depth|nest/],
    ["POST", base, { body: `a: ${"[".repeat(100_000)}`, type: "application/yaml" }, 400, /depth|nest/],
    ["POST", base, { body: `a0: &a0 x\n${aliases.join("\n")}`, type: "application/yaml" }, 400, /alias/],
    ["PATCH", `${base}/a`, { body: operations, type: "application/json-patch+json" }, 413, /10000/],
  ]) {
    expect((await call(method, path, options)).body).toMatchObject({ code, message: expect.stringMatching(message) });
  }
});

test("keys that JavaScript knows are data, and 64-bit integers keep their value", async () => {
  const { call } = await startServed();
  const data = '"data":{"__proto__":"a","constructor":"b"}';
  await call("POST", base, { body: `{"metadata":{"name":"a","labels":{"constructor":"x"}},${data}}` });
  expect((await call("GET", `${base}?labelSelector=constructor`)).body.items).toHaveLength(1);
  expect((await call("GET", `${base}?labelSelector=toString`)).body.items).toEqual([]);
  expect((await call("GET", `${base}/a`)).text).toContain(data);

  const seconds = '"terminationGracePeriodSeconds":9223372036854775807';
  const body = `{"metadata":{"name":"a"},"spec":{"containers":[{"name":"a","image":"a"}],${seconds}}}`;
  expect((await call("POST", "/api/v1/namespaces/default/pods", { body })).text).toContain(seconds);
});

test("a selector that is too long is refused, by the API or as a request's head", async () => {
  const { call, client } = await startServed();
  const labelSelector = "a".repeat(2 ** 16 + 1);
  await expect(client.list(configMaps, { labelSelector })).rejects.toThrow("may not be longer than 65536");
  expect((await call("GET", `${base}?labelSelector=${labelSelector.slice(0, 17_000)}`)).code).toBe(431);
});
