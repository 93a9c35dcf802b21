import { expect, test } from "vitest";
import { startCluster } from "../../test/support/cluster.ts";
import { privilegedUser } from "../api/auth/users.ts";
import { directClient } from "../api/direct/client.ts";
import { configMaps } from "../model/generated/resources.ts";

const selection = { namespace: "default", labelSelector: "test" };
const target = (name) => ({ namespace: "default", name });
const draft = (name) => ({ metadata: { ...target(name), labels: { test: "" } } });
const namesIn = ({ items }) => items.map(({ metadata }) => metadata.name);

async function start() {
  const cluster = await startCluster({ controllers: ["none"], nodes: 0 });
  const operator = directClient(cluster.api, privilegedUser("operator"), "operator");
  return {
    ...cluster,
    operator,
    inject: (fault) => cluster.injector.inject({ kind: "ConfigMap", author: "operator", ...fault }),
    create: (name) => cluster.client.create(configMaps, draft(name)),
    names: async () => namesIn(await cluster.client.list(configMaps, selection)),
    async watch(options = {}, client = operator) {
      const seen = [];
      const { signal } = new AbortController();
      const ended = client
        .watch(configMaps, { ...selection, ...options, signal }, ({ type, object }) =>
          seen.push(`${type} ${object.metadata.name}`),
        )
        .catch(({ code }) => seen.push(code));
      await cluster.clock.settle();
      return { seen, ended };
    },
  };
}

const codeOf = (request) =>
  request.then(
    () => 200,
    ({ code }) => code,
  );

test("nth and times choose the requests that fail", async () => {
  const { inject, operator } = await start();
  const fault = inject({ error: 403, verb: "create", nth: 2, times: 2 });
  const codes = [];
  for (const name of "abcd") codes.push(await codeOf(operator.create(configMaps, draft(name))));
  expect([codes, fault.hits]).toEqual([[200, 403, 403, 200], 2]);
});

test("a delayed request waits, and is served", async () => {
  const { inject, operator, names } = await start();
  const fault = inject({ delay: "1h" });
  const creating = operator.create(configMaps, draft("a"));
  await fault.reached;
  expect(await names()).toEqual([]);
  fault.clear();
  await creating;
  inject({ delay: 1, error: 503 });
  expect([await codeOf(operator.create(configMaps, draft("b"))), await names()]).toEqual([503, ["a"]]);
});

test("a 410 fails a list, ends a watch, and passes over other requests", async () => {
  const { inject, operator, watch } = await start();
  inject({ error: 410, times: 2 });
  await operator.create(configMaps, draft("a"));
  expect([await codeOf(operator.list(configMaps)), (await watch()).seen]).toEqual([410, [410]]);
});

test("a lost reply hits the first write that changes something, and leaves it committed", async () => {
  const { inject, operator, create, names } = await start();
  const existing = await create("a");
  inject({ error: "lost-reply" });
  await operator.update(configMaps, existing);
  await operator.create(configMaps, draft("dry"), { dryRun: true });
  expect([await codeOf(operator.create(configMaps, draft("b"))), await names()]).toEqual([500, ["a", "b"]]);
});

test("a crash cuts its sender off after the write, until it is cleared", async () => {
  const { inject, operator, names } = await start();
  const fault = inject({ error: "crash", nth: 2 });
  const codes = [];
  for (const name of "abc") codes.push(await codeOf(operator.create(configMaps, draft(name))));
  expect([codes, await names()]).toEqual([
    [200, 500, 503],
    ["a", "b"],
  ]);
  fault.clear();
  expect(await codeOf(operator.create(configMaps, draft("c")))).toBe(200);
});

test("a conflict comes with an event, and spares a write that names no revision or changes nothing", async () => {
  const { inject, operator, create, watch } = await start();
  await create("a");
  inject({ error: "conflict" });
  const patched = await operator.patch(configMaps, target("a"), { type: "merge", body: { data: { a: "1" } } });
  await operator.update(configMaps, patched);
  const { seen } = await watch({ resourceVersion: patched.metadata.resourceVersion });
  expect([await codeOf(operator.update(configMaps, { ...patched, data: {} })), seen]).toEqual([409, ["MODIFIED a"]]);
  expect((await operator.get(configMaps, target("a"))).data).toEqual({ a: "1" });
});

test("a lag holds back one user's events, which then arrive in order", async () => {
  const { inject, client, create, watch } = await start();
  const [lagging, other] = [await watch(), await watch({}, client)];
  const fault = inject({ error: "lag" });
  await create("a");
  await client.delete(configMaps, target("a"));
  expect([lagging.seen, other.seen, fault.hits]).toEqual([[], ["ADDED a", "DELETED a"], 2]);
  fault.clear();
  await create("b");
  expect(lagging.seen).toEqual(["ADDED a", "DELETED a", "ADDED b"]);
});

test("missed events end in a 410, and no watch can resume from before them", async () => {
  const { inject, create, watch } = await start();
  const { resourceVersion } = (await create("a")).metadata;
  const first = await watch({ resourceVersion });
  const fault = inject({ error: "missed" });
  await create("b");
  fault.clear();
  await first.ended;
  const later = [await watch({ resourceVersion }), await watch()];
  expect([first, ...later].map(({ seen }) => seen)).toEqual([[410], [410], ["ADDED a", "ADDED b"]]);
});

test("only a read that accepts any revision is stale, and its watch catches up", async () => {
  const { inject, operator, create, watch } = await start();
  const { resourceVersion } = (await create("a")).metadata;
  await create("b");
  const fault = inject({ error: "stale", resourceVersion });
  const stale = await operator.list(configMaps, { ...selection, resourceVersion: "0" });
  expect([namesIn(stale), stale.metadata.resourceVersion]).toEqual([["a"], resourceVersion]);
  expect(namesIn(await operator.list(configMaps, selection))).toEqual(["a", "b"]);
  const watches = [await watch({ resourceVersion }), await watch({ resourceVersion: "0" }), await watch()];
  await create("c");
  const all = ["ADDED a", "ADDED b", "ADDED c"];
  expect(watches.map(({ seen }) => seen)).toEqual([[], ["ADDED a"], all]);
  fault.clear();
  expect(watches.map(({ seen }) => seen)).toEqual([all.slice(1), all, all]);
});

test.for([
  [{ error: 404 }, "error takes one of 403"],
  [{}, "error takes one of"],
  [{ delay: "soon" }, "is no duration"],
  [{ error: 500, nth: 0 }, "nth takes a whole number"],
  [{ error: 500, times: 1.5 }, "times takes a whole number"],
  [{ error: 500, kind: "Deployment", subresource: "stauts" }, /no subresource "stauts": it has .*status/],
  [{ error: 500, kind: "Node", namespace: "default" }, "Node has no namespace"],
  [{ error: "lag", times: 2 }, 'has no "times"'],
  [{ error: "crash", verb: "get" }, 'verb takes "create"'],
  [{ error: "stale" }, "needs a resourceVersion"],
  [{ error: "stale", resourceVersion: "999999" }, "needs a resourceVersion"],
])("%j is refused", async ([fault, message]) => {
  const { inject } = await start();
  expect(() => inject(fault)).toThrow(message);
});
