import { mutatingAdmissionPolicies, mutatingAdmissionPolicyBindings } from "../../../model/generated/resources.ts";
import type {
  MatchResources,
  MutatingAdmissionPolicy,
  MutatingAdmissionPolicyBinding,
  Mutation,
} from "../../../model/generated/types.ts";
import type { Environment } from "../../admission/policy/expressions.ts";
import { expressions } from "../../admission/policy/loader.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind, specChanged } from "../../kind.ts";
import type { Report } from "../../validation/report.ts";
import { filling } from "../defaults.ts";
import { validateExpression, validateMatchResources } from "./matching.ts";
import {
  bindingColumns,
  matchResourcesDefaults,
  paramKindColumn,
  validateBindingSpec,
  validatePolicySpec,
} from "./policy-parts.ts";

const fieldsByType = { ApplyConfiguration: "applyConfiguration", JSONPatch: "jsonPatch" } as const;

/** A deletion has no object to change. Upstream names no index here. */
function validateOperations(criteria: MatchResources | undefined, at: Report): void {
  for (const operation of criteria?.resourceRules?.flatMap(({ operations = [] }) => operations) ?? [])
    at.at("resourceRules.operations").oneOf(operation, ["*", "CONNECT", "CREATE", "UPDATE"]);
}

function validateMutation(mutation: Mutation, environment: Environment, at: Report): void {
  const { patchType } = mutation;
  at.at("patchType").requiredOneOf(patchType, Object.keys(fieldsByType));
  if (!Object.hasOwn(fieldsByType, patchType)) return;
  const field = fieldsByType[patchType];
  const patch = mutation[field];
  if (patch) validateExpression(environment, patch, patch.expression ?? "", field, at.at(field).at("expression"));
  else at.at(field).required(`must be specified when patchType is ${patchType}`);
  for (const other of Object.values(fieldsByType)) {
    if (other !== field && mutation[other])
      at.at(other).invalid(`{${other}}`, `must not be specified when patchType is ${patchType}`);
  }
}

export const mutatingPolicyKind = defineKind<MutatingAdmissionPolicy>({
  resource: mutatingAdmissionPolicies,
  acceptsAnyFinalizer: true,
  load: expressions.load,
  defaults: { ...matchResourcesDefaults, MutatingAdmissionPolicySpec: filling({ failurePolicy: "Fail" }) },
  isNewGeneration: specChanged,
  validate({ spec }, root) {
    const at = root.at("spec");
    // A variable without an expression is not declared, so what uses it is refused too.
    const variables = spec.variables?.filter(({ expression }) => expression.trim());
    const environment = expressions.loaded.environmentOf(
      variables?.length === spec.variables?.length ? spec : { ...spec, variables },
      at.release,
    );
    validatePolicySpec(spec, environment, at, (constraints, at) => {
      validateMatchResources(constraints, at);
      validateOperations(constraints, at);
    });
    if (!spec.mutations) at.at("mutations").required("mutations must contain at least one item");
    at.at("mutations").each(spec.mutations, (mutation, at) => validateMutation(mutation, environment, at));
    at.at("reinvocationPolicy").requiredOneOf(spec.reinvocationPolicy, ["IfNeeded", "Never"]);
  },
  requiresResourceVersion: true,
  columns: [
    nameColumn,
    { name: "Mutations", type: "integer", cell: ({ spec }) => spec.mutations?.length ?? 0 },
    paramKindColumn,
    ageColumn,
  ],
});

export const mutatingPolicyBindingKind = defineKind<MutatingAdmissionPolicyBinding>({
  resource: mutatingAdmissionPolicyBindings,
  acceptsAnyFinalizer: true,
  defaults: matchResourcesDefaults,
  isNewGeneration: specChanged,
  validate({ spec }, at) {
    validateBindingSpec(spec, at.at("spec"));
    validateOperations(spec.matchResources, at.at("spec.matchResources"));
  },
  requiresResourceVersion: true,
  columns: bindingColumns,
});
