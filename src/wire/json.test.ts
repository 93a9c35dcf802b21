import fc from "fast-check";
import { expect, test } from "vitest";
import { DecodeError } from "../model/schema/decode-error.ts";
import { DEPTH_MAX, stringifyJson } from "../model/values/json.ts";
import { parseJson, parseServedJson } from "./json.ts";
import { JsonReader } from "./json-reader.ts";

test.each([
  ["9007199254740991", 9007199254740991],
  ["9007199254740993", 9007199254740993n],
  ["-9223372036854775808", -(2n ** 63n)],
  ["9223372036854775808", 2 ** 63],
  ["1e3", 1000],
  ["-0", 0],
  ['"\\ud800 \\ud83d\\ude00"', "\ufffd 😀"],
])("reads %s", (text, value) => {
  expect(parseJson(`[${text}]`)).toEqual([value]);
});

test.each([
  ["", "unexpected end of JSON input"],
  ['{"a" 1}', "invalid character '1' after object key"],
  ['{"a":1 2}', "invalid character '2' after object key:value pair"],
  ["[1 2]", "invalid character '2' after array element"],
  ['{"a":1,}', "invalid character '}' looking for beginning of object key string"],
  ['{"a":tru}', "invalid character '}' in literal true (expecting 'e')"],
  ['{"a":1.}', "invalid character '}' after decimal point in numeric literal"],
  ['"\\x"', "invalid character 'x' in string escape code"],
  ['"\n"', "invalid character '\\n' in string literal"],
  ["'", "invalid character '\\'' looking for beginning of value"],
  ["{} x", "invalid character 'x' after top-level value"],
  ["[1e999]", "json: cannot unmarshal number 1e999 into Go value of type float64"],
])("refuses %j in upstream's words", (text, message) => {
  expect(() => parseJson(text)).toThrow(message);
});

test.each([
  ['{"a":[{"b":1,"b" :2}]}', [["a", 0, "b"]]],
  ['{"a\\\\":1,"a\\\\":2}', [["a\\"]]],
  ['{"a":1,"\\u0061":2}', [["a"]]],
  ['{"__proto__":1,"__proto__":2}', [["__proto__"]]],
  ['{"a":"{\\"a\\":1}","constructor":":"}', []],
])("finds the duplicates of %s", (text, expected) => {
  const paths = [];
  expect(stringifyJson(parseJson(text, (path) => paths.push(path)))).toBe(JSON.stringify(JSON.parse(text)));
  expect(paths).toEqual(expected);
});

test("bounds nesting, with room for what a server adds", () => {
  const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
  expect(stringifyJson(parseJson(nested(DEPTH_MAX)))).toBe(nested(DEPTH_MAX));
  expect(() => parseJson(nested(DEPTH_MAX + 1))).toThrow("exceeded max depth");
  expect(() => parseJson(nested(1e6))).toThrow("exceeded max depth");
  expect(parseServedJson(nested(DEPTH_MAX + 10))).toHaveLength(1);
});

test("JsonReader accepts and refuses the same texts as JSON.parse", () => {
  const damage = fc.constantFrom("", ...'{}[]",:\\-0.e tnu');
  const property = fc.property(fc.json(), fc.nat(), damage, (json, position, character) => {
    const at = position % (json.length + 2);
    const text = json.slice(0, at) + character + json.slice(at + 1);
    const read = () => new JsonReader(text, DEPTH_MAX).document();
    let expected: string;
    try {
      expected = JSON.stringify(JSON.parse(text));
    } catch {
      return void expect(read).toThrow(DecodeError);
    }
    fc.pre(!/\d{16}|e\+?\d{3}/.test(text));
    expect(stringifyJson(read())).toBe(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
