// What a definition's rules must satisfy once compiled: their types, their use of `oldSelf`, and their estimated cost.
import type { Report } from "../../validation/report.ts";
import type { Props } from "../schema.ts";
import { type CompiledRule, rulesOf } from "./rules.ts";
import { countMax } from "./sizes.ts";
import { childrenAt } from "./structure.ts";

const EXPRESSION_COST_MAX = 10_000_000;
const SCHEMA_COST_MAX = 100_000_000;
const CONTRIBUTORS_MAX = 4;

interface Place {
  readonly schema: Props;
  readonly at: Report;
  /** How many values the schema may describe in one object. It is undefined below a list or map with no bound. */
  readonly count: number | undefined;
  /** The outermost list above whose items have no identity, and so no old values. */
  readonly plainList?: Report | undefined;
}

interface Cost {
  readonly cost: number;
  readonly at: Report;
}

function overBudget(subject: string, cost: number, budget: number): string {
  const factor = cost / budget;
  const shown = factor > 100 ? "more than 100" : factor.toFixed(factor < 1.5 ? 6 : 1);
  const advice =
    "try simplifying the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and strings are declared";
  return `${subject} exceeds budget by factor of ${shown}x (${advice})`;
}

function validateRule({ source, self, test, message }: CompiledRule, place: Place, at: Report, costs: Cost[]): void {
  const charge = (field: "rule" | "messageExpression", cost: number) => {
    if (cost > EXPRESSION_COST_MAX)
      at.at(field).forbidden(overBudget(`estimated ${field} cost`, cost, EXPRESSION_COST_MAX));
    costs.push({ cost, at: at.at(field) });
  };
  const { schema, count = countMax(schema), plainList } = place;
  if (typeof test === "string") at.at("rule").invalid(source.rule, test);
  else if (self) {
    charge("rule", test.estimateCost(self) * count);
    if (typeof message === "string") at.at("messageExpression").invalid(source.messageExpression, message);
    else if (message) charge("messageExpression", message.estimateCost(self));
  }
  const isTransition = typeof test !== "string" && test.uses("oldSelf");
  if (isTransition && plainList) {
    const why = `oldSelf cannot be used on the uncorrelatable portion of the schema within ${plainList.field}`;
    at.at("rule").invalid(source.rule, why);
  } else if (!isTransition && source.optionalOldSelf !== undefined) {
    at.at("optionalOldSelf").invalid(source.optionalOldSelf, "may not be set if oldSelf is not used in rule");
  }
}

function validateRulesIn(place: Place, isRoot: boolean, costs: Cost[]): void {
  const { schema, at, count } = place;
  const isList = schema.type === "array";
  const bound = isList ? schema.maxItems : schema.additionalProperties ? schema.maxProperties : 1;
  const below = {
    count: count === undefined || bound === undefined ? undefined : count * Number(bound),
    plainList: place.plainList ?? (isList && schema["x-kubernetes-list-type"] !== "map" ? at : undefined),
  };
  for (const [child, atChild] of childrenAt(schema, at))
    validateRulesIn({ ...below, schema: child, at: atChild }, false, costs);
  const rules = rulesOf(schema, isRoot, at.release);
  const atRules = at.at("x-kubernetes-validations");
  if (rules.some(({ self }) => !self)) atRules.internal("a rule needs a schema that has a type");
  else atRules.each(rules, (rule, at) => validateRule(rule, place, at, costs));
}

export function validateCompiledRules(root: Props, at: Report): void {
  const costs: Cost[] = [];
  validateRulesIn({ schema: root, at, count: 1 }, true, costs);
  const total = costs.reduce((sum, { cost }) => sum + cost, 0);
  if (total <= SCHEMA_COST_MAX) return;
  const large = costs.filter(({ cost }) => cost >= SCHEMA_COST_MAX / 100).sort((a, b) => b.cost - a.cost);
  for (const { at } of large.slice(0, CONTRIBUTORS_MAX)) {
    at.forbidden("contributed to estimated rule cost total exceeding cost limit for entire OpenAPIv3 schema");
  }
  const subject = "x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema";
  at.forbidden(overBudget(subject, total, SCHEMA_COST_MAX));
}
