import { isUtf8 } from "node:buffer";
import { fail } from "../errors.ts";
import { forEachType, type Library } from "../overloads.ts";
import { checkedInt, checkedUint, typeNameOf, type Value } from "../values.ts";

const cannot = (from: string, to: string) => fail(`type conversion error from '${from}' to '${to}'`);
const truncated = (value: number) => (Number.isFinite(value) ? BigInt(Math.trunc(value)) : fail("integer overflow"));

/** As Go's `%g` writes it: the shortest digits, with an exponent outside 1e-4 to 1e21. */
export function formatDouble(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf";
  const size = Math.abs(value);
  if (size === 0 || (size >= 1e-4 && size < 1e6)) return String(value);
  return value.toExponential().replace(/e([+-])(\d)$/, "e$10$2");
}

function parseDouble(text: string): number {
  if (/^[+-]?inf(inity)?$/i.test(text)) return Number(`${text[0] === "-" ? "-" : ""}Infinity`);
  if (/^nan$/i.test(text)) return Number.NaN;
  const isDecimal = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) && Number.isFinite(Number(text));
  return isDecimal ? Number(text) : cannot("string", "double");
}

function parseInteger(text: string, type: "int" | "uint"): bigint {
  const syntax = type === "int" ? /^[+-]?\d{1,64}$/ : /^\d{1,64}$/;
  const value = syntax.test(text) ? BigInt(text) : cannot("string", type);
  return (type === "int" ? BigInt.asIntN : BigInt.asUintN)(64, value) === value ? value : cannot("string", type);
}

export const textOf = (bytes: Uint8Array) =>
  isUtf8(bytes) ? Buffer.from(bytes).toString() : fail("invalid UTF-8 in bytes, cannot convert to string");

export const conversions: Library = {
  ...forEachType(["bool", "int", "uint", "double", "string", "bytes", "duration", "timestamp"], (type) => ({
    [`${type}(${type}): ${type}`]: (value: unknown) => value,
  })),
  "dyn(A): dyn": (value: Value) => value,
  "type(A): type": typeNameOf,
  "int(uint): int": checkedInt,
  "int(double): int": (value: number) => checkedInt(truncated(value)),
  "int(string): int": (text: string) => parseInteger(text, "int"),
  "uint(int): uint": checkedUint,
  "uint(double): uint": (value: number) => checkedUint(value < 0 ? -1n : truncated(value)),
  "uint(string): uint": (text: string) => parseInteger(text, "uint"),
  "double(int): double": Number,
  "double(uint): double": Number,
  "double(string): double": parseDouble,
  "string(bool): string": String,
  "string(int): string": String,
  "string(uint): string": String,
  "string(double): string": formatDouble,
  "string(bytes): string": textOf,
  "bytes(string): bytes": (text: string) => Buffer.from(text),
  "bool(string): bool": (text: string) =>
    /^(1|t|T|true|True|TRUE)$/.test(text) ||
    (/^(0|f|F|false|False|FALSE)$/.test(text) ? false : cannot("string", "bool")),
};
