import { clusterRoles, roles } from "../../../model/generated/resources.ts";
import type { ClusterRole, PolicyRule, Role } from "../../../model/generated/types.ts";
import { pathSegment } from "../../../model/values/names.ts";
import { defineKind } from "../../kind.ts";
import { validateLabelSelector } from "../../validation/metadata.ts";
import type { Report } from "../../validation/report.ts";

function validateRule(
  { verbs, apiGroups, resources, resourceNames, nonResourceURLs }: PolicyRule,
  at: Report,
  isNamespaced: boolean,
): void {
  if (!verbs) at.at("verbs").required("verbs must contain at least one value");
  if (nonResourceURLs) {
    const urls = at.at("nonResourceURLs");
    if (isNamespaced) urls.invalid(nonResourceURLs, "namespaced rules cannot apply to non-resource URLs");
    if (apiGroups || resources || resourceNames)
      urls.invalid(nonResourceURLs, "a rule is for resources or for URLs, not both");
    return;
  }
  if (!apiGroups) at.at("apiGroups").required('resource rules need an API group; the core group is ""');
  if (!resources) at.at("resources").required("resource rules need at least one resource");
}

export const roleKind = defineKind<Role>({
  resource: roles,
  nameFormat: pathSegment,
  createsOnUpdate: true,
  validate: ({ rules }, at) => at.at("rules").each(rules, (rule, at) => validateRule(rule, at, true)),
});

export const clusterRoleKind = defineKind<ClusterRole>({
  resource: clusterRoles,
  nameFormat: pathSegment,
  createsOnUpdate: true,
  validate({ rules, aggregationRule }, at) {
    at.at("rules").each(rules, (rule, at) => validateRule(rule, at, false));
    const selectors = at.at("aggregationRule.clusterRoleSelectors");
    if (aggregationRule && !aggregationRule.clusterRoleSelectors)
      selectors.required("an aggregationRule needs a selector");
    selectors.each(aggregationRule?.clusterRoleSelectors, (selector, at) => {
      const faultsBefore = at.causes.length;
      validateLabelSelector(selector, at);
      if (at.causes.length > faultsBefore) at.invalid(selector, "invalid label selector");
    });
  },
});
