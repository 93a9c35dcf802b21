import type { LabelSelector, LabelSelectorRequirement } from "../generated/types.ts";
import { compareText, own } from "../values/json.ts";
import { labelValue, qualifiedName } from "../values/names.ts";
import { badRequest } from "./errors.ts";
import type { StringMap } from "./object.ts";

export function matchesRequirement(labels: StringMap | undefined, requirement: LabelSelectorRequirement): boolean {
  const { key, operator, values = [] } = requirement;
  const value = own(labels, key);
  switch (operator) {
    case "In":
      return value !== undefined && values.includes(value);
    case "NotIn":
      return value === undefined || !values.includes(value);
    case "Exists":
      return value !== undefined;
    case "DoesNotExist":
      return value === undefined;
    case "Gt":
      return isInteger(value) && isInteger(values[0]) && BigInt(value) > BigInt(values[0]);
    case "Lt":
      return isInteger(value) && isInteger(values[0]) && BigInt(value) < BigInt(values[0]);
    default:
      return false;
  }
}

const isInteger = (text: string | undefined): text is string => /^[+-]?\d+$/.test(text ?? "");

export function hasLabels(labels: StringMap | undefined, wanted: StringMap | undefined): boolean {
  for (const key in wanted) if (own(labels, key) !== wanted[key]) return false;
  return true;
}

/** An absent selector matches nothing, and an empty one matches everything. */
export function matchesSelector(labels: StringMap | undefined, selector: LabelSelector | null | undefined): boolean {
  if (!selector || !hasLabels(labels, selector.matchLabels)) return false;
  return selector.matchExpressions?.every((requirement) => matchesRequirement(labels, requirement)) ?? true;
}

export function isEmptySelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): boolean {
  return Object.keys(matchLabels).length + matchExpressions.length === 0;
}

function formatRequirement({ key, operator, values = [] }: LabelSelectorRequirement): string {
  if (operator === "Exists") return key;
  if (operator === "DoesNotExist") return `!${key}`;
  if (operator === "Gt" || operator === "Lt") return `${key}${operator === "Gt" ? ">" : "<"}${values[0]}`;
  return `${key} ${operator.toLowerCase()} (${values.toSorted().join(",")})`;
}

/** Writes a selector in the query syntax, sorted by key: `!canary,tier=web,ver notin (v1)`. */
export function formatSelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const terms = [
    ...Object.entries(matchLabels).map(([key, value]) => ({ key, text: `${key}=${value}` })),
    ...matchExpressions.map((requirement) => ({ key: requirement.key, text: formatRequirement(requirement) })),
  ];
  return terms
    .sort((a, b) => compareText(a.key, b.key))
    .map(({ text }) => text)
    .join(",");
}

const operators = new Map([
  ["=", "In"],
  ["==", "In"],
  ["in", "In"],
  ["!=", "NotIn"],
  ["notin", "NotIn"],
  [">", "Gt"],
  ["<", "Lt"],
]);

const isWord = (token: string | undefined): token is string => token !== undefined && !/^[=!(),<>]/.test(token);

/** Reads a selector in the query syntax. Throws a 400 if it is malformed. */
export function parseSelector(text: string): LabelSelector {
  const tokens = (text.match(/[=!]=?|[(),<>]|[^\s=!(),<>]+/g) ?? []).reverse();
  const take = (token: string) => tokens.at(-1) === token && tokens.pop() !== undefined;
  const takeWord = () => (isWord(tokens.at(-1)) ? tokens.pop() : undefined);
  const found = (what: string) => `found '${tokens.at(-1) ?? ""}', expected: ${what}`;
  const expected = (what: string) => badRequest(`unable to parse requirement: ${found(what)}`);

  function readList(): string[] {
    if (!take("(")) throw expected("'('");
    const values = [takeWord() ?? ""];
    while (take(",")) values.push(takeWord() ?? "");
    if (!take(")")) throw expected("',' or ')'");
    return values;
  }

  function readRequirement(): LabelSelectorRequirement {
    const negated = take("!");
    const key = takeWord();
    if (key === undefined) throw expected("identifier");
    const symbol = tokens.at(-1);
    if (negated || symbol === undefined || symbol === ",") {
      return { key, operator: negated ? "DoesNotExist" : "Exists" };
    }
    const operator = operators.get(symbol);
    if (!operator) throw expected("in, notin, =, ==, !=, gt, lt");
    tokens.pop();
    return { key, operator, values: isWord(symbol) ? readList() : [takeWord() ?? ""] };
  }

  const requirements: LabelSelectorRequirement[] = [];
  if (tokens.length > 0) {
    requirements.push(checked(readRequirement()));
    while (take(",")) {
      if (!isWord(tokens.at(-1)) && tokens.at(-1) !== "!") throw badRequest(found("identifier after ','"));
      requirements.push(checked(readRequirement()));
    }
  }
  if (tokens.length > 0) throw badRequest(found("',' or 'end of string'"));
  return { matchExpressions: requirements };
}

function checked(requirement: LabelSelectorRequirement): LabelSelectorRequirement {
  const { key, operator, values = [] } = requirement;
  const refuse = (field: string, value: string, problems: string[]) => {
    if (problems.length === 0) return;
    const detail = `${field}: Invalid value: ${JSON.stringify(value)}: ${problems.join("; ")}`;
    throw badRequest(`unable to parse requirement: ${detail}`);
  };
  refuse("<nil>", key, qualifiedName(key));
  values.forEach((value, index) => {
    const needsInteger = (operator === "Gt" || operator === "Lt") && !isInteger(value);
    const problems = needsInteger ? ["for 'Gt', 'Lt' operators, the value must be an integer"] : labelValue(value);
    refuse(`values[${index}][${key}]`, value, problems);
  });
  return requirement;
}
