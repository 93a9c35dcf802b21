// The rules that a Job shares with a CronJob's template.

import type {
  JobSpec,
  PodFailurePolicyOnExitCodesRequirement,
  PodFailurePolicyRule,
  SuccessPolicyRule,
} from "../../../model/generated/types.ts";
import { allContainers } from "../../../model/kinds/pods.ts";
import type { Defaults } from "../../../model/schema/canonical.ts";
import { qualifiedName } from "../../../model/values/names.ts";
import { conditionStatuses } from "../../validation/conditions.ts";
import { validateDomainPrefixedPath } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";
import { podSpecDefaults } from "../pod-spec/defaults.ts";
import { validatePodTemplate } from "../pod-spec/spec.ts";
import { countIndexes, parseIndexes } from "./indexes.ts";

const RULES_MAX = 20;
const INDEXES_MAX = 100_000;
/**
 * The lower limit for a Job of over `INDEXES_MAX` completions, so that the lists of indexes still fit in its status.
 */
const INDEXES_MAX_WHEN_LARGE = 10_000;

export const jobSpecDefaults: Defaults = {
  ...podSpecDefaults,
  PodFailurePolicyOnPodConditionsPattern: (pattern) => (pattern.status ? pattern : { ...pattern, status: "True" }),
};

function validateIndexed(spec: JobSpec, at: Report): void {
  const { completions, parallelism, maxFailedIndexes, backoffLimitPerIndex } = spec;
  const limit = (field: "parallelism" | "maxFailedIndexes", max: number) => {
    if ((spec[field] ?? -Infinity) > max) at.at(field).invalid(spec[field], `must be less than or equal to ${max}`);
  };
  if (completions === undefined) at.at("completions").required("when completion mode is Indexed");
  limit("parallelism", INDEXES_MAX);
  limit("maxFailedIndexes", completions ?? Infinity);
  limit("maxFailedIndexes", INDEXES_MAX);
  if ((completions ?? 0) <= INDEXES_MAX || backoffLimitPerIndex === undefined) return;
  if (maxFailedIndexes === undefined) at.at("maxFailedIndexes").required(`with more than ${INDEXES_MAX} completions`);
  if (parallelism !== undefined) limit("parallelism", INDEXES_MAX_WHEN_LARGE);
  limit("maxFailedIndexes", INDEXES_MAX_WHEN_LARGE);
}

function validateExitCodes(requirement: PodFailurePolicyOnExitCodesRequirement, spec: JobSpec, at: Report): void {
  const { operator, containerName } = requirement;
  const values = requirement.values ?? [];
  at.at("operator").requiredOneOf(operator, ["In", "NotIn"]);
  if (containerName !== undefined && !allContainers(spec.template.spec).some(({ name }) => name === containerName)) {
    at.at("containerName").invalid(containerName, "must name a container or init container of the template");
  }
  if (values.length === 0) at.at("values").invalid(values, "at least one value is required");
  if (values.length > 255) at.at("values").tooMany(values.length, 255);
  const seen = new Set<number>();
  at.at("values").each(values, (value, at) => {
    if (operator === "In" && value === 0) at.invalid(value, "must not be 0 for the In operator");
    at.unique(value, seen);
  });
  if (values.some((value, index) => value < (values[index - 1] ?? value)))
    at.at("values").invalid(values, "must be ordered");
}

function validateFailureRule(rule: PodFailurePolicyRule, spec: JobSpec, at: Report): void {
  const { action, onExitCodes, onPodConditions } = rule;
  at.at("action").requiredOneOf(action, ["Count", "FailIndex", "FailJob", "Ignore"]);
  if (action === "FailIndex" && spec.backoffLimitPerIndex === undefined)
    at.at("action").invalid(action, "requires backoffLimitPerIndex");
  if (onExitCodes) validateExitCodes(onExitCodes, spec, at.at("onExitCodes"));
  at.at("onPodConditions").atMostItems(onPodConditions, RULES_MAX);
  at.at("onPodConditions").each(onPodConditions, ({ type, status }, at) => {
    at.at("type").format(type, qualifiedName);
    at.at("status").requiredOneOf(status, conditionStatuses);
  });
  if (!onExitCodes === !onPodConditions)
    at.invalid(rule, "must specify exactly one of onExitCodes and onPodConditions");
}

function validateSuccessRule(
  { succeededIndexes: text, succeededCount: count }: SuccessPolicyRule,
  completions: number,
  at: Report,
): void {
  if (text === undefined && count === undefined) at.required("needs succeededCount or succeededIndexes");
  at.at("succeededIndexes").atMostBytes(text, 64 * 1024);
  const indexes = parseIndexes(text ?? "", completions);
  if (typeof indexes === "string") at.at("succeededIndexes").invalid(text, indexes);
  if (count === undefined) return;
  const countAt = at.at("succeededCount");
  countAt.nonNegative(count);
  if (count > completions) countAt.invalid(count, `must not exceed the ${completions} completions`);
  const listed = typeof indexes === "string" ? 0 : countIndexes(indexes);
  if (text !== undefined && count > listed) countAt.invalid(count, `must not exceed the ${listed} succeededIndexes`);
}

function validateSuccessPolicy({ successPolicy, completionMode, completions = 0 }: JobSpec, at: Report): void {
  if (!successPolicy) return;
  if (completionMode !== "Indexed") return at.invalid(successPolicy, "requires indexed completion mode");
  at.requiredFields(successPolicy, "rules");
  at.at("rules").atMostItems(successPolicy.rules, RULES_MAX);
  at.at("rules").each(successPolicy.rules, (rule, at) => validateSuccessRule(rule, completions, at));
}

function validateRestartPolicy({ template, podFailurePolicy }: JobSpec, at: Report): void {
  const policy = template.spec.restartPolicy;
  // `Always` is the default, so it means that the author set no policy.
  if (policy === "Always") at.required('valid values: "OnFailure", "Never"');
  else if (policy === "OnFailure" && podFailurePolicy)
    at.invalid(policy, 'must be "Never" when there is a podFailurePolicy');
  else at.oneOf(policy, ["OnFailure", "Never"]);
}

export function validateJobSpec(spec: JobSpec, at: Report): void {
  const { completionMode = "NonIndexed", podFailurePolicy, managedBy } = spec;
  at.nonNegativeFields(
    spec,
    "parallelism",
    "completions",
    "activeDeadlineSeconds",
    "backoffLimit",
    "ttlSecondsAfterFinished",
    "backoffLimitPerIndex",
    "maxFailedIndexes",
  );
  if (spec.maxFailedIndexes !== undefined && spec.backoffLimitPerIndex === undefined) {
    at.at("backoffLimitPerIndex").required("when maxFailedIndexes is specified");
  }
  if (managedBy !== undefined) validateDomainPrefixedPath(managedBy, at.at("managedBy"));
  at.at("managedBy").atMostBytes(managedBy, 63);
  at.at("completionMode").oneOf(completionMode, ["NonIndexed", "Indexed"]);
  if (completionMode === "Indexed") validateIndexed(spec, at);
  for (const field of completionMode === "NonIndexed" ? (["backoffLimitPerIndex", "maxFailedIndexes"] as const) : []) {
    if (spec[field] !== undefined) at.at(field).invalid(spec[field], "requires indexed completion mode");
  }
  at.at("podFailurePolicy.rules").atMostItems(podFailurePolicy?.rules, RULES_MAX);
  at.at("podFailurePolicy.rules").each(podFailurePolicy?.rules, (rule, at) => validateFailureRule(rule, spec, at));
  validateSuccessPolicy(spec, at.at("successPolicy"));
  at.at("podReplacementPolicy").oneOf(
    spec.podReplacementPolicy,
    podFailurePolicy ? ["Failed"] : ["Failed", "TerminatingOrFailed"],
  );
  validatePodTemplate(spec.template, at.at("template"));
  validateRestartPolicy(spec, at.at("template.spec.restartPolicy"));
}
