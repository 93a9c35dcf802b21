import fc from "fast-check";
import { expect, test } from "vitest";
import { StatusError } from "./errors.ts";
import { parseFieldSelector } from "./field-selector.ts";
import { formatSelector, matchesSelector, parseSelector } from "./label-selector.ts";

const labels = { tier: "web", size: "3", empty: "" };

test.each([
  ["", true],
  ["tier=web,size", true],
  ["tier == db", false],
  ["tier!=db", true],
  ["absent notin (a)", true],
  ["absent!=a", true],
  ["tier in (db, web)", true],
  ["empty=", true],
  ["empty in ()", true],
  ["!tier", false],
  ["constructor", false],
  ["size>2,size<4", true],
])("%j matches: %s", (text, matches) => {
  expect(matchesSelector(labels, parseSelector(text))).toBe(matches);
});

test.each([
  ["a b", "unable to parse requirement: found 'b', expected: in, notin, =, ==, !=, gt, lt"],
  ["a=b,", "found '', expected: identifier after ','"],
  ["!a=b", "found '=', expected: ',' or 'end of string'"],
  ["a=b c", "found 'c', expected: ',' or 'end of string'"],
  ...["a in b", "a in (b", "=b", "a>x", "-a"].map((text) => [text, "unable to parse requirement"]),
])("%j is a bad request", (text, message) => {
  expect(() => parseSelector(text)).toThrow(message);
});

test("an absent selector matches nothing, and an empty one everything", () => {
  expect([matchesSelector(labels, undefined), matchesSelector(labels, {})]).toEqual([false, true]);
});

test("any text is refused, or read as something that is read the same once written", () => {
  const texts = fc
    .array(fc.constantFrom("a", "b/c", "1", " in ", " notin ", "(", ")", ",", "=", "!=", "!", ">", " "))
    .map((parts) => parts.join(""));
  const roundTrips = (text) => {
    let written = "";
    try {
      written = formatSelector(parseSelector(text));
    } catch (error) {
      return error instanceof StatusError;
    }
    return formatSelector(parseSelector(written)) === written;
  };
  fc.assert(fc.property(texts, roundTrips), { seed: 1, numRuns: 2_000 });
});

test("field selectors unescape their values", () => {
  expect(parseFieldSelector("a=x\\,y,b!=,c==\\=")).toEqual([
    { field: "a", equals: true, value: "x,y" },
    { field: "b", equals: false, value: "" },
    { field: "c", equals: true, value: "=" },
  ]);
  for (const text of ["a", "a=b=c", "a=\\x"]) expect(() => parseFieldSelector(text)).toThrow(StatusError);
});

test("any value survives a field selector once it is escaped, and any text is read or refused", () => {
  const texts = fc.string({ unit: fc.constantFrom("a", "=", "!", ",", "\\", " ", "é") });
  const property = fc.property(texts, (text) => {
    const escaped = text.replace(/[\\,=]/g, "\\$&");
    expect(parseFieldSelector(`a!=${escaped}`)).toEqual([{ field: "a", equals: false, value: text }]);
    try {
      return Array.isArray(parseFieldSelector(text));
    } catch (error) {
      return error instanceof StatusError;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1_000 });
});
