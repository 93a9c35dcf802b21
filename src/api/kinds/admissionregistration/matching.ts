// Defaults and validation for the ways in which webhooks and policies pick their requests.
import type { MatchCondition, MatchResources, RuleWithOperations } from "../../../model/generated/types.ts";
import { pathSegment, qualifiedName } from "../../../model/values/names.ts";
import type { Environment, Purpose } from "../../admission/policy/expressions.ts";
import { validateLabelSelector } from "../../validation/metadata.ts";
import type { Report } from "../../validation/report.ts";

const MATCH_CONDITIONS_MAX = 64;

export const failurePolicies = ["Fail", "Ignore"];
export const matchPolicies = ["Equivalent", "Exact"];
export const matchingDefaults = { matchPolicy: "Equivalent", namespaceSelector: {}, objectSelector: {} } as const;

function validateWildcardList(list: readonly string[] | undefined, at: Report): void {
  if (!list) at.required();
  else if (list.length > 1 && list.includes("*")) at.invalid(list, "if '*' is present, must not specify others");
}

function validateResources(resources: readonly string[] = [], at: Report): void {
  if (resources.length === 0) at.required();
  at.each(resources, (resource, at, index) => {
    if (!resource) return at.required();
    const [plural, subresource] = resource.split("/");
    for (const wider of subresource === undefined ? [] : [`${plural}/*`, `*/${subresource}`]) {
      if (resources.slice(0, index).includes(wider))
        at.invalid(resource, `if '${wider}' is present, must not specify this`);
    }
  });
  if (resources.length > 1 && resources.includes("*/*")) {
    at.invalid(resources, "if '*/*' is present, must not specify other resources");
  }
  // Upstream looks only at the last entry that has no subresource.
  if (resources.includes("*") && resources.findLast((resource) => !resource.includes("/")) !== "*") {
    at.invalid(resources, "if '*' is present, must not specify other resources without subresources");
  }
}

export function validateRule({ operations, apiGroups, apiVersions, resources, scope }: RuleWithOperations, at: Report) {
  validateWildcardList(operations, at.at("operations"));
  at.at("operations").each(operations, (each, at) => at.oneOf(each, ["*", "CONNECT", "CREATE", "DELETE", "UPDATE"]));
  validateWildcardList(apiGroups, at.at("apiGroups"));
  validateWildcardList(apiVersions, at.at("apiVersions"));
  at.at("apiVersions").each(apiVersions, (version, at) => version || at.required());
  validateResources(resources, at.at("resources"));
  at.at("scope").oneOf(scope, ["*", "Cluster", "Namespaced"]);
}

export function validateMatchResources(criteria: MatchResources, at: Report): void {
  at.at("matchPolicy").oneOf(criteria.matchPolicy, matchPolicies);
  validateLabelSelector(criteria.namespaceSelector, at.at("namespaceSelector"));
  validateLabelSelector(criteria.objectSelector, at.at("objectSelector"));
  for (const field of ["resourceRules", "excludeResourceRules"] as const) {
    at.at(field).each(criteria[field], (rule, at) => {
      const names = new Set<string>();
      at.at("resourceNames").each(rule.resourceNames, (name, at) => {
        at.format(name, pathSegment);
        at.unique(name, names);
      });
      validateRule(rule, at);
    });
  }
}

export function validateExpression(
  environment: Environment,
  owner: object,
  source: string,
  purpose: Purpose,
  at: Report,
) {
  if (!source.trim()) return at.required();
  const program = environment.compile(owner, source, purpose);
  if (typeof program === "string") at.invalid(source, program);
}

export function validateMatchConditions(
  conditions: readonly MatchCondition[] | undefined,
  environment: Environment,
  at: Report,
) {
  const names = new Set<string>();
  at.atMostItems(conditions, MATCH_CONDITIONS_MAX);
  at.each(conditions, (condition, at) => {
    validateExpression(environment, condition, condition.expression, "condition", at.at("expression"));
    at.at("name").requiredFormat(condition.name, qualifiedName);
    if (condition.name) at.at("name").unique(condition.name, names);
  });
}
