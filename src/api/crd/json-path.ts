// The JSONPath of printer columns, which is kubectl's: `.status.conditions[?(@.type=="Ready")].status`.
import { isJsonArray, isJsonObject, type Json, own } from "../../model/values/json.ts";

type Step = (value: Json) => readonly Json[];
export type JsonPath = (root: Json) => readonly Json[];

/** Unions and `..` multiply their matches, and a column shows only the first. */
const MATCHES_MAX = 10_000;
const SOURCE_LENGTH_MAX = 2_000;

const childrenOf: Step = (value) =>
  isJsonArray(value) ? value : isJsonObject(value) ? Object.values(value).filter((item) => item !== undefined) : [];

const descendantsOf: Step = (value) => [value, ...childrenOf(value).flatMap(descendantsOf)];

function field(key: string): Step {
  return (value) => {
    const item = isJsonObject(value) ? own(value, key) : undefined;
    return item === undefined ? [] : [item];
  };
}

function subscript(text: string): Step | undefined {
  if (text === "*") return childrenOf;
  const [, key] = /^'([^']*)'$/.exec(text) ?? [];
  if (key !== undefined) return parseJsonPath(`.${key}`);
  const [isRange, start, colon, end, stride] = /^(-?\d*)(?:(:)(-?\d*)(?::(\d*))?)?$/.exec(text) ?? [];
  if (!isRange) return undefined;
  const from = Number(start);
  const to = colon ? (end ? Number(end) : undefined) : from + 1 || undefined;
  return (value) => (isJsonArray(value) ? value.slice(from, to).filter((_, at) => at % Number(stride || 1) === 0) : []);
}

function union(text: string): Step | undefined {
  const steps = text.split(",").map((part) => subscript(part.trim()));
  return steps.every((step) => step !== undefined) ? (value) => steps.flatMap((step) => step(value)) : undefined;
}

function operand(text: string): Step | undefined {
  if (text.startsWith("@")) return parseJsonPath(text.slice(1));
  if (/^(["']).*\1$/s.test(text)) return () => [text.slice(1, -1)];
  if (text === "true" || text === "false") return () => [text === "true"];
  return /^[+-]?\d+(\.\d+)?$/.test(text) ? () => [Number(text)] : undefined;
}

const comparisons: Readonly<Record<string, (a: string, b: string) => boolean>> = {
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

function filter(text: string): Step | undefined {
  const [, first = text, symbol, second = "@"] = /^([^!<>=]+)([!<>=]+)(.+)$/s.exec(text) ?? [];
  const left = operand(first.trim());
  const right = operand(second.trim());
  const holds = comparisons[symbol ?? "=="];
  if (!left || !right || !holds) return undefined;
  const passes = (item: Json) => {
    const [a] = left(item);
    const [b] = right(item);
    return a !== undefined && (!symbol || (typeof a === typeof b && holds(a as string, b as string)));
  };
  return (value) => (isJsonArray(value) ? value.filter(passes) : []);
}

const stepSyntax = /(\.(?=\.))|\.((?:\\.|[^.[\]\\\s,@${}])*)|\[\?\(((?:"[^"]*"|'[^']*'|[^)"'])*)\)\]|\[([^\]]*)\]|\s/gy;

/** Returns undefined if the path is malformed. */
export function parseJsonPath(source: string): JsonPath | undefined {
  if (source.length > SOURCE_LENGTH_MAX) return undefined;
  const steps: Step[] = [];
  let length = 0;
  for (const [text, descends, name, condition, subscripts] of source.matchAll(stepSyntax)) {
    length += text.length;
    if (descends) steps.push(descendantsOf);
    else if (name) steps.push(name === "*" ? childrenOf : field(name.replace(/\\(.)/g, "$1")));
    else if (condition !== undefined || subscripts !== undefined) {
      const step = condition === undefined ? union(subscripts ?? "") : filter(condition);
      if (!step) return undefined;
      steps.push(step);
    }
  }
  if (length < source.length) return undefined;
  return (root) => steps.reduce<readonly Json[]>((found, step) => found.flatMap(step).slice(0, MATCHES_MAX), [root]);
}
