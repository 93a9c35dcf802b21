import fc from "fast-check";
import { expect, test } from "vitest";
import { StatusError } from "../model/meta/errors.ts";
import { applyJsonPatch } from "./json-patch.ts";

const target = { list: [1, 2, 3], map: { a: 1 } };

test.each([
  [{ op: "add", path: "/list/-", value: 9 }, { list: [1, 2, 3, 9] }],
  [{ op: "add", path: "/list/-1", value: 9 }, { list: [1, 2, 3, 9] }],
  [{ op: "add", path: "/list/-4", value: 9 }, { list: [9, 1, 2, 3] }],
  [{ op: "replace", path: "/list/+1", value: 9 }, { list: [1, 9, 3] }],
  [{ op: "remove", path: "/list/-1" }, { list: [1, 2] }],
  [{ op: "replace", path: "/a~1b~0", value: 9 }, { "a/b~": 9 }],
  [{ op: "add", path: "x/new" }, { new: null }],
  [{ op: "copy", from: "/constructor", path: "/new" }, { new: null }],
  [
    { op: "move", from: "/map/a", path: "/list/0" },
    { list: [1, 1, 2, 3], map: {} },
  ],
  [{ op: "test", path: "/absent", value: null }, {}],
])("applies %j", (operation, changes) => {
  expect(applyJsonPatch(target, [operation])).toEqual({ ...target, ...changes });
});

const doublings = Array.from({ length: 30 }, (_, index) => ({ op: "copy", from: "/map", path: `/map/${index}` }));
const deepeningMoves = Array.from({ length: 600 }).flatMap(() => [
  { op: "add", path: "/outer", value: {} },
  { op: "move", from: "/map", path: "/outer/inner" },
  { op: "move", from: "/outer", path: "/map" },
]);

test.each([
  [{}, 400],
  [[1], 400],
  [[null], 422],
  [[{ op: "add", path: "/list/4", value: 1 }], 422],
  [[{ op: "remove", path: "/map/toString" }], 422],
  [[{ op: "move", from: "/absent", path: "/new" }], 422],
  [[{ op: "test", path: "/absent/a", value: null }], 422],
  [[{ op: "add", path: "/__proto__/a", value: 1 }], 422],
  [doublings, 422],
  [deepeningMoves, 422],
  [Array(10_001).fill({}), 413],
])("refuses case %#", (patch, code) => {
  expect(() => applyJsonPatch(target, patch)).toThrow(expect.objectContaining({ code }));
});

test("shares what it leaves alone", () => {
  expect(applyJsonPatch(target, [{ op: "remove", path: "/list/0" }]).map).toBe(target.map);
});

test("a patch gives what its operations give one by one, and changes neither input", () => {
  const path = fc.constantFrom(
    "/list",
    "/list/0",
    "/map",
    "/map/a",
    "/map/b",
    "/map/b/a",
    "/new",
    "/new/a",
    "/__proto__",
  );
  const op = fc.constantFrom("add", "replace", "remove", "copy", "move");
  const operations = fc.array(fc.record({ op, path, from: path, value: fc.constantFrom(1, { a: [] }) }), {
    maxLength: 6,
  });
  const outcome = (apply) => {
    try {
      return JSON.stringify(apply());
    } catch (error) {
      if (error instanceof StatusError) return error.code;
      throw error;
    }
  };
  const property = fc.property(operations, (patch) => {
    const inputs = JSON.stringify([target, patch]);
    const stepwise = outcome(() => patch.reduce((value, operation) => applyJsonPatch(value, [operation]), target));
    expect(outcome(() => applyJsonPatch(target, patch))).toBe(stepwise);
    expect(JSON.stringify([target, patch])).toBe(inputs);
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
