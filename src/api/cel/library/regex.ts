import { compilePattern } from "../../validation/patterns.ts";
import { work } from "../cost.ts";
import { fail } from "../errors.ts";
import type { Library } from "../overloads.ts";

export function patternOf(source: string) {
  const pattern = compilePattern(source);
  return typeof pattern === "string" ? fail(pattern) : pattern;
}

function patternFor(text: string, source: string) {
  work(Math.ceil((text.length + 1) / 10) * Math.ceil(source.length / 4));
  return patternOf(source);
}

const matches = (text: string, source: string) => patternFor(text, source).test(text);

function findAll(text: string, source: string, limit = -1n): string[] {
  const matcher = patternFor(text, source).matcher(text);
  const found: string[] = [];
  let end = -1;
  while ((limit < 0 || found.length < limit) && matcher.find()) {
    work(1);
    // Go skips an empty match that touches the one before it.
    if (matcher.end() > end) found.push(matcher.group() ?? "");
    end = matcher.end();
  }
  return found;
}

export const regularExpressions: Library = {
  "matches(string, string): bool": matches,
  "string#matches(string): bool": matches,
  "string#find(string): string": (text: string, source: string) => findAll(text, source, 1n)[0] ?? "",
  "string#findAll(string): list<string>": findAll,
  "string#findAll(string, int): list<string>": findAll,
};
