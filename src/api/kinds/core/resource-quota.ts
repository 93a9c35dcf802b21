import { resourceQuotas } from "../../../model/generated/resources.ts";
import type {
  ResourceQuota,
  ResourceQuotaSpec,
  ScopedResourceSelectorRequirement,
} from "../../../model/generated/types.ts";
import { compareQuantities } from "../../../model/values/quantity.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import type { Column } from "../../kind.ts";
import { defineKind, statusSubresource } from "../../kind.ts";
import type { Report } from "../../validation/report.ts";
import { isQuotaName, quotaResourceName, validateResourceList } from "../../validation/resources.ts";

const ofPods = ["pods", "cpu", "memory", "limits.cpu", "limits.memory", "requests.cpu", "requests.memory"];

/** The standard resources that each scope can limit. */
const scopes = new Map<string, readonly string[]>([
  ["Terminating", ofPods],
  ["NotTerminating", ofPods],
  ["BestEffort", ["pods"]],
  ["NotBestEffort", ofPods],
  ["PriorityClass", ofPods],
  ["CrossNamespacePodAffinity", ofPods],
  ["VolumeAttributesClass", ["persistentvolumeclaims", "requests.storage"]],
]);

function validateScope(scope: string, { hard = {} }: ResourceQuotaSpec, at: Report, resourcesAt = at): void {
  const limitable = scopes.get(scope);
  if (!limitable) return at.invalid(scope, "unsupported scope");
  if (Object.keys(hard).some((name) => isQuotaName(name) && !limitable.includes(name))) {
    resourcesAt.invalid(scope, `can limit only ${limitable.join(", ")}`);
  }
}

function validateCompatible(names: readonly string[], at: Report): void {
  for (const scope of ["BestEffort", "Terminating"]) {
    if (names.includes(scope) && names.includes(`Not${scope}`)) at.invalid(names, "conflicting scopes");
  }
}

function validateRequirement(
  { scopeName, operator, values }: ScopedResourceSelectorRequirement,
  spec: ResourceQuotaSpec,
  at: Report,
): void {
  validateScope(scopeName, spec, at.at("scopeName"), at);
  const takesValues = !scopes.has(scopeName) || scopeName.endsWith("Class");
  if (!takesValues && operator !== "Exists")
    at.at("operator").invalid(operator, `must be 'Exists' for the scope ${scopeName}`);
  if (operator === "In" || operator === "NotIn") {
    if (!values) at.at("values").required("when `operator` is 'In' or 'NotIn'");
  } else if (operator !== "Exists" && operator !== "DoesNotExist")
    at.at("operator").invalid(operator, "not a valid selector operator");
  else if (values) at.at("values").invalid(values, "must be empty when `operator` is 'Exists' or 'DoesNotExist'");
}

function validateQuota({ spec }: ResourceQuota, root: Report, previous: ResourceQuota | undefined): void {
  const at = root.at("spec");
  validateResourceList(spec.hard, quotaResourceName, at.at("hard"));
  for (const scope of spec.scopes ?? []) validateScope(scope, spec, at.at("scopes"));
  validateCompatible(spec.scopes ?? [], at.at("scopes"));
  const requirements = spec.scopeSelector?.matchExpressions ?? [];
  const selector = at.at("scopeSelector.matchExpressions");
  for (const requirement of requirements) validateRequirement(requirement, spec, selector);
  validateCompatible(
    requirements.map(({ scopeName }) => scopeName),
    selector,
  );
  const scopesOf = (each: ResourceQuotaSpec) => [...new Set(each.scopes)].sort();
  if (previous) at.at("scopes").immutable(scopesOf(spec), scopesOf(previous.spec));
}

function requestWarnings({ spec: { hard = {} } }: ResourceQuota): string[] {
  return ["cpu", "memory", "storage", "ephemeral-storage"].flatMap((name) => {
    const limit = hard[`limits.${name}`];
    const key = [`requests.${name}`, ...(name === "cpu" || name === "memory" ? [name] : [])].find((each) => hard[each]);
    if (!key || !limit || compareQuantities(hard[key], limit) <= 0) return [];
    return `ResourceQuota ${key} (${hard[key]}) should be less than limits.${name} (${limit})`;
  });
}

function usageCell({ status: { hard = {}, used = {} } }: ResourceQuota, ofLimits: boolean): string {
  const entries = Object.entries(hard).filter(([name]) => name.startsWith("limits.") === ofLimits);
  return entries.map(([name, amount]) => `${name}: ${used[name] ?? 0}/${amount}`).join(", ");
}

const usageColumns: readonly Column<ResourceQuota>[] = [
  { name: "Request", cell: (quota) => usageCell(quota, false) },
  { name: "Limit", cell: (quota) => usageCell(quota, true) },
];

export const resourceQuotaKind = defineKind<ResourceQuota>({
  resource: resourceQuotas,
  validate: validateQuota,
  warnings: (next, previous, { minor }) => (minor >= 35 && !previous ? requestWarnings(next) : []),
  returnsDeleted: true,
  subresources: {
    status: statusSubresource({
      validate({ status }, at) {
        validateResourceList(status.hard, quotaResourceName, at.at("status.hard"));
        validateResourceList(status.used, quotaResourceName, at.at("status.used"));
      },
    }),
  },
  byRelease: ({ minor }) => ({
    columns: minor >= 33 ? [nameColumn, ...usageColumns, ageColumn] : [nameColumn, ageColumn, ...usageColumns],
  }),
});
