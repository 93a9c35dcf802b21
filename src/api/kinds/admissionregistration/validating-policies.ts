import { validatingAdmissionPolicies, validatingAdmissionPolicyBindings } from "../../../model/generated/resources.ts";
import type {
  ValidatingAdmissionPolicy,
  ValidatingAdmissionPolicyBinding,
  ValidatingAdmissionPolicySpec,
  Validation,
} from "../../../model/generated/types.ts";
import { qualifiedName } from "../../../model/values/names.ts";
import type { Environment } from "../../admission/policy/expressions.ts";
import { expressions } from "../../admission/policy/loader.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind, specChanged, statusSubresource } from "../../kind.ts";
import { validateConditions } from "../../validation/conditions.ts";
import type { Report } from "../../validation/report.ts";
import { filling } from "../defaults.ts";
import { validateExpression } from "./matching.ts";
import {
  bindingColumns,
  matchResourcesDefaults,
  paramKindColumn,
  validateBindingSpec,
  validatePolicySpec,
} from "./policy-parts.ts";

const AUDIT_ANNOTATIONS_MAX = 20;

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
  const { validations, auditAnnotations } = spec;
  const environment = expressions.loaded.environmentOf(spec, at.release);
  validatePolicySpec(spec, environment, at);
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

export const validatingPolicyKind = defineKind<ValidatingAdmissionPolicy>({
  resource: validatingAdmissionPolicies,
  acceptsAnyFinalizer: true,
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
    paramKindColumn,
    ageColumn,
  ],
});

function validateActions(actions: readonly string[] = [], at: Report): void {
  const seen = new Set<string>();
  at.each(actions, (action, at) => {
    at.oneOf(action, ["Audit", "Deny", "Warn"]);
    at.unique(action, seen);
  });
  if (seen.has("Deny") && seen.has("Warn")) at.invalid(actions, "must not contain both Deny and Warn");
  if (actions.length === 0) at.required("at least one validation action is required");
}

export const validatingPolicyBindingKind = defineKind<ValidatingAdmissionPolicyBinding>({
  resource: validatingAdmissionPolicyBindings,
  acceptsAnyFinalizer: true,
  defaults: matchResourcesDefaults,
  isNewGeneration: specChanged,
  validate({ spec }, at) {
    validateBindingSpec(spec, at.at("spec"));
    validateActions(spec.validationActions, at.at("spec.validationActions"));
  },
  requiresResourceVersion: true,
  columns: bindingColumns,
});
