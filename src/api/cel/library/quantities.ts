// A quantity is held as its billionths.
import { parseQuantity } from "../../../model/values/quantity.ts";
import { fail } from "../errors.ts";
import type { Library } from "../overloads.ts";
import { compareNumbers } from "../values.ts";
import { comparisons } from "./operators.ts";

const UNIT = 10n ** 9n;

const isInteger = (nanos: bigint) => nanos % UNIT === 0n && BigInt.asIntN(64, nanos / UNIT) === nanos / UNIT;

export const quantities: Library = {
  "quantity(string): Quantity": (text: string) =>
    parseQuantity(text)?.nanos ??
    fail("quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'"),
  "isQuantity(string): bool": (text: string) => parseQuantity(text) !== undefined,
  "sign(Quantity): int": (nanos: bigint) => BigInt(compareNumbers(nanos, 0)),
  "Quantity#isInteger(): bool": isInteger,
  "Quantity#asInteger(): int": (nanos: bigint) =>
    isInteger(nanos) ? nanos / UNIT : fail("cannot convert value to integer"),
  "Quantity#asApproximateFloat(): double": (nanos: bigint) => Number(`${nanos}e-9`),
  "Quantity#add(Quantity): Quantity": (a: bigint, b: bigint) => a + b,
  "Quantity#add(int): Quantity": (a: bigint, b: bigint) => a + b * UNIT,
  "Quantity#sub(Quantity): Quantity": (a: bigint, b: bigint) => a - b,
  "Quantity#sub(int): Quantity": (a: bigint, b: bigint) => a - b * UNIT,
  ...comparisons("Quantity", compareNumbers),
};
