import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalScalar } from "../schema/scalars.ts";
import { addQuantities, formatQuantity, milliOf, nanosOf, unitsOf } from "./quantity.ts";

// What the reference answers for each spelling in a ResourceList; null where it refuses.
const answers = [
  ["0.5", "500m"],
  ["1024Mi", "1Gi"],
  ["2000m", "2"],
  ["1.5Gi", "1536Mi"],
  ["12e6", "12e6"],
  ["12E6", "12E6"],
  ["1e3", "1e3"],
  ["1.5e3", "1500"],
  ["100e-3", "100e-3"],
  ["0.0001", "1m"],
  ["0.5Ki", "512"],
  ["3.0", "3"],
  ["1500k", "1500k"],
  ["+1", "+1"],
  ["1.500", "1.500"],
  ["01", "01"],
  ["1.", "1."],
  [".", "0"],
  [" 1 ", "1"],
  ["1000Ki", "1000Ki"],
  ["8Ki", "8Ki"],
  ["7Ki", "7Ki"],
  ["0.1Ki", "102400m"],
  ["1n", "1m"],
  ["0", "0"],
  ["0Gi", "0"],
  ["1e0", "1e0"],
  ["16Ei", "9223372036854775807"],
  ["123456789012345678901", "123456789012345678901"],
  ["1GB", null],
  ["1ki", null],
  ["1K", null],
  ["", null],
  ["1e", null],
  ["1.1.1", null],
  ["Mi", "0"],
  ["1 Gi", null],
  ["0.000001k", "1m"],
];

test.each(answers)("%j is stored as %j", (text, answer) => {
  expect(canonicalScalar(text, { type: "quantity", roundsToMilli: true }) ?? null).toBe(answer);
});

test("amounts round up, and a sum keeps the notation of its first term", () => {
  expect([milliOf("0.0001"), unitsOf("1.5"), unitsOf("1Ki")]).toEqual([1, 2, 1024]);
  expect([addQuantities("1Gi", "512Mi"), addQuantities("0", "1Ki"), addQuantities("1", "250m", -1)]).toEqual([
    "1536Mi",
    "1Ki",
    "750m",
  ]);
});

test("every amount survives being written and read", () => {
  const quantities = fc.record({
    nanos: fc.bigInt(-(10n ** 26n), 10n ** 26n),
    format: fc.constantFrom("binary", "decimal", "exponent"),
  });
  fc.assert(
    fc.property(quantities, (quantity) => nanosOf(formatQuantity(quantity)) === quantity.nanos),
    { seed: 1 },
  );
});

test("an exponent too large to multiply out is refused", () => {
  expect(canonicalScalar("1e999999999", { type: "quantity" })).toBeUndefined();
});

test("an amount past the largest suffix keeps its value, where the reference turns it into 1", () => {
  expect(canonicalScalar("1000E", { type: "quantity" })).toBe("1000E");
});
