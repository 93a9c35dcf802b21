import fc from "fast-check";
import { expect, test } from "vitest";
import { DecodeError } from "../model/schema/decode-error.ts";
import { stringifyJson } from "../model/values/json.ts";
import { parseYaml, stringifyYaml } from "./yaml.ts";

test.each([
  ["[y, n, on, Off, oN, ~, Null, nULL]", [true, false, true, false, "oN", null, null, "nULL"]],
  ["[0644, 0o644, 08, 0x1F, -0b11, 1_000, +1, 1e3, .5, 0., -0]", [420, 420, 8, 31, -3, 1000, 1, 1000, 0.5, 0, 0]],
  ["[1:30, 2024-01-01, ., e1, _1, ._5, 0x, 1e999]", ["1:30", "2024-01-01", ".", "e1", "_1", "._5", "0x", "1e999"]],
  ["[9223372036854775807, 1e18]", [2n ** 63n - 1n, 10n ** 18n]],
  ["[!!str 1, !!int '2', !!binary aGk=, !x 5, 'yes']", ["1", 2, "hi", "5", "yes"]],
  ["{1: a, 1.5: b, yes: c, 0x10: d, e: }", { 1: "a", 1.5: "b", true: "c", 16: "d", e: null }],
  [
    "- &b {x: 1, z: 1}\n- &c {x: 2, w: 2}\n- {z: 0, <<: [*b, *c], w: 9}",
    [
      { x: 1, z: 1 },
      { x: 2, w: 2 },
      { x: 1, z: 1, w: 9 },
    ],
  ],
  ["a:\n  b: [\n'x]', # [\n{c: d}\n]\n  e: \"f\ng\"", { a: { b: ["x]", { c: "d" }], e: "f g" } }],
  ["a: 'b'#c", { a: "b" }],
  ['{"a": b}', { a: "b" }],
  ["a: 1\n---\nb: *c", { a: 1 }],
  ["# nothing", null],
])("reads %j as kubectl does", (text, value) => {
  expect(parseYaml(text)).toEqual(value);
});

test.each([
  ["|\n  x", "x"],
  ["|\n  x\n", "x\n"],
  ["|+\n  x", "x"],
  ["|-\n  x", "x"],
  [">\n  x\n  y", "x y"],
  [">+\n  x\n   y", "x\n y"],
  ["|\r\n  x\r\n  y", "x\ny"],
  ["|\n  x\n  ", "x\n"],
  ["|+\n  x\n  ", "x\n"],
  ["|\n  x\n    ", "x\n  "],
  ["|1\n  x", " x"],
  ["|\n  x\n# c", "x\n"],
])("reads the block scalar %j at the end of a text as the API server does", (text, a) => {
  expect(parseYaml(`a: ${text}`)).toEqual({ a });
});

test("reads nesting up to the limit", () => {
  expect(parseYaml(`${"- ".repeat(500)}a`).flat(499)).toEqual(["a"]);
});

const laughs = Array.from({ length: 30 }, (_, level) => `- &a${level + 1} [*a${level}, *a${level}]`);
const tower = Array.from({ length: 600 }, (_, level) => `- &a${level + 1} [*a${level}]`);

test.each([
  ["a: 1\n\tb: 2", "yaml: line 2: found a tab character that violates indentation"],
  ["a: *x", "unknown anchor 'x' referenced"],
  ["a: &x [*x]", "anchor 'x' value contains itself"],
  ["a: .nan", "unsupported value"],
  ["? [a]\n: 1", "invalid map key"],
  ["<<: 1", "map merge requires map"],
  [`- &a0 x\n${laughs.join("\n")}`, "excessive aliasing"],
  [`- &a0 x\n${tower.join("\n")}`, "exceeded max depth"],
  ["[".repeat(600) + "]".repeat(600), "exceeded max depth"],
  ["[".repeat(20_000) + "]".repeat(20_000), "exceeded max depth"],
  [`${"- ".repeat(20_000)}a\n- b`, "exceeded max depth"],
])("refuses case %#", (text, message) => {
  expect(() => parseYaml(text)).toThrow(message);
  expect(() => parseYaml(text)).toThrow(DecodeError);
});

test.each(["a:\n  __proto__: 1\n  __proto__: 2", '{"a": {"__proto__": 1, "__proto__": 2}}'])(
  "reports a duplicate once in %j",
  (text) => {
    const paths = [];
    expect(stringifyJson(parseYaml(text, (path) => paths.push(path)))).toBe('{"a":{"__proto__":2}}');
    expect(paths).toEqual([["a", "__proto__"]]);
  },
);

test("writes as the API server does", () => {
  const s = ["", "yes", "1:30", "2024-01-01", "a\nb", "a: b", " a", "it's", "0644", "-", "a\tb", "a \nb", '"x"', "é😀"];
  expect(stringifyYaml({ s, a10: [[1, 2], [], {}], a2: null, B: 1.5e30, _x: 1e-7, absent: undefined })).toBe(`_x: 1e-07
B: 1.5e+30
a2: null
a10:
- - 1
  - 2
- []
- {}
s:
- ""
- "yes"
- "1:30"
- "2024-01-01"
- |-
  a
  b
- 'a: b'
- ' a'
- it's
- "0644"
- '-'
- "a\\tb"
- "a \\nb"
- '"x"'
- "é\\U0001F600"
`);
});

const syntax = fc.string({
  unit: fc.constantFrom(..."ay01 \n\n\t-:#'\"[]{},&*!|>.<%?é😀\x7f\x85\u2028"),
  maxLength: 14,
});

test("what it writes, it reads back", () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      syntax,
      fc.integer(),
      fc.boolean(),
      fc.array(tie("value")),
      fc.dictionary(syntax, tie("value")),
    ),
  }));
  fc.assert(
    fc.property(value, (each) => void expect(parseYaml(stringifyYaml({ each }))).toEqual({ each })),
    { seed: 1, numRuns: 1000 },
  );
});

test("any text is read or refused", () => {
  const property = fc.property(syntax, syntax, (a, b) => {
    try {
      return parseYaml(a + b) !== undefined;
    } catch (error) {
      return error instanceof DecodeError;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
