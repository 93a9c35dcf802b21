import fc from "fast-check";
import { expect, test } from "vitest";
import { StatusError } from "../model/meta/errors.ts";
import { structSchema } from "../model/schema/schema.ts";
import recorded from "./strategic-patch.recorded.json" with { type: "json" };
import { applyStrategicPatch } from "./strategic-patch.ts";

test.each(recorded)("orders a list as the reference does, case %#", ({ struct, target, patch, answer }) => {
  const apply = () => applyStrategicPatch(target, patch, structSchema(struct));
  if (typeof answer === "string") return expect(apply).toThrow(answer);
  const { env, finalizers } = apply();
  const stored = env?.map(({ name, value }) => ({ name, value: value ?? undefined })) ?? finalizers ?? [];
  expect(stored).toEqual(answer);
});

const schema = structSchema("PodSpec");
const spec = {
  containers: [{ name: "a", args: ["x"] }, { name: "b" }],
  nodeSelector: { a: "1" },
  volumes: [{ name: "v", emptyDir: {} }],
};

test.each([
  [{ nodeSelector: { $patch: "replace", b: "2" } }, { nodeSelector: { b: "2" } }],
  [{ nodeSelector: { $patch: "delete" } }, { nodeSelector: {} }],
  [{ volumes: [{ $retainKeys: ["name", "nfs"], name: "v", nfs: {} }] }, { volumes: [{ name: "v", nfs: {} }] }],
  [{ containers: [{ name: "a", args: ["y"] }] }, { containers: [{ name: "a", args: ["y"] }, { name: "b" }] }],
  [
    {
      initContainers: [
        { name: "i", $patch: "delete" },
        { name: "j", args: null },
      ],
    },
    { initContainers: [{ name: "j" }] },
  ],
])("applies %j", (patch, changes) => {
  expect(applyStrategicPatch(spec, patch, schema)).toEqual({ ...spec, ...changes });
});

test.each([
  [{ $patch: "x" }, 500, "unknown patch type: x in map: map[$patch:x]"],
  [{ $retainKeys: ["a"], hostPID: true }, 400, "invalid patch format of retainKeys"],
  [{ $deleteFromPrimitiveList: [] }, 400, "invalid patch format of primitive list"],
  [{ containers: [{ image: "x" }] }, 500, "map: map[image:x] does not contain declared merge key: name"],
  [{ containers: [{ $patch: "merge" }] }, 500, "merging lists cannot yet be specified in the patch"],
  [{ "$setElementOrder/containers": 1 }, 500, "expected a []interface {}, but received a int64"],
])("refuses %j", (patch, code, message) => {
  expect(() => applyStrategicPatch(spec, patch, schema)).toThrow(expect.objectContaining({ code, message }));
});

test("a patch that changes nothing gives the target itself", () => {
  expect(applyStrategicPatch(spec, structuredClone(spec), schema)).toBe(spec);
});

test("any patch is applied or refused, and leaves the target alone", () => {
  const key = fc.constantFrom(
    "containers",
    "name",
    "args",
    "nodeSelector",
    "__proto__",
    "$patch",
    "$retainKeys",
    "$setElementOrder/containers",
    "$deleteFromPrimitiveList/args",
  );
  const { object } = fc.letrec((tie) => ({
    object: fc.dictionary(key, tie("value"), { maxKeys: 2 }),
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, 1, "a", "delete", "replace"),
      fc.array(tie("value"), { maxLength: 2 }),
      tie("object"),
    ),
  }));
  const before = structuredClone(spec);
  const property = fc.property(object, (patch) => {
    try {
      applyStrategicPatch(spec, patch, schema);
    } catch (error) {
      expect(error).toBeInstanceOf(StatusError);
    }
    expect(spec).toEqual(before);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
