import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalize } from "../model/schema/canonical.ts";
import { structSchema } from "../model/schema/schema.ts";
import { applyMergePatch } from "./merge-patch.ts";
import { applyStrategicPatch } from "./strategic-patch.ts";
import { threeWayPatch } from "./three-way.ts";

const schema = structSchema("PodSpec");

test("removes only what the last configuration had", () => {
  const original = { hostname: "h", containers: [{ name: "a", image: "1", tty: true }, { name: "b" }] };
  const live = { ...original, nodeName: "n", containers: [...original.containers, { name: "injected" }] };
  expect(threeWayPatch(original, { containers: [{ name: "c" }, { name: "a", image: "2" }] }, live, schema)).toEqual({
    hostname: null,
    "$setElementOrder/containers": [{ name: "c" }, { name: "a" }],
    containers: [{ name: "c" }, { name: "a", image: "2", tty: null }, { name: "b", $patch: "delete" }],
  });
});

test("a new strategy clears the defaults of the old one", () => {
  const live = { strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: "25%" } } };
  expect(threeWayPatch({}, { strategy: { type: "Recreate" } }, live, structSchema("DeploymentSpec"))).toEqual({
    strategy: { $retainKeys: ["type"], type: "Recreate" },
  });
});

const named = (fields) =>
  fc.uniqueArray(fc.record({ name: fc.constantFrom("a", "b", "c"), ...fields }, { requiredKeys: ["name"] }), {
    selector: ({ name }) => name,
  });
const text = fc.constantFrom("1", "2");
const specs = fc.record(
  {
    hostname: text,
    nodeSelector: fc.dictionary(fc.constantFrom("a", "__proto__"), text),
    containers: named({ image: text, args: fc.array(text), env: named({ value: text }) }),
  },
  { requiredKeys: [] },
);

test.each([
  ["strategic", schema, (live, patch) => applyStrategicPatch(live, patch, schema)],
  ["merge", undefined, applyMergePatch],
])("a %s patch takes an untouched object to the new configuration", (_, patchSchema, apply) => {
  const property = fc.property(specs, specs, (original, modified) => {
    const patched = apply(original, threeWayPatch(original, modified, original, patchSchema));
    expect(JSON.stringify(canonicalize(patched, schema))).toBe(JSON.stringify(canonicalize(modified, schema)));
    expect(threeWayPatch(modified, modified, modified, patchSchema)).toEqual({});
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
