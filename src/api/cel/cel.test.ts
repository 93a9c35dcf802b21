import fc from "fast-check";
import { expect, test } from "vitest";
import { NEWEST_MINOR } from "../../model/release/release.ts";
import { Budget } from "./cost.ts";
import { compile } from "./index.ts";
import { fromJson } from "./json-values.ts";
import { DYN } from "./types.ts";

const seeded = { seed: 34, numRuns: 1_000 };

function evaluate(source, self = null) {
  const program = compile(source, { self: DYN }, { minor: NEWEST_MINOR });
  return typeof program === "string" ? { refusal: program } : program.evaluate(() => fromJson(self), new Budget());
}

const overLimit = { error: "operation cancelled: actual cost limit exceeded", isOverLimit: true };

test("any string survives being written as a literal", () => {
  const escaped = (text) => [...text].map((each) => `\\U${each.codePointAt(0).toString(16).padStart(8, "0")}`).join("");
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), (text) => {
      expect(evaluate(`'${escaped(text)}'`)).toEqual({ value: text });
      expect(evaluate(evaluate("strings.quote(self)", text).value)).toEqual({ value: text });
    }),
    seeded,
  );
});

test("operators bind as they do in arithmetic", () => {
  const term = fc.tuple(fc.constantFrom("+", "-", "*"), fc.integer({ min: -99, max: 99 }));
  fc.assert(
    fc.property(fc.array(term, { maxLength: 8 }), (terms) => {
      const products = [1n];
      for (const [operator, number] of terms) {
        products.push(BigInt(number) * (operator === "*" ? products.pop() : operator === "-" ? -1n : 1n));
      }
      expect(evaluate(`1 ${terms.flat().join(" ")}`)).toEqual({ value: products.reduce((a, b) => a + b) });
    }),
    seeded,
  );
});

test("any run of tokens is refused, fails or has a value, and nothing throws", () => {
  const pieces = `self self.a 1 2u 1.5 'a' b'a' null true [ ] { } ( ) ) , . .? ? : + - / % == < in && ! ' \\ """ has(
    dyn( int( size( .all(x, .map(x, x .matches( .format( .split( .orValue( duration( quantity( url( cidr( semver(`;
  const source = fc.array(fc.constantFrom(...pieces.split(/\s+/)), { maxLength: 7 }).map((list) => list.join(" "));
  fc.assert(
    fc.property(source, fc.jsonValue(), (text, self) => {
      expect(["refusal", "error", "value"]).toContain(Object.keys(evaluate(text, self))[0]);
    }),
    { ...seeded, numRuns: 20_000 },
  );
});

test.each([
  ["duration", "string(duration(self))", ["1", "0", ".", "h", "ms", "s", "-"]],
  ["ip", "string(ip(self))", ["1", "0", "a", "::", ":", "192.0.2.1"]],
  ["cidr", "string(cidr(self))", ["::", "1", "/", "24", "192.0.2.1"]],
  ["timestamp", "string(timestamp(self))", ["2030-01-02T03:04:05", ".5", "0", "Z", "+01:00"]],
])("text that reads as a %s is written back as the same one", (type, rewrite, pieces) => {
  let accepted = 0;
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 4 }), (parts) => {
      const { value } = evaluate(rewrite, parts.join(""));
      if (value === undefined) return;
      accepted++;
      expect(evaluate(`${type}(self[0]) == ${type}(self[1])`, [value, parts.join("")])).toEqual({ value: true });
    }),
    { ...seeded, numRuns: 3_000 },
  );
  expect(accepted).toBeGreaterThan(0);
});

test.each(["(", "[", "!", "-", "1 + ", "self.", "true ? 1 : "])(
  "%s repeated is refused before the stack runs out",
  (piece) => {
    expect(evaluate(`${piece.repeat(5_000)}self`).refusal).toContain("nests too deeply");
  },
);

test.each([
  ["nested loops", "self.all(a, self.all(b, self.all(c, true)))"],
  ["a string that doubles", `['aa']${".map(s, s + s)".repeat(60)}.size() == 1`],
  ["a replacement that squares", `['aaaa']${".map(s, s.replace('a', s))".repeat(9)}.size() == 1`],
  ["equality of a list that doubles", `[dyn(1)]${".map(l, dyn([l, l]))".repeat(60)}.all(l, l == l)`],
  ["errors that || would absorb", "self.all(a, self.all(b, self.all(c, 1 / 0 == 1 || true)))"],
])("the cost limit stops %s", (_, source) => {
  expect(evaluate(source, new Array(500).fill(1))).toEqual(overLimit);
});

test("a type that doubles is refused", () => {
  const doubled = `[1]${".map(a, {a: a})".repeat(60)}`;
  expect(evaluate(`${doubled} == ${doubled}`).refusal).toContain("too complex");
});

test("a pattern that would backtrack for ever does not", () => {
  expect(evaluate("self.matches('^(a+)+$')", `${"a".repeat(5_000)}!`)).toEqual({ value: false });
});

test("__proto__ and constructor are ordinary keys, and large integers stay exact", () => {
  const self = { ...JSON.parse('{"__proto__": 1}'), large: 9007199254740993n };
  const source = "self['__proto__'] == 1 && !has(self.constructor) && self.large % 2 == 1";
  expect(evaluate(source, self)).toEqual({ value: true });
});
