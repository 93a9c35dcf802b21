import { expect, test } from "vitest";
import { applyMergePatch } from "./merge-patch.ts";

test("drops nulls where upstream does", () => {
  const list = [{ a: null }, null];
  const patched = applyMergePatch(
    { l: [1], o: { a: 1 }, s: "x", gone: 1 },
    { l: list, o: list, s: { a: null }, gone: null },
  );
  expect(patched).toEqual({ l: [{}, null], o: list, s: {} });
});

test("a patch that changes nothing gives the target itself", () => {
  const target = { a: { b: [1], c: 2n ** 60n } };
  expect(applyMergePatch(target, { a: { b: [1], c: 2n ** 60n, constructor: null } })).toBe(target);
});

test("__proto__ is a key like any other", () => {
  const patched = applyMergePatch(JSON.parse('{"__proto__":{"a":1}}'), JSON.parse('{"__proto__":{"b":2}}'));
  expect(JSON.stringify(patched)).toBe('{"__proto__":{"a":1,"b":2}}');
});

test.each([
  [null, "Invalid JSON Patch"],
  [[], "error decoding patch: json: cannot unmarshal array into Go value of type map[string]interface {}"],
])("refuses %j", (patch, message) => {
  expect(() => applyMergePatch({}, patch)).toThrow(expect.objectContaining({ code: 400, message }));
});
