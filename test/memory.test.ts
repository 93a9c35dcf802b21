// A server with a heap of 128 MB, which V8 aborts if memory grows with the work and not with the data.
import { expect, test } from "vitest";
import { definition, GROUP, startServer, version } from "./extensions/support.ts";
import { workload } from "./support/cluster.ts";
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

test("objects that fill a third of the heap are listed in every encoding", { timeout: 120_000 }, async () => {
  const { call, open } = await smallServer();
  for (let index = 0; index < 48; index++) await call("POST", path, { body: megabyteNamed(`c${index}`, index) });
  for (const [query, accept] of [
    ["pretty=true", "application/json"],
    ["", "application/yaml"],
    ["", "application/vnd.kubernetes.protobuf"],
    ["includeObject=Object", "application/json;as=Table;g=meta.k8s.io;v=v1"],
  ]) {
    const response = await open("GET", `${path}?${query}`, { headers: { accept } });
    const length = await response.reduce((sum, chunk) => sum + chunk.length, 0);
    expect([accept, Math.floor(length / 1e6)]).toEqual([accept, 48]);
  }
  const gets = times(100, () => call("GET", `${path}/c0`, { headers: { accept: "application/yaml" } }));
  expect(new Set((await Promise.all(gets)).map(({ code }) => code))).toEqual(new Set([200]));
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

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const freeForm = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
const widgetDefinition = {
  metadata: { name: "widgets.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Widget", plural: "widgets" },
    versions: [{ name: "v1", served: true, storage: true, schema: freeForm }],
  },
};
const definitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const widgets = "/apis/example.com/v1/namespaces/default/widgets";
const widgetWith = (spec) => ({ apiVersion: "example.com/v1", kind: "Widget", spec });

test.for([
  ["Secrets of 1 MB", "/api/v1/namespaces/default/secrets", (id) => ({ data: { key: btoa(`${id}`.padEnd(1e6)) } })],
  ["texts of two-byte characters", path, (id) => ({ data: { key: `€${id}`.padEnd(1e6) } })],
  ["maps of many keys", path, (id) => ({ data: Object.fromEntries(times(3_000, (key) => [`${id}-${key}`, ""])) })],
  ["lists of empty objects", widgets, () => widgetWith({ items: times(20_000, () => ({})) })],
])(
  "%s are refused before they fill the heap, and the cluster goes on",
  { timeout: 180_000 },
  async ([_, path, fieldsOf]) => {
    const flags = ["--data-dir", scratchFolder()];
    const first = await smallServer(flags);
    await first.call("POST", definitions, { body: widgetDefinition });
    const create = ({ call }, id) => call("POST", path, { body: { metadata: { name: `o${id}` }, ...fieldsOf(id) } });
    // Many are sent at once, since bodies in flight must not fill the heap either.
    const replies = [];
    while (replies.every(({ code }) => code === 201))
      replies.push(...(await Promise.all(times(40, (index) => create(first, replies.length + index)))));
    expect(new Set(replies.map(({ code }) => code))).toEqual(new Set([201, 403]));
    const plural = path.split("/").at(-1);
    expect(replies.find(({ code }) => code === 403).body.message).toMatch(
      new RegExp(`largest users are ${plural}\\S* in default`),
    );
    first.child.kill("SIGKILL");
    await first.ended;

    const second = await smallServer(flags);
    const stored = replies.filter(({ code }) => code === 201).map(({ body }) => body.metadata.name);
    const { items } = (await second.call("GET", path)).body;
    expect(items.map(({ metadata }) => metadata.name)).toEqual(expect.arrayContaining(stored));
    for (const name of stored.slice(0, 3)) expect((await second.call("DELETE", `${path}/${name}`)).code).toBe(200);
    expect((await create(second, 9_999)).code).toBe(201);
  },
);

test("lists that nobody reads are cut off before their replaced objects fill the heap", {
  timeout: 120_000,
}, async () => {
  const { call, open } = await smallServer();
  const names = times(40, (index) => `c${index}`);
  for (const name of names) await call("POST", path, { body: megabyteNamed(name, 0) });
  const stalled = [];
  for (let step = 1; step <= 4; step++) {
    stalled.push((await open("GET", path)).on("error", () => {}));
    for (const name of names)
      expect((await call("PUT", `${path}/${name}`, { body: megabyteNamed(name, step) })).code).toBe(200);
  }
  await expect(stalled[0].toArray()).rejects.toThrow("aborted");
});

test("the objects of a deleted definition leave the heap", async () => {
  const { call } = await smallServer(["--memory"]);
  const replacedBytes = async () => Number(/use="replaced"} (\d+)/.exec((await call("GET", "/metrics")).text)[1]);
  await call("POST", definitions, { body: widgetDefinition });
  await call("POST", widgets, { body: { metadata: { name: "w" }, ...widgetWith({ text: "x".repeat(1e6) }) } });
  await call("DELETE", `${widgets}/w`);
  expect(await replacedBytes()).toBeGreaterThan(1e6);
  await call("DELETE", `${definitions}/${widgetDefinition.metadata.name}`);
  await expect.poll(replacedBytes, { timeout: 10_000 }).toBeLessThan(1e6);
});

test("the versions of a large Deployment that events were about do not stay in the heap", {
  timeout: 180_000,
}, async () => {
  const { call } = await smallServer(["--memory"]);
  const deployments = "/apis/apps/v1/namespaces/default/deployments";
  for (let step = 0; step < 150; step++) {
    const labels = { app: `large-${step}` };
    const containers = [{ name: "main", image: "nginx", env: [{ name: "TEXT", value: `${step}`.padEnd(1e6) }] }];
    const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } };
    expect((await call("POST", deployments, { body: { metadata: { name: labels.app }, spec } })).code).toBe(201);
    expect((await call("DELETE", `${deployments}/${labels.app}`)).code).toBe(200);
  }
  expect((await call("GET", "/api/v1/namespaces/default/events?limit=1")).body.items).toHaveLength(1);
});

test("objects that fill a third of the heap are listed through a conversion webhook", {
  timeout: 120_000,
}, async () => {
  const { call } = await smallServer();
  const converter = await startServer((_, { kind, apiVersion, request: { uid, objects, desiredAPIVersion } }) => {
    const convertedObjects = objects.map((object) => ({ ...object, apiVersion: desiredAPIVersion }));
    return { kind, apiVersion, response: { uid, convertedObjects, result: { status: "Success" } } };
  });
  const { spec } = widgetDefinition;
  const versions = [...spec.versions, { ...spec.versions[0], name: "v2", storage: false }];
  const conversion = {
    strategy: "Webhook",
    webhook: { clientConfig: converter.at("/"), conversionReviewVersions: ["v1"] },
  };
  await call("POST", definitions, { body: { ...widgetDefinition, spec: { ...spec, versions, conversion } } });
  for (let id = 10; id < 58; id++) {
    await call("POST", widgets, {
      body: { metadata: { name: `w${id}` }, ...widgetWith({ text: `${id}`.padEnd(1e6) }) },
    });
  }
  const { items } = (await call("GET", widgets.replace("/v1/", "/v2/"))).body;
  expect(items.map(({ apiVersion, spec }) => [apiVersion, Number(spec.text)])).toEqual(
    times(48, (index) => ["example.com/v2", index + 10]),
  );
});

test.for([
  [
    "YAML",
    "application/yaml",
    (name) => `metadata: {name: ${name}}\ndata: {a: ${"x".repeat(100)}}\n#${" ".repeat(1e6)}\n`,
  ],
  [
    "JSON with a repeated key",
    "application/json",
    (name) => `{"metadata":{"name":"${name}"},"data":{"a":"","a":"${"x".repeat(100)}"}${" ".repeat(1e6)}}`,
  ],
])(
  "a small object does not keep the large body in %s that it came in",
  { timeout: 120_000 },
  async ([_, type, bodyOf]) => {
    const { call } = await smallServer();
    for (let id = 0; id < 150; id++)
      expect((await call("POST", path, { body: bodyOf(`c${id}`), type })).code).toBe(201);
  },
);

test("compiled rules do not fill the heap", { timeout: 120_000 }, async () => {
  const { call } = await smallServer();
  const integer = { type: "integer" };
  for (let id = 0; id < 120; id++) {
    const fieldAt = (index) => ({
      type: "object",
      properties: { a: integer, b: integer },
      "x-kubernetes-validations": [
        { rule: `!has(self.a) || !has(self.b) || (self.a <= self.b && self.b < ${id * 100 + index})` },
      ],
    });
    const properties = Object.fromEntries(times(100, (index) => [`f${index}`, fieldAt(index)]));
    const body = definition(`Kind${id}`, [version("v1", { type: "object", properties })]);
    expect((await call("POST", definitions, { body })).code).toBe(201);
  }
});

test("definitions that fill the budget are still published", { timeout: 120_000 }, async () => {
  const { call, open } = await smallServer();
  const properties = Object.fromEntries(
    times(1_000, (index) => [`f${index}`, { type: "string", description: `${index}`.padEnd(400) }]),
  );
  const create = (id) =>
    call("POST", definitions, { body: definition(`Kind${id}`, [version("v1", { type: "object", properties })]) });
  let count = 0;
  while ((await create(count)).code === 201) count++;
  for (const document of [`/openapi/v3/apis/${GROUP}/v1`, "/openapi/v2"]) {
    const length = await (await open("GET", document)).reduce((sum, chunk) => sum + chunk.length, 0);
    expect(length).toBeGreaterThan(Math.max(count, 50) * 400_000);
  }
});

test("a workload with far too many replicas leaves memory for others", { timeout: 120_000 }, async () => {
  const { call } = await smallServer(["--memory"]);
  const sets = "/apis/apps/v1/namespaces/default/replicasets";
  await call("POST", sets, { body: workload("ReplicaSet", "huge", { replicas: 100_000 }) });
  const failure = async () => (await call("GET", `${sets}/huge`)).body.status.conditions?.[0].message;
  await expect.poll(failure, { timeout: 100_000 }).toContain("memory is kept for others");
  expect((await call("POST", path, { body: megabyteNamed("other", 0) })).code).toBe(201);
});
