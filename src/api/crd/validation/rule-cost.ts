// The worst that a rule could cost, given the sizes that its schema allows. Upstream refuses a definition on this
// estimate. Ours follows the loops and the string functions and counts one for the rest, so it errs low.
import { own } from "../../../model/values/json.ts";
import { type Node, type NodeOf, parse } from "../../cel/parser.ts";
import type { Report } from "../../validation/report.ts";
import { isIntOrString, itemsOf, type Props, propertiesOf, valuesOf } from "../schema.ts";
import { childrenAt } from "./structure.ts";

const REQUEST_BYTES_MAX = 3 * 2 ** 20;
const RULE_COST_MAX = 10_000_000;
const SCHEMA_COST_MAX = 100_000_000;
const CONTRIBUTORS_MAX = 4;

interface Estimate {
  readonly cost: number;
  /** The value's schema, if the value comes straight from the object or is a literal. */
  readonly schema?: Props;
}

type Variables = ReadonlyMap<string, Props | undefined>;

const shortestTexts: Readonly<Record<string, number>> = { duration: 3, date: 12, "date-time": 21 };
const loops = /^(all|exists|exists_one|existsOne|map|filter|transform(List|Map|MapEntry))$/;
const traversals = /^(lowerAscii|upperAscii|trim|substring|split|replace|isURL|url|isQuantity|quantity|isIP|isCIDR)$/;

/** The fewest bytes that a value takes in JSON. */
function bytesMin(schema: Props = {}): number {
  const { type, format = "", required } = schema;
  if (type === "boolean") return 4;
  if (type === "string") return own(shortestTexts, format) ?? 2;
  if (type !== "object") return type === "array" ? 2 : 1;
  return propertiesOf(schema)
    .filter(([key, field]) => required?.includes(key) && field.default == null)
    .reduce((bytes, [key, field]) => bytes + key.length + 4 + bytesMin(field), 2);
}

const fitting = (bytesEach: number) => Math.floor((REQUEST_BYTES_MAX - 2) / bytesEach);

/** The most items, entries or bytes of text that a schema allows. Zero if that is not known. */
function sizeMax(schema: Props = {}): number {
  const { type, format, maxItems, maxProperties, maxLength, enum: choices } = schema;
  if (type === "array") return Number(maxItems ?? fitting(bytesMin(itemsOf(schema)) + 1));
  if (valuesOf(schema)) return Number(maxProperties ?? fitting(bytesMin(valuesOf(schema)) + 6));
  if (isIntOrString(schema) || type !== "string" || format === "byte" || own(shortestTexts, format ?? "")) return 0;
  if (maxLength !== undefined) return 4 * Number(maxLength);
  return choices ? Math.max(...choices.map((choice) => String(choice).length)) : fitting(1);
}

const tenths = ({ schema }: Estimate) => Math.ceil(sizeMax(schema) / 10);

function estimateLoop({ name, args }: NodeOf<"call">, range: Estimate, variables: Variables): Estimate {
  const { schema = {} } = range;
  const count = args.length === 2 || name === "map" ? 1 : 2;
  const inner = new Map(variables);
  for (const [index, arg] of args.slice(0, count).entries()) {
    const element = count === 1 ? itemsOf(schema) : index === 1 ? (itemsOf(schema) ?? valuesOf(schema)) : undefined;
    if (arg.type === "name") inner.set(arg.name, element);
  }
  const overhead = name === "all" || name === "exists" ? 3 : 2;
  const turn = args.slice(count).reduce((cost, arg) => cost + estimate(arg, inner).cost, overhead);
  return { cost: range.cost + sizeMax(schema) * turn };
}

function costOfFunction(name: string, first: Estimate, second: Estimate): number {
  if (/^(matches|find|findAll)$/.test(name)) return tenths(first) * Math.ceil(sizeMax(second.schema) / 4);
  if (name === "contains") return tenths(first) * tenths(second);
  if (name === "==" || name === "!=") return Math.min(tenths(first), tenths(second));
  if (name === "in") return second.schema?.type === "array" ? sizeMax(second.schema) : 1;
  return traversals.test(name) ? tenths(first) : /^(&&|\|\||dyn)$/.test(name) ? 0 : 1;
}

function estimateCall(node: NodeOf<"call">, variables: Variables): Estimate {
  const { name, target, args } = node;
  if (target && loops.test(name)) return estimateLoop(node, estimate(target, variables), variables);
  const operands = [target ?? [], args].flat().map((operand) => estimate(operand, variables));
  const [first = { cost: 0 }, second = { cost: 0 }, third = { cost: 0 }] = operands;
  if (name === "?:") return { cost: first.cost + Math.max(second.cost, third.cost) };
  // The test of a field is free, and so is its last step.
  const itself = name === "has" ? -1 : costOfFunction(name, first, second);
  return { cost: operands.reduce((sum, { cost }) => sum + cost, itself) };
}

function estimate(node: Node, variables: Variables): Estimate {
  if (node.type === "call") return estimateCall(node, variables);
  if (node.type === "name") return { cost: 1, schema: variables.get(node.name) };
  if (node.type === "literal" && typeof node.value === "string") {
    return { cost: 0, schema: { type: "string", enum: [node.value] } };
  }
  if (node.type !== "select" && node.type !== "index") return { cost: 0 };
  const { cost, schema = {} } = estimate(node.operand, variables);
  const field = node.type === "select" ? own(schema.properties, node.field) : itemsOf(schema);
  return { cost: cost + 1, schema: node.optional ? undefined : (field ?? valuesOf(schema)) };
}

/** `count` is how many values the schema may describe in one object, unless some list or map above has no bound. */
function costsIn(schema: Props, at: Report, count: number | undefined): { cost: number; at: Report }[] {
  const bound = schema.type === "array" ? schema.maxItems : valuesOf(schema) ? schema.maxProperties : 1;
  const countBelow = count === undefined || bound === undefined ? undefined : count * Number(bound);
  const variables = new Map(["self", "oldSelf"].map((name) => [name, schema]));
  const costs = (schema["x-kubernetes-validations"] ?? []).map(({ rule }, index) => ({
    cost: estimate(parse(rule), variables).cost * (count ?? fitting(bytesMin(schema) + 1)),
    at: at.at("x-kubernetes-validations").at(index).at("rule"),
  }));
  return [...childrenAt(schema, at).flatMap(([child, place]) => costsIn(child, place, countBelow)), ...costs];
}

/** Checks the estimated cost of a schema's rules, which must already be known to compile. */
export function validateRuleCosts(root: Props, at: Report): void {
  const advice = "try simplifying the rule, or adding maxItems, maxProperties and maxLength to what it reads";
  const costs = costsIn(root, at, 1);
  for (const { cost, at } of costs)
    if (cost > RULE_COST_MAX) at.forbidden(`estimated rule cost exceeds budget (${advice})`);
  if (costs.reduce((total, { cost }) => total + cost, 0) <= SCHEMA_COST_MAX) return;
  const large = costs.filter(({ cost }) => cost >= SCHEMA_COST_MAX / 100).sort((a, b) => b.cost - a.cost);
  for (const { at } of large.slice(0, CONTRIBUTORS_MAX)) at.forbidden("contributed to the total estimated rule cost");
  at.forbidden(`the total estimated rule cost of the schema exceeds budget (${advice})`);
}
