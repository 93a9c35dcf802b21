import { validatingAdmissionPolicies, validatingAdmissionPolicyBindings } from "../../../model/generated/resources.ts";
import type {
  ParamKind,
  ParamRef,
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
  ValidatingAdmissionPolicySpec,
  Validation,
} from "../../../model/generated/types.ts";
import { formatSelector } from "../../../model/meta/label-selector.ts";
import { keyOf } from "../../../model/meta/object.ts";
import { parseApiVersion } from "../../../model/meta/resource.ts";
import type { Defaults } from "../../../model/schema/canonical.ts";
import { dns1035Label, dnsSubdomain, pathSegment, qualifiedName } from "../../../model/values/names.ts";
import type { Environment } from "../../admission/policy/expressions.ts";
import { expressions } from "../../admission/policy/loader.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind, specChanged, statusSubresource } from "../../kind.ts";
import { validateConditions } from "../../validation/conditions.ts";
import { validateLabelSelector } from "../../validation/metadata.ts";
import type { Report } from "../../validation/report.ts";
import { filling } from "../defaults.ts";
import {
  failurePolicies,
  matchingDefaults,
  validateExpression,
  validateMatchConditions,
  validateMatchResources,
} from "./matching.ts";

const AUDIT_ANNOTATIONS_MAX = 20;

function validateParamKind({ apiVersion, kind }: ParamKind, at: Report): void {
  const { group, version } = parseApiVersion(apiVersion ?? "");
  at.at("apiVersion").formatIfSet(group, dnsSubdomain);
  if (apiVersion) at.at("apiVersion").format(version, dns1035Label);
  else at.at("apiVersion").required();
  at.at("kind").requiredFormat(kind, (text) => dns1035Label(text.toLowerCase()));
}

function validateValidation(validation: Validation, environment: Environment, at: Report): void {
  const { expression, message, messageExpression, reason } = validation;
  validateExpression(environment, validation, expression, "test", at.at("expression"));
  if (messageExpression?.trim()) {
    validateExpression(environment, validation, messageExpression, "message", at.at("messageExpression"));
  } else if (messageExpression) at.at("messageExpression").invalid(messageExpression, "must not be blank");
  if (message && !/^[^\n\r]+$/.test(message.trim())) at.at("message").invalid(message, "must be one line of text");
  at.at("reason").oneOf(reason, ["Forbidden", "Invalid", "RequestEntityTooLarge"]);
}

function validatePolicy(spec: ValidatingAdmissionPolicySpec, policyName: string, at: Report): void {
  const { paramKind, matchConstraints, validations, auditAnnotations } = spec;
  const environment = expressions.loaded.environmentOf(spec);
  at.at("failurePolicy").oneOf(spec.failurePolicy, failurePolicies);
  if (paramKind) validateParamKind(paramKind, at.at("paramKind"));
  if (matchConstraints) {
    validateMatchResources(matchConstraints, at.at("matchConstraints"));
    at.at("matchConstraints").requiredFields(matchConstraints, "resourceRules");
  } else at.at("matchConstraints").required();
  validateMatchConditions(spec.matchConditions, environment, at.at("matchConditions"));
  at.at("variables").each(spec.variables, ({ name, expression }, at) => {
    at.at("name").requiredFormat(name, (text) => (/^[A-Za-z_]\w*$/.test(text) ? [] : ["must be a CEL identifier"]));
    const program = environment.variables.get(name);
    if (!expression.trim()) at.at("expression").required();
    else if (typeof program === "string") at.at("expression").invalid(expression, program);
  });
  for (const field of validations || auditAnnotations ? [] : ["validations", "auditAnnotations"]) {
    at.at(field).required("validations or auditAnnotations must contain at least one item");
  }
  at.at("validations").each(validations, (validation, at) => validateValidation(validation, environment, at));
  if ((auditAnnotations?.length ?? 0) > AUDIT_ANNOTATIONS_MAX) {
    at.at("auditAnnotations").invalid(auditAnnotations, `must not have more than ${AUDIT_ANNOTATIONS_MAX} items`);
  }
  const keys = new Set<string>();
  at.at("auditAnnotations").each(auditAnnotations, (annotation, at) => {
    at.at("key").format(`${policyName}/${annotation.key}`, qualifiedName);
    validateExpression(environment, annotation, annotation.valueExpression, "annotation", at.at("valueExpression"));
    at.at("key").unique(annotation.key, keys);
  });
}

const matchResourcesDefaults = {
  MatchResources: filling(matchingDefaults),
  NamedRuleWithOperations: filling({ scope: "*" }),
} satisfies Defaults;

export const admissionPolicyKind = defineKind<ValidatingAdmissionPolicy>({
  resource: validatingAdmissionPolicies,
  load: expressions.load,
  defaults: { ...matchResourcesDefaults, ValidatingAdmissionPolicySpec: filling({ failurePolicy: "Fail" }) },
  isNewGeneration: specChanged,
  validate: ({ metadata, spec }, at) => validatePolicy(spec, metadata.name, at.at("spec")),
  requiresResourceVersion: true,
  subresources: {
    status: statusSubresource({
      validate: ({ status }, at) => validateConditions(status.conditions, at.at("status.conditions")),
    }),
  },
  columns: [
    nameColumn,
    { name: "Validations", type: "integer", cell: ({ spec }) => spec.validations?.length ?? 0 },
    {
      name: "ParamKind",
      cell: ({ spec: { paramKind } }) => (paramKind ? `${paramKind.apiVersion}/${paramKind.kind}` : "<unset>"),
    },
    ageColumn,
  ],
});

function validateParamRef({ name, selector, parameterNotFoundAction }: ParamRef, at: Report): void {
  at.at("name").formatIfSet(name, pathSegment);
  if (name && selector) at.at("name").forbidden("name and selector are mutually exclusive");
  validateLabelSelector(selector, at.at("selector"));
  if (name && selector) at.at("selector").forbidden("name and selector are mutually exclusive");
  if (!name && !selector) at.required("one of name or selector must be specified");
  at.at("parameterNotFoundAction").requiredOneOf(parameterNotFoundAction, ["Deny", "Allow"]);
}

function validateActions(actions: readonly string[] = [], at: Report): void {
  const seen = new Set<string>();
  at.each(actions, (action, at) => {
    at.oneOf(action, ["Audit", "Deny", "Warn"]);
    at.unique(action, seen);
  });
  if (seen.has("Deny") && seen.has("Warn")) at.invalid(actions, "must not contain both Deny and Warn");
  if (actions.length === 0) at.required("at least one validation action is required");
}

function paramRefCell({ name, namespace = "*", selector }: ParamRef): string {
  return name ? keyOf({ namespace, name }) : formatSelector(selector ?? {});
}

export const admissionPolicyBindingKind = defineKind<ValidatingAdmissionPolicyBinding>({
  resource: validatingAdmissionPolicyBindings,
  defaults: matchResourcesDefaults,
  isNewGeneration: specChanged,
  validate({ spec: { policyName, paramRef, matchResources, validationActions } }, root) {
    const at = root.at("spec");
    at.at("policyName").requiredFormat(policyName, dnsSubdomain);
    if (paramRef) validateParamRef(paramRef, at.at("paramRef"));
    if (matchResources) validateMatchResources(matchResources, at.at("matchResources"));
    validateActions(validationActions, at.at("validationActions"));
  },
  requiresResourceVersion: true,
  columns: [
    nameColumn,
    { name: "PolicyName", cell: ({ spec }) => spec.policyName ?? "" },
    { name: "ParamRef", cell: ({ spec }) => (spec.paramRef ? paramRefCell(spec.paramRef) : "<unset>") },
    ageColumn,
  ],
});
