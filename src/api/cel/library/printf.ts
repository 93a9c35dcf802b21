// `"%s has %d".format([name, count])`.
import { compareText } from "../../../model/values/json.ts";
import { work } from "../cost.ts";
import { fail } from "../errors.ts";
import type { Library } from "../overloads.ts";
import { Boxed, type CelList, isList, Mapping, numberIn, Optional, typeNameOf, unbox, type Value } from "../values.ts";
import { formatDouble, textOf } from "./conversions.ts";
import { formatDuration, formatTimestamp } from "./time.ts";

const PRECISION_MAX = 100;

function plain(value: Value): string {
  work(typeof value === "string" ? 1 + value.length / 10 : 1);
  if (isList(value)) return `[${value.map(nested).join(", ")}]`;
  if (value instanceof Mapping) {
    const entries = value.keys().map((key) => `${nested(key)}:${nested(value.get(key) ?? null)}`);
    return `{${entries.sort(compareText).join(", ")}}`;
  }
  if (typeof value === "number") return formatDouble(value);
  if (value instanceof Uint8Array) return textOf(value);
  const type = typeNameOf(value);
  const content = unbox(value);
  if (type === "timestamp") return formatTimestamp(content as bigint);
  if (type === "duration") return formatDuration(content as bigint);
  const isOpaque = value instanceof Optional || (value instanceof Boxed && type !== "uint" && type !== "type");
  return isOpaque ? fail(`error during formatting: %s cannot take ${type}`) : String(content);
}

/** Inside a list or a map, a value is written as an expression would have it. */
function nested(value: Value): string {
  const type = typeNameOf(value);
  if (type === "string" || type === "bytes") return `${type === "bytes" ? "b" : ""}${JSON.stringify(plain(value))}`;
  if (type === "timestamp" || type === "duration") return `${type}("${plain(value)}")`;
  return typeof value === "number" ? value.toFixed(6) : plain(value);
}

const radixes: Readonly<Record<string, number>> = { d: 10, b: 2, o: 8, x: 16, X: 16 };

function clause(verb: string, digits: number, value: Value): string | undefined {
  if (verb === "s") return plain(value);
  if (typeof value === "number") {
    if (verb === "e") return value.toExponential(digits).replace(/e([+-])(\d)$/, "e$10$2");
    const fixed = { minimumFractionDigits: Math.min(digits, 20), maximumFractionDigits: Math.min(digits, 20) };
    return verb === "f" ? value.toLocaleString("en-US", fixed) : undefined;
  }
  const radix = radixes[verb];
  if (verb === "b" && typeof value === "boolean") return value ? "1" : "0";
  const isText = radix === 16 && (typeof value === "string" || value instanceof Uint8Array);
  const text = isText ? Buffer.from(value).toString("hex") : radix && numberIn(value)?.toString(radix);
  return text === 0 ? undefined : verb === "X" ? text?.toUpperCase() : text;
}

function format(template: string, args: CelList): string {
  let index = 0;
  return template.replace(/%(?:\.(\d+))?(.?)/gs, (_, precision: string | undefined, verb: string) => {
    if (verb === "%") return verb;
    const value = args[index++];
    if (value === undefined) return fail(`index ${index - 1} out of range`);
    const text = clause(verb, Math.min(Number(precision ?? 6), PRECISION_MAX), value);
    work((text?.length ?? 0) / 10);
    return text ?? fail(`error during formatting: %${verb} cannot take ${typeNameOf(value)}`);
  });
}

export const printf: Library = { "string#format(list<dyn>): string": format };
