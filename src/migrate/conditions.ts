// Decides a template's conditions as far as they follow from the release alone.

import satisfies from "semver/functions/satisfies.js";
import validRange from "semver/ranges/valid.js";
import { type ApiType, findUnservedApi, outdatedVersions, servedTypesOf } from "../model/release/api-versions.ts";

/** Undefined if it depends on a chart's values, or on anything else that only rendering shows. */
type Truth = boolean | undefined;
type Expression = string | Expression[];

const blockAction = /\{\{-?\s*(if|else if|else|end|range|with|define|block)\b(.*?)-?\}\}/gs;

const isNamed = ({ apiVersion, kind }: ApiType, name: string) =>
  name === apiVersion || name === `${apiVersion}/${kind}`;

/** The types that a name in `.Capabilities.APIVersions` stands for, if the release serves none of them any more. */
export function removedTypesNamed(name: string, target: number): ApiType[] {
  const named = outdatedVersions.filter((type) => isNamed(type, name));
  const isGone = named.every((type) => findUnservedApi(type, target)) && named.some(({ since = 0 }) => since <= target);
  return isGone ? named : [];
}

function parse(text: string): Expression {
  const open: Expression[][] = [[]];
  for (const [token] of text.matchAll(/"[^"]*"|[()]|[^\s()]+/g)) {
    const group = token === ")" && open.length > 1 ? open.pop() : undefined;
    if (token === "(") open.push([]);
    else open.at(-1)?.push(group ?? token);
  }
  return open[0] ?? [];
}

const literalOf = (expression: Expression | undefined) => /^"(.*)"$/.exec(String(expression))?.[1];
const not = (truth: Truth) => (truth === undefined ? undefined : !truth);
const any = (truths: readonly Truth[]) =>
  truths.includes(true) ? true : truths.includes(undefined) ? undefined : false;

function isServed(name: string, target: number): Truth {
  if (removedTypesNamed(name, target).length > 0) return false;
  return servedTypesOf(target).some((type) => isNamed(type, name)) || undefined;
}

/** Helm's constraints are npm's, but for their commas and the `-0` that lets a vendor's suffix pass. */
function meets(constraint: string, target: number): Truth {
  const range = validRange(constraint.replace(/-0\b/g, "").replaceAll(",", " "));
  const [first, late] = [0, 99].map((patch) => range !== null && satisfies(`1.${target}.${patch}`, range));
  return range !== null && first === late ? first : undefined;
}

function truthOf(expression: Expression, target: number): Truth {
  const [head, ...operands] = typeof expression === "string" || expression.includes("|") ? [] : expression;
  if (head === undefined) return undefined;
  if (typeof head !== "string") return truthOf(head, target);
  const truths = () => operands.map((operand) => truthOf(operand, target));
  if (head === "not") return not(truths()[0]);
  if (head === "or") return any(truths());
  if (head === "and") return not(any(truths().map(not)));
  const literal = literalOf(operands[0]);
  if (literal === undefined) return undefined;
  if (head.endsWith(".Capabilities.APIVersions.Has")) return isServed(literal, target);
  const isOfRelease = /^[$\w.]*\.Capabilities\.KubeVersion\.(Git)?Version$/.test(String(operands[1]));
  return head === "semverCompare" && isOfRelease ? meets(literal, target) : undefined;
}

/** Returns a function that tells whether the text at an offset is in a branch that the release never takes. */
export function unreachableIn(template: string, target: number): (offset: number) => boolean {
  const open: { isTaken: boolean; isDead: boolean }[] = [];
  const changes = [...template.matchAll(blockAction)].map(({ index, 1: keyword = "", 2: condition = "" }) => {
    const truth = keyword.endsWith("if") ? truthOf(parse(condition), target) : undefined;
    const wasTaken = /^(else|end)/.test(keyword) && open.pop()?.isTaken === true;
    if (keyword !== "end") open.push({ isTaken: wasTaken || truth === true, isDead: wasTaken || truth === false });
    return { index, isDead: open.some(({ isDead }) => isDead) };
  });
  return (offset) => changes.findLast(({ index }) => index < offset)?.isDead ?? false;
}
