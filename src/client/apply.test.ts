import { expect, test } from "vitest";
import { configMaps } from "../model/generated/resources.ts";
import { conflict, notFound } from "../model/meta/errors.ts";
import { structSchema } from "../model/schema/schema.ts";
import { applyStrategicPatch } from "../patch/strategic-patch.ts";
import { applyObject } from "./apply.ts";

function oneObjectServer() {
  const server = {
    object: undefined,
    conflicts: 0,
    writes: [],
    get: async (resource, { name }) => server.object ?? Promise.reject(notFound(resource, name)),
    async create(_, object, options) {
      server.writes.push(options);
      server.object = object;
      return object;
    },
    async patch(resource, { name }, { type, body }) {
      if (server.conflicts-- > 0) throw conflict(resource, name);
      server.writes.push(type);
      server.object = applyStrategicPatch(server.object, body, structSchema("ConfigMap"));
      return server.object;
    },
  };
  return server;
}

const settings = (data) => ({ kind: "ConfigMap", apiVersion: "v1", metadata: { name: "s" }, data });

test("creates with kubectl's annotation, then changes only what differs", async () => {
  const server = oneObjectServer();
  const discovered = { ...configMaps, schemaName: undefined };
  const apply = (data) => applyObject(server, discovered, settings(data), { namespace: "n" });

  const created = await apply({ b: "<é>", 10: "x", 9: "y", c: null });
  expect(created.action).toBe("created");
  expect(created.object.data).not.toHaveProperty("c");
  expect(Object.values(created.object.metadata.annotations)).toEqual([
    '{"apiVersion":"v1","data":{"10":"x","9":"y","b":"\\u003cé\\u003e","c":null},"kind":"ConfigMap","metadata":{"annotations":{},"name":"s","namespace":"n"}}\n',
  ]);
  server.conflicts = 2;
  expect((await apply({ b: "2" })).action).toBe("configured");
  expect(server.object.data).toEqual({ b: "2" });
  expect((await apply({ b: "2" })).action).toBe("unchanged");
  expect(server.writes).toEqual([
    { fieldManager: "kubectl-client-side-apply", fieldValidation: "Strict" },
    "strategic",
  ]);
});

test("an object that was never applied keeps its fields, with a warning", async () => {
  const server = Object.assign(oneObjectServer(), { object: settings({ old: "1" }) });
  const warnings = [];
  await applyObject(server, configMaps, settings({ new: "1" }), { onWarning: (warning) => warnings.push(warning) });
  expect(server.object.data).toEqual({ old: "1", new: "1" });
  expect(warnings).toEqual([expect.stringContaining("is missing the")]);
});

test("refuses a generated name", async () => {
  const applied = applyObject(oneObjectServer(), configMaps, { metadata: { generateName: "s-" } });
  await expect(applied).rejects.toThrow("from s-: cannot use generate name with apply");
});
