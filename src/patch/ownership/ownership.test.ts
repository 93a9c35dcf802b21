import { expect, test } from "vitest";
import { canonicalize } from "../../model/schema/canonical.ts";
import { structSchema } from "../../model/schema/schema.ts";
import { LAST_APPLIED } from "../last-applied.ts";
import { applyConfiguration, differOnlyInTimes, trackUpdate } from "./index.ts";
import recorded from "./ownership.recorded.json" with { type: "json" };

const string = { type: "string" };
const struct = (fields, rest, defaults = {}) => ({
  type: "struct",
  rest,
  fields: new Map(
    Object.entries(fields).map(([name, schema], index) => [
      name,
      { name, index, schema, presence: "optional", default: defaults[name] },
    ]),
  ),
});
const pair = struct({ a: string, b: string });
const item = struct({ k: string, p: { type: "int64" }, v: string, o: pair }, undefined, { p: 5 });
const thingSpec = {
  m: { type: "map", values: pair },
  at: { type: "map", values: string, atomic: true },
  set: { type: "list", listType: "set", keys: [], items: string },
  l: { type: "list", listType: "map", keys: ["p", "k"], items: item },
};
const thing = struct({
  apiVersion: string,
  kind: string,
  metadata: structSchema("ObjectMeta"),
  spec: struct(thingSpec, { type: "any" }),
});

const at = (second) => `2030-01-01T00:00:${String(second).padStart(2, "0")}Z`;
const ignored = [["status"]];
const by = (manager, more = {}) => ({
  schema: structSchema("Pod"),
  manager,
  apiVersion: "v1",
  time: at(0),
  ignored,
  force: false,
  ...more,
});
const ownersOf = (entries = []) =>
  Object.fromEntries(entries.map((entry) => [`${entry.operation} ${entry.manager}`, entry.fieldsV1]));
const withEntries = (object, managedFields) => ({ ...object, metadata: { ...object.metadata, managedFields } });
const withDefaultKeys = (spec) => (spec.l ? { ...spec, l: spec.l.map((each) => ({ p: 5, ...each })) } : spec);

test.each([...new Set(recorded.map(({ object }) => object))])(
  "follows the reference through history %i",
  async (object) => {
    const type = { apiVersion: "a.example.com/v1", kind: "Thing" };
    let live: unknown;
    for (const { manager, force, reset, labels, spec, answer } of recorded.filter((step) => step.object === object)) {
      const write = by(manager, { schema: thing, apiVersion: type.apiVersion, force });
      const keep = async (object) => ({ object, schema: thing });
      const apply = () => applyConfiguration(live, { ...type, metadata: { labels }, spec }, write, keep);
      if (typeof answer === "string") {
        await expect(apply()).rejects.toThrow(expect.objectContaining({ code: 409, message: answer }));
        continue;
      }
      const stored = { ...type, metadata: { labels: answer.labels }, spec: answer.spec };
      const applied = spec && (await apply());
      const entries = applied
        ? applied.metadata.managedFields
        : trackUpdate(live, withEntries(stored, reset && [{}]), write);
      expect(ownersOf(entries)).toEqual(answer.owners);
      if (applied) expect(withDefaultKeys(applied.spec)).toEqual(answer.spec);
      live = withEntries(stored, entries);
    }
  },
);

const config = (spec, metadata = {}) => ({ apiVersion: "v1", kind: "Pod", metadata: { name: "p", ...metadata }, spec });
const pod = (spec, metadata) => canonicalize(config(spec, metadata), structSchema("Pod"));
const update = (live, next, write) => withEntries(next, trackUpdate(live, next, write));
const containers = [{ name: "c", ports: [{ containerPort: 443 }, { containerPort: 80 }] }];

test("a create owns what differs from a blank object, in upstream's order", () => {
  const port = (number) => `"k:{\\"containerPort\\":${number},\\"protocol\\":\\"TCP\\"}":{".":{},"f:containerPort":{}}`;
  expect(JSON.stringify(trackUpdate(undefined, pod({ containers }, { uid: "u" }), by("m")))).toBe(
    `[{"manager":"m","operation":"Update","apiVersion":"v1","time":"${at(0)}","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{"f:containers":` +
      `{"k:{\\"name\\":\\"c\\"}":{".":{},"f:name":{},"f:ports":{".":{},${port(80)},${port(443)}},"f:resources":{}}}}}}]`,
  );
});

test("pods from one template share one field set", () => {
  const { spec } = pod({ containers });
  const [a, b] = ["a", "b"].map((name) => trackUpdate(undefined, { ...pod({}, { name }), spec: { ...spec } }, by("m")));
  expect(a[0].fieldsV1).toBe(b[0].fieldsV1);
});

test("a status write leaves other entries alone, and moves its time only when it writes a field", () => {
  const kubelet = (second) => by("kubelet", { subresource: "status", ignored: [["spec"]], time: at(second) });
  const created = update(undefined, pod({ containers }), by("m"));
  const running = update(created, { ...created, spec: {}, status: { phase: "Running", reason: "r" } }, kubelet(1));
  const [creator, reporter] = running.metadata.managedFields;
  expect(creator).toBe(created.metadata.managedFields[0]);
  expect(reporter).toMatchObject({
    time: at(1),
    subresource: "status",
    fieldsV1: { "f:status": { "f:phase": {}, "f:reason": {} } },
  });
  expect(trackUpdate(running, { ...running }, kubelet(2))).toBe(running.metadata.managedFields);
  expect(trackUpdate(running, { ...running, status: { phase: "Running" } }, kubelet(2))[1].time).toBe(at(1));
  const failed = trackUpdate(running, { ...running, status: { phase: "Failed", reason: "r" } }, kubelet(2));
  expect(failed[1].time).toBe(at(2));
  expect(failed[1].fieldsV1).toBe(reporter.fieldsV1);
  expect(differOnlyInTimes(failed, running.metadata.managedFields)).toBe(true);
  expect(differOnlyInTimes(failed, [creator, { ...reporter, manager: "other" }])).toBe(false);
});

test("entries that a client sends count unless they are malformed or come through a subresource", () => {
  const live = update(undefined, pod({ hostname: "h" }), by("m"));
  const sent = {
    manager: "x",
    operation: "Apply",
    apiVersion: "v1",
    fieldsType: "FieldsV1",
    fieldsV1: { "f:spec": {} },
  };
  const track = (entry, write = by("m")) => trackUpdate(live, withEntries(live, [entry]), write);
  expect(track(sent)).toEqual([sent]);
  expect(track({})).toBeUndefined();
  expect(track({ ...sent, fieldsV1: { "k:{": {} } })).toBe(live.metadata.managedFields);
  expect(track({}, by("m", { subresource: "status" }))).toBe(live.metadata.managedFields);
});

test("the oldest updaters are folded into one", () => {
  let live = update(undefined, pod({}, { labels: { first: "1" } }), by("m0"));
  for (let index = 1; index < 12; index++) {
    const metadata = { ...live.metadata, labels: { ...live.metadata.labels, [`l${index}`]: "1" } };
    live = update(live, { ...live, metadata }, by(`m${index}`, { time: at(index) }));
  }
  const [oldest, ...rest] = live.metadata.managedFields;
  expect(rest).toHaveLength(9);
  expect(oldest).toMatchObject({ manager: "ancient-changes", time: at(2) });
  expect(Object.keys(oldest.fieldsV1["f:metadata"]["f:labels"])).toEqual([".", "f:first", "f:l1", "f:l2"]);
});

test("applying the same again gives the live object itself", async () => {
  const live = await applyConfiguration(undefined, config({ containers }), by("a"));
  expect(await applyConfiguration(live, config(structuredClone({ containers })), by("a", { time: at(9) }))).toBe(live);
});

test.each([
  ["AXB", "ANB", "AXNB"],
  ["ABX", "BAN", "BXAN"],
  ["AAX", "AN", "ANX"],
])("the live list %s applied with %s becomes %s", async (before, configured, after) => {
  const withEnv = (names) => ({ containers: [{ name: "c", env: [...names].map((name) => ({ name })) }] });
  const live = update(undefined, pod(withEnv(before)), by("a"));
  const applied = await applyConfiguration(live, config(withEnv(configured)), by("b", { force: true }));
  expect(applied.spec.containers[0].env).toEqual(withEnv(after).containers[0].env);
});

test("kubectl inherits what client-side apply set and nobody has changed", async () => {
  const annotations = { [LAST_APPLIED]: JSON.stringify(config({ hostname: "h", subdomain: "old" })) };
  const live = update(undefined, pod({ hostname: "h", subdomain: "s" }, { annotations }), by("client"));
  const apply = (spec, manager) => applyConfiguration(live, config(spec), by(manager));
  await expect(apply({ hostname: "x" }, "other")).rejects.toThrow('conflict with "client" using v1: .spec.hostname');
  const causes = [
    { reason: "FieldManagerConflict", message: 'conflict with "client" using v1', field: ".spec.subdomain" },
  ];
  await expect(apply({ hostname: "x", subdomain: "x" }, "kubectl")).rejects.toThrow(
    expect.objectContaining({ details: { causes } }),
  );
  expect((await apply({ hostname: "x" }, "kubectl")).metadata.annotations[LAST_APPLIED]).toBe(
    '{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p"},"spec":{"hostname":"x"}}\n',
  );
});

test.each([
  [{ x: 1 }, ".spec.x: field not declared in schema"],
  [{ priority: "1" }, ".spec.priority: expected numeric (int or float), got string"],
  [{ hostname: 1 }, ".spec.hostname: expected string, got &value.valueUnstructured{Value:1}"],
  [{ containers: [{ name: "a" }, { name: "a" }] }, '.spec.containers: duplicate entries for key [name="a"]'],
  [{ containers: [null] }, ".spec.containers: element 0: associative list with keys may not have a null element"],
])("refuses to apply %j", async (spec, problem) => {
  const message = `failed to create typed patch object (/p; /v1, Kind=Pod): ${problem}`;
  await expect(applyConfiguration(undefined, config(spec), by("a"))).rejects.toThrow(
    expect.objectContaining({ code: 500, message }),
  );
});
