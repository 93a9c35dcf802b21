// Positions in a string count code points.
import { scan, spend, work } from "../cost.ts";
import { fail } from "../errors.ts";
import type { Library } from "../overloads.ts";
import { type CelList, codePointsOf } from "../values.ts";

function slice(text: string, start: bigint, end?: bigint): string {
  const points = codePointsOf(text);
  for (const index of [start, end ?? start]) {
    if (index < 0 || index > points.length) fail(`index out of range: ${index}`);
  }
  if (start > (end ?? start)) fail(`invalid substring range. start: ${start}, end: ${end}`);
  const part = points.slice(Number(start), Number(end ?? points.length));
  return typeof part === "string" ? part : part.join("");
}

const lengthOf = (text: string) => BigInt(codePointsOf(text).length);

function search(method: "indexOf" | "lastIndexOf") {
  return (text: string, part: string, from?: bigint): bigint => {
    if (from !== undefined && from > lengthOf(text)) return part === "" ? lengthOf(text) : -1n;
    const found = text[method](part, from === undefined ? undefined : slice(text, 0n, from).length);
    return found < 0 ? -1n : lengthOf(text.slice(0, found));
  };
}

/** With a limit, the last part holds the rest. */
function split(text: string, separator: string, limit = -1n): string[] {
  const parts = separator ? text.split(separator) : [...text];
  if (limit < 0 || limit >= parts.length) return parts;
  const kept = Number(limit) - 1;
  return limit === 0n ? [] : [...parts.slice(0, kept), parts.slice(kept).join(separator)];
}

function join(parts: CelList, separator = ""): string {
  const texts = parts.map((part) => (typeof part === "string" ? part : fail("no such overload")));
  work(texts.reduce((length, text) => length + text.length + separator.length, 0) / 10);
  return texts.join(separator);
}

function chargedJoin(parts: CelList, separator?: string): string {
  const text = join(parts, separator);
  spend(scan(codePointsOf(text).length, 2));
  return text;
}

function replace(text: string, old: string, replacement: string, limit = -1n): string {
  const parts = old ? text.split(old) : ["", ...text, ""];
  const count = limit < 0 ? parts.length : Number(limit);
  const rest = parts.length > count + 1 ? old + parts.slice(count + 1).join(old) : "";
  return join(parts.slice(0, count + 1), replacement) + rest;
}

const escapes = new Map([...'\x07\b\f\n\r\t\v\\"'].map((character, index) => [character, `\\${'abfnrtv\\"'[index]}`]));
const isSpace = (character: string | undefined) => /\p{White_Space}/u.test(character ?? "");

function trim(text: string): string {
  let start = 0;
  let end = text.length;
  while (isSpace(text[start])) start++;
  while (end > start && isSpace(text[end - 1])) end--;
  return text.slice(start, end);
}

export const strings: Library = {
  "string#contains(string): bool": (text: string, part: string) => text.includes(part),
  "string#startsWith(string): bool": (text: string, part: string) => text.startsWith(part),
  "string#endsWith(string): bool": (text: string, part: string) => text.endsWith(part),
  "string#charAt(int): string": (text: string, index: bigint) =>
    index === lengthOf(text) ? "" : slice(text, index, index + 1n),
  "string#indexOf(string): int": search("indexOf"),
  "string#indexOf(string, int): int": search("indexOf"),
  "string#lastIndexOf(string): int": search("lastIndexOf"),
  "string#lastIndexOf(string, int): int": search("lastIndexOf"),
  "string#lowerAscii(): string": (text: string) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase()),
  "string#upperAscii(): string": (text: string) => text.replace(/[a-z]+/g, (run) => run.toUpperCase()),
  "string#replace(string, string): string": replace,
  "string#replace(string, string, int): string": replace,
  "string#split(string): list<string>": split,
  "string#split(string, int): list<string>": split,
  "string#substring(int): string": slice,
  "string#substring(int, int): string": slice,
  "string#trim(): string": trim,
  "list<string>#join(): string": chargedJoin,
  "list<string>#join(string): string": chargedJoin,
  "strings.quote(string): string": (text: string) => `"${[...text].map((each) => escapes.get(each) ?? each).join("")}"`,
};
