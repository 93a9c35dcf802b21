import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJsonPath } from "./json-path.ts";
import { parseFieldPath } from "./schema.ts";

const seeded = { seed: 34, numRuns: 2_000 };
const sample = {
  labels: { "app.example/name": "web" },
  items: [
    { type: "Ready", count: 1 },
    { type: "A (b)", count: 5, extra: { deep: true } },
  ],
};

test.each([
  [".labels.app\\.example/name", ["web"]],
  [".labels['app\\.example/name']", ["web"]],
  [".items[-1].count", [5]],
  [".items[*].count", [1, 5]],
  [".items[1,0].count", [5, 1]],
  [".items[:1].type", ["Ready"]],
  ['.items[?(@.type=="Ready")].count', [1]],
  [".items[?(@.type == 'A (b)')].count", [5]],
  [".items[?(@.count>1)].count", [5]],
  [".items[?(@.extra)].count", [5]],
  ["..deep", [true]],
  [".constructor", []],
  [".items[", undefined],
  [".items[?(@.a=1)]", undefined],
])("%s", (path, found) => {
  expect(parseJsonPath(path)?.(sample)).toEqual(found);
});

test("any key can be reached once it is escaped", () => {
  fc.assert(
    fc.property(fc.array(fc.string({ minLength: 1 }), { minLength: 1, maxLength: 4 }), (keys) => {
      const escaped = keys.map((key) => key.replace(/\W/g, "\\$&"));
      const nested = keys.reduceRight((value, key) => ({ [key]: value }), 1);
      expect(parseJsonPath(`.${escaped.join(".")}`)(nested)).toEqual([1]);
      expect(parseFieldPath(escaped.map((key) => `['${key}']`).join(""))).toEqual(keys);
    }),
    seeded,
  );
});

test("any text is refused, or finds a bounded number of values", () => {
  const piece = fc.constantFrom(...". .. [ ] [?( )] @ * , : ' \" \\ == < 0 -1 items type [0,0,0]".split(" "));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => {
      expect(parseJsonPath(pieces.join(""))?.(sample).length ?? 0).toBeLessThanOrEqual(10_000);
    }),
    seeded,
  );
});
