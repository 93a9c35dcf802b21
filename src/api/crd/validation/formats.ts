// The values of `format` that a release knows in a definition's schema.
import { dnsLabel, dnsSubdomain } from "../../../model/values/names.ts";
import { INT32_MAX } from "../../validation/formats.ts";
import { stringFormat } from "../../validation/string-formats.ts";
import { childrenOf, type Props } from "../schema.ts";

const FLOAT_MAX = 3.4028234663852886e38;

const nameFormats = new Map([
  ["k8s-short-name", dnsLabel],
  ["k8s-long-name", dnsSubdomain],
]);
const numberFormats = new Map([
  ["integer", ["int32", "int64"]],
  ["number", ["float", "double"]],
]);

export function textFormat(name: string, minor: number): ((text: string) => boolean) | undefined {
  const format = minor >= 35 ? nameFormats.get(name) : undefined;
  return format ? (text) => format(text).length === 0 : stringFormat(name);
}

/** The format by which values are judged. Before 1.36 that is one for text, on any type. Since then it must suit the type. */
export function formatInForce({ type, format }: Props, minor: number): string | undefined {
  if (!format) return undefined;
  const isForText = minor < 36 || !type || type === "string";
  return (isForText ? textFormat(format, minor) : numberFormats.get(type)?.includes(format)) ? format : undefined;
}

/** Whether a number is one that the schema's type and format can hold. */
export function fitsFormat(value: number | bigint, { type, format }: Props): boolean {
  if (type !== "integer") return type !== "number" || format !== "float" || Math.abs(Number(value)) <= FLOAT_MAX;
  if (format === "int32" && (value > INT32_MAX || value < -INT32_MAX - 1)) return false;
  return typeof value === "bigint" || Number.isSafeInteger(value);
}

function isUnrecognized({ type = "", format }: Props, minor: number): boolean {
  if (!format || minor < 34) return false;
  return type === "string"
    ? !textFormat(format, minor)
    : minor >= 36 && numberFormats.get(type)?.includes(format) === false;
}

export function formatWarnings(schema: Props, minor: number): string[] {
  const own = isUnrecognized(schema, minor) ? [`unrecognized format ${JSON.stringify(schema.format)}`] : [];
  return [...own, ...childrenOf(schema).flatMap((child) => formatWarnings(child, minor))];
}
