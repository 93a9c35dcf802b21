// What mutating and validating policies, and their bindings, have in common.

import type { MutatingAdmissionPolicyBindingSpec, ParamKind, ParamRef } from "../../../model/generated/types.ts";
import { formatSelector } from "../../../model/meta/label-selector.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import { keyOf } from "../../../model/meta/object.ts";
import { parseApiVersion } from "../../../model/meta/resource.ts";
import type { Defaults } from "../../../model/schema/canonical.ts";
import { dns1035Label, dnsSubdomain, pathSegment } from "../../../model/values/names.ts";
import type { Environment, PolicySpec } from "../../admission/policy/expressions.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import type { Column } from "../../kind.ts";
import { validateLabelSelector } from "../../validation/metadata.ts";
import type { Report } from "../../validation/report.ts";
import { filling } from "../defaults.ts";
import { failurePolicies, matchingDefaults, validateMatchConditions, validateMatchResources } from "./matching.ts";

type BindingSpec = MutatingAdmissionPolicyBindingSpec;

export const matchResourcesDefaults = {
  MatchResources: filling(matchingDefaults),
  NamedRuleWithOperations: filling({ scope: "*" }),
} satisfies Defaults;

function validateParamKind({ apiVersion, kind }: ParamKind, at: Report): void {
  const { group, version } = parseApiVersion(apiVersion ?? "");
  at.at("apiVersion").formatIfSet(group, dnsSubdomain);
  if (apiVersion) at.at("apiVersion").format(version, dns1035Label);
  else at.at("apiVersion").required();
  at.at("kind").requiredFormat(kind, (text) => dns1035Label(text.toLowerCase()));
}

export function validatePolicySpec(
  spec: PolicySpec,
  environment: Environment,
  at: Report,
  validateResources = validateMatchResources,
): void {
  const { paramKind, matchConstraints } = spec;
  at.at("failurePolicy").oneOf(spec.failurePolicy, failurePolicies);
  if (paramKind) validateParamKind(paramKind, at.at("paramKind"));
  if (matchConstraints) {
    validateResources(matchConstraints, at.at("matchConstraints"));
    at.at("matchConstraints").requiredFields(matchConstraints, "resourceRules");
  } else at.at("matchConstraints").required();
  validateMatchConditions(spec.matchConditions, environment, at.at("matchConditions"));
  at.at("variables").each(spec.variables, ({ name, expression }, at) => {
    at.at("name").requiredFormat(name, (text) => (/^[A-Za-z_]\w*$/.test(text) ? [] : ["must be a CEL identifier"]));
    const program = environment.variables.get(name);
    if (!expression.trim()) at.at("expression").required();
    else if (typeof program === "string") at.at("expression").invalid(expression, program);
  });
}

function validateParamRef({ name, selector, parameterNotFoundAction }: ParamRef, at: Report): void {
  at.at("name").formatIfSet(name, pathSegment);
  if (name && selector) at.at("name").forbidden("name and selector are mutually exclusive");
  validateLabelSelector(selector, at.at("selector"));
  if (name && selector) at.at("selector").forbidden("name and selector are mutually exclusive");
  if (!name && !selector) at.required("one of name or selector must be specified");
  at.at("parameterNotFoundAction").requiredOneOf(parameterNotFoundAction, ["Deny", "Allow"]);
}

export function validateBindingSpec({ policyName, paramRef, matchResources }: BindingSpec, at: Report): void {
  at.at("policyName").requiredFormat(policyName, dnsSubdomain);
  if (paramRef) validateParamRef(paramRef, at.at("paramRef"));
  if (matchResources) validateMatchResources(matchResources, at.at("matchResources"));
}

export const paramKindColumn: Column<{ readonly spec: PolicySpec }> = {
  name: "ParamKind",
  cell: ({ spec: { paramKind } }) => (paramKind ? `${paramKind.apiVersion}/${paramKind.kind}` : "<unset>"),
};

function paramRefCell({ name, namespace = "*", selector }: ParamRef): string {
  return name ? keyOf({ namespace, name }) : formatSelector(selector ?? {});
}

export const bindingColumns: readonly Column<KubeObject & { readonly spec: BindingSpec }>[] = [
  nameColumn,
  { name: "PolicyName", cell: ({ spec }) => spec.policyName ?? "" },
  { name: "ParamRef", cell: ({ spec }) => (spec.paramRef ? paramRefCell(spec.paramRef) : "<unset>") },
  ageColumn,
];
