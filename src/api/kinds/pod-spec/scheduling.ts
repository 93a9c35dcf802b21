// Where a pod may run: affinity, spread and tolerations.
import type {
  Affinity,
  LabelSelector,
  NodeSelector,
  NodeSelectorRequirement,
  NodeSelectorTerm,
  PodAffinity,
  PodAffinityTerm,
  Toleration,
  TopologySpreadConstraint,
} from "../../../model/generated/types.ts";
import { dnsLabel, dnsSubdomain, labelValue, qualifiedName } from "../../../model/values/names.ts";
import { validateLabelSelector } from "../../validation/metadata.ts";
import { type Report, remembered } from "../../validation/report.ts";

export const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
export const PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution";
export const taintEffects = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

function validateNodeExpression({ key, operator, values }: NodeSelectorRequirement, at: Report): void {
  if (operator === "In" || operator === "NotIn") {
    if (!values) at.at("values").required("must be specified when `operator` is 'In' or 'NotIn'");
  } else if (operator === "Exists" || operator === "DoesNotExist") {
    if (values) at.at("values").forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
  } else if (operator === "Gt" || operator === "Lt") {
    if (values?.length !== 1) at.at("values").required("must be a single value when `operator` is 'Gt' or 'Lt'");
  } else at.at("operator").invalid(operator, "must be In, NotIn, Exists, DoesNotExist, Gt or Lt");
  at.at("key").format(key, qualifiedName);
}

function validateNodeField({ key, operator, values }: NodeSelectorRequirement, at: Report): void {
  if (operator !== "In" && operator !== "NotIn") at.at("operator").invalid(operator, "must be In or NotIn");
  else if (values?.length !== 1) at.at("values").required("must be a single value");
  if (key !== "metadata.name") at.at("key").invalid(key, "must be metadata.name");
  else at.at("values").each(values, (value, at) => at.format(value, dnsSubdomain));
}

function validateNodeTerm(term: NodeSelectorTerm, isRequired: boolean, at: Report): void {
  at.at("matchExpressions").each(term.matchExpressions, (expression, at) => {
    validateNodeExpression(expression, at);
    if (isRequired && at.release.minor >= 33)
      at.at("values").each(expression.values, (value, at) => at.format(value, labelValue));
  });
  at.at("matchFields").each(term.matchFields, validateNodeField);
}

export function validateNodeSelector(selector: NodeSelector | undefined, at: Report): void {
  if (!selector) return;
  at.requiredFields(selector, "nodeSelectorTerms");
  at.at("nodeSelectorTerms").each(selector.nodeSelectorTerms, (term, at) => validateNodeTerm(term, true, at));
}

function validateLabelKeys(keys: readonly string[] | undefined, selector: LabelSelector | undefined, at: Report): void {
  if (keys && !selector) at.forbidden("must not be specified when labelSelector is not set");
  else at.each(keys, (key, at) => at.format(key, qualifiedName));
}

/** By now a pod's own value for each key has been added to the selector, so a second mention is the author's. */
function validateKeysBesideSelector(
  keys: readonly string[] = [],
  selector: LabelSelector | undefined,
  at: Report,
): void {
  const seen = new Set(Object.keys(selector?.matchLabels ?? {}));
  for (const { key } of selector?.matchExpressions ?? []) {
    if (seen.has(key) && keys.includes(key)) {
      at.at(keys.lastIndexOf(key)).invalid(key, "exists in both matchLabelKeys and labelSelector");
    }
    seen.add(key);
  }
}

function validateKeysNotInSelector(
  keys: readonly string[] | undefined,
  selector: LabelSelector | undefined,
  list: Report,
): void {
  const selected = [
    ...Object.keys(selector?.matchLabels ?? {}),
    ...(selector?.matchExpressions ?? []).map(({ key }) => key),
  ];
  list.each(keys, (key, at) => {
    if (selected.includes(key)) at.invalid(key, "exists in both matchLabelKeys and labelSelector");
  });
}

function validatePodTerm(term: PodAffinityTerm, at: Report): void {
  const { labelSelector, matchLabelKeys, mismatchLabelKeys, topologyKey } = term;
  validateLabelSelector(labelSelector, at.at("labelSelector"));
  validateLabelSelector(term.namespaceSelector, at.at("namespaceSelector"));
  for (const namespace of term.namespaces ?? []) at.at("namespace").format(namespace, dnsLabel);
  validateLabelKeys(matchLabelKeys, labelSelector, at.at("matchLabelKeys"));
  validateLabelKeys(mismatchLabelKeys, labelSelector, at.at("mismatchLabelKeys"));
  validateKeysBesideSelector(matchLabelKeys, labelSelector, at);
  at.at("matchLabelKeys").each(matchLabelKeys, (key, at) => {
    if (mismatchLabelKeys?.includes(key)) at.invalid(key, "exists in both matchLabelKeys and mismatchLabelKeys");
  });
  at.requiredFields(term, "topologyKey");
  at.at("topologyKey").format(topologyKey, qualifiedName);
}

function validatePodAffinity(affinity: PodAffinity | undefined, at: Report): void {
  at.at(REQUIRED).each(affinity?.[REQUIRED], validatePodTerm);
  at.at(PREFERRED).each(affinity?.[PREFERRED], ({ weight, podAffinityTerm }, at) => {
    at.at("weight").within(weight, 1, 100);
    validatePodTerm(podAffinityTerm, at.at("podAffinityTerm"));
  });
}

export const validateAffinity = remembered<Affinity>(({ nodeAffinity, podAffinity, podAntiAffinity }, at) => {
  validateNodeSelector(nodeAffinity?.[REQUIRED], at.at("nodeAffinity").at(REQUIRED));
  at.at(`nodeAffinity.${PREFERRED}`).each(nodeAffinity?.[PREFERRED], ({ weight, preference }, at) => {
    at.at("weight").within(weight, 1, 100);
    validateNodeTerm(preference, false, at.at("preference"));
  });
  validatePodAffinity(podAffinity, at.at("podAffinity"));
  validatePodAffinity(podAntiAffinity, at.at("podAntiAffinity"));
});

export const validateSpread = remembered<readonly TopologySpreadConstraint[]>((constraints, list) => {
  list.each(constraints, (constraint, at, index) => {
    const { topologyKey, whenUnsatisfiable, minDomains, matchLabelKeys, labelSelector } = constraint;
    at.at("maxSkew").positive(constraint.maxSkew);
    at.requiredFields(constraint, "topologyKey");
    at.at("whenUnsatisfiable").oneOf(whenUnsatisfiable, ["DoNotSchedule", "ScheduleAnyway"]);
    const isRepeated = constraints
      .slice(index + 1)
      .some((other) => other.topologyKey === topologyKey && other.whenUnsatisfiable === whenUnsatisfiable);
    if (isRepeated) at.at("{topologyKey, whenUnsatisfiable}").duplicate(`{${topologyKey}, ${whenUnsatisfiable}}`);
    at.at("minDomains").positive(minDomains);
    if (minDomains !== undefined && whenUnsatisfiable !== "DoNotSchedule") {
      at.at("minDomains").invalid(minDomains, "can only be set when whenUnsatisfiable is DoNotSchedule");
    }
    at.at("nodeAffinityPolicy").oneOf(constraint.nodeAffinityPolicy, ["Honor", "Ignore"]);
    at.at("nodeTaintsPolicy").oneOf(constraint.nodeTaintsPolicy, ["Honor", "Ignore"]);
    validateLabelKeys(matchLabelKeys, labelSelector, at.at("matchLabelKeys"));
    if (at.release.isOn("MatchLabelKeysInPodTopologySpreadSelectorMerge"))
      validateKeysBesideSelector(matchLabelKeys, labelSelector, at);
    else validateKeysNotInSelector(matchLabelKeys, labelSelector, at.at("matchLabelKeys"));
    validateLabelSelector(labelSelector, at.at("labelSelector"));
  });
});

export const validateToleration = remembered<Toleration>((toleration, at) => {
  const { key, operator = "Equal", value = "", effect, tolerationSeconds } = toleration;
  at.at("key").formatIfSet(key, qualifiedName);
  if (!key && operator !== "Exists") at.at("operator").invalid(operator, "must be Exists when `key` is empty");
  if (tolerationSeconds !== undefined && effect !== "NoExecute") {
    at.at("effect").invalid(effect ?? "", "must be 'NoExecute' when `tolerationSeconds` is set");
  }
  const valueProblems = labelValue(value);
  if (operator === "Equal" && valueProblems.length > 0) at.at("operator").invalid(value, valueProblems.join("; "));
  if (operator === "Exists" && value)
    at.at("operator").invalid(value, "value must be empty when `operator` is 'Exists'");
  at.at("operator").oneOf(operator, ["Equal", "Exists"]);
  at.at("effect").oneOf(effect, taintEffects);
});
