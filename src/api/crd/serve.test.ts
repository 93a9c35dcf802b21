import { expect, test } from "vitest";
import {
  array,
  definition,
  instance,
  integer,
  object,
  resourceOf,
  string,
  version,
} from "../../../test/extensions/support.ts";
import { startCluster } from "../../../test/support/cluster.ts";
import { apiServices, customResourceDefinitions, namespaces } from "../../model/generated/resources.ts";
import { LocalStore } from "../../store/local-store.ts";
import { tableOf } from "../table.ts";

const widgets = resourceOf("Widget");
const widgetDefinition = (rest = {}) =>
  definition("Widget", [version("v1", object({ size: integer, tags: array(string), at: string }), rest)]);
const widget = (name, rest = {}) =>
  instance(widgets, name, { ...rest, metadata: { namespace: "default", ...rest.metadata } });

test("a kind is served as soon as its definition is made, with no controllers and no time passing", async () => {
  const { client, get, ...cluster } = await startCluster({ controllers: ["none"] });
  const { metadata } = await client.create(customResourceDefinitions, widgetDefinition());
  expect((await client.create(widgets, widget("a", { size: 1 }))).size).toBe(1);

  await cluster.delete(customResourceDefinitions, metadata.name);
  await cluster.advance("1s");
  await expect(get(customResourceDefinitions, metadata.name)).rejects.toMatchObject({ code: 404 });
  await expect(get(apiServices, `v1.${widgets.group}`)).rejects.toMatchObject({ code: 404 });
  await client.create(customResourceDefinitions, widgetDefinition());
  expect(await cluster.list(widgets)).toEqual([]);
});

test("objects go with a definition that serves no version", async () => {
  const { apply, list, ...cluster } = await startCluster();
  await apply(widgetDefinition(), widget("a"));
  await apply(widgetDefinition({ served: false }));
  await apply(widgetDefinition());
  expect(await list(widgets)).toHaveLength(1);
  await apply(widgetDefinition({ served: false }));
  await cluster.delete(customResourceDefinitions, widgetDefinition().metadata.name);
  await apply(widgetDefinition());
  expect(await list(widgets)).toEqual([]);
});

test("kinds are back at once after a restart", async () => {
  const first = await startCluster();
  await first.apply(widgetDefinition(), widget("a", { size: 1 }));
  const store = new LocalStore();
  await store.load(await first.store.snapshot());
  const second = await startCluster({ store, seed: 2 });
  expect(await second.get(widgets, "a")).toEqual(await first.get(widgets, "a"));
});

test("a watch outlives a change to the definition's metadata, but not to its schema", async () => {
  const { client, apply, patch } = await startCluster();
  const { name } = widgetDefinition().metadata;
  await apply(widgetDefinition());
  const seen = [];
  const watching = client.watch(widgets, { signal: new AbortController().signal }, ({ object }) =>
    seen.push(object.metadata.name),
  );
  await patch(customResourceDefinitions, name, { metadata: { labels: { a: "b" } } });
  await apply(widget("a"));
  await apply(widgetDefinition({ subresources: { status: {} } }));
  await watching;
  expect(seen).toEqual(["a"]);
});

test("custom resources go with their owner and with their namespace", async () => {
  const cluster = await startCluster();
  await cluster.apply(widgetDefinition(), { apiVersion: "v1", kind: "Namespace", metadata: { name: "b" } });
  await cluster.apply(widget("owner"), widget("far", { metadata: { namespace: "b" } }));
  const { apiVersion, kind, metadata } = await cluster.get(widgets, "owner");
  await cluster.apply(
    widget("owned", { metadata: { ownerReferences: [{ apiVersion, kind, name: "owner", uid: metadata.uid }] } }),
  );
  await cluster.delete(widgets, "owner");
  await cluster.delete(namespaces, "b");
  expect(await cluster.list(widgets, { namespace: undefined })).toEqual([]);
});

test("a cell is empty where the value is missing or of another type", async () => {
  const { api, apply, list, clock } = await startCluster();
  const columns = [
    ["integer", ".size"],
    ["string", ".tags"],
    ["integer", ".at"],
    ["date", ".at"],
    ["string", ".none"],
  ];
  const additionalPrinterColumns = columns.map(([type, jsonPath]) => ({ name: "Column", type, jsonPath }));
  await apply(
    widgetDefinition({ additionalPrinterColumns }),
    widget("a", { size: 2, tags: ["x"], at: "2029-12-31T23:55:00Z" }),
  );
  const { rows } = tableOf(
    api.registry.find(widgets),
    await list(widgets),
    {},
    { includeObject: "None", nowMs: clock.now() },
  );
  expect(rows[0].cells).toEqual(["a", 2, '["x"]', null, "5m", null]);
});

test("a definition cannot displace a built-in kind", async () => {
  const { api, apply, ...cluster } = await startCluster();
  const group = "networking.k8s.io";
  const impostor = definition("Ingress", [version("v1", object({}))], { group, names: { plural: "ingresses" } });
  const metadata = { name: `ingresses.${group}`, annotations: { "api-approved.kubernetes.io": "unapproved" } };
  const path = { group, version: "v1", plural: "ingresses" };
  const builtIn = api.registry.find(path);
  await apply({ ...impostor, metadata });
  expect(api.registry.find(path)).toBe(builtIn);
  await cluster.delete(customResourceDefinitions, metadata.name);
  expect(api.registry.find(path)).toBe(builtIn);
});
