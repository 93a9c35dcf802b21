// Names and amounts of compute resources, as containers, nodes, quotas and limit ranges hold them.

import type { ResourceList } from "../../model/meta/object.ts";
import { type Format, qualifiedName } from "../../model/values/names.ts";
import { nanosOf } from "../../model/values/quantity.ts";
import type { Report } from "./report.ts";

const containerNames = ["cpu", "memory", "ephemeral-storage"];
const countedNames = [
  "pods",
  "resourcequotas",
  "services",
  "replicationcontrollers",
  "secrets",
  "configmaps",
  "persistentvolumeclaims",
  "services.nodeports",
  "services.loadbalancers",
];
const quotaNames = [
  ...containerNames.flatMap((name) => [name, `requests.${name}`, `limits.${name}`]),
  ...countedNames,
  "requests.storage",
];

export const isHugePages = (name: string) => name.startsWith("hugepages-");
const isNative = (name: string) => !name.includes("/") || name.includes("kubernetes.io/");
export const canOvercommit = (name: string) => isNative(name) && !isHugePages(name);
export const isQuotaName = (name: string) => quotaNames.includes(name) || /^(requests\.)?hugepages-/.test(name);

function isExtended(name: string): boolean {
  return !isNative(name) && !name.startsWith("requests.") && qualifiedName(`requests.${name}`).length === 0;
}

export const resourceName: Format = (name) => {
  const problems = qualifiedName(name);
  if (problems.length > 0 || name.includes("/") || isQuotaName(name) || name === "storage") return problems;
  return ["must be a standard resource type or fully qualified"];
};

export const containerResourceName: Format = (name) => {
  if (containerNames.includes(name)) return [];
  const problems = resourceName(name);
  if (!name.includes("/") && !isHugePages(name)) problems.push("must be a standard resource for containers");
  if (!isNative(name) && !isExtended(name)) problems.push("is not a valid name for an extended resource");
  return problems;
};

export const quotaResourceName: Format = (name) => {
  const isKnown = name.includes("/") || isQuotaName(name);
  return [...resourceName(name), ...(isKnown ? [] : ["must be a standard resource for quota"])];
};

export const isWhole = (amount: string) => nanosOf(amount) % 1_000_000_000n === 0n;

export function validateNonNegativeAmount(amount: string | undefined, at: Report): void {
  if (nanosOf(amount) < 0n) at.invalid(amount, "must be greater than or equal to 0");
}

export function validateAmount(name: string, amount: string, at: Report): void {
  validateNonNegativeAmount(amount, at);
  if (!isWhole(amount) && (countedNames.includes(name) || isExtended(name))) at.invalid(amount, "must be an integer");
}

export function validateResourceList(list: ResourceList | undefined, nameFormat: Format, at: Report): void {
  for (const [name, amount] of Object.entries(list ?? {})) {
    at.key(name).format(name, nameFormat);
    validateAmount(name, amount, at.key(name));
  }
}

export function fractionalByteWarnings(amount: string | undefined, path: string): string[] {
  return amount && !isWhole(amount)
    ? [`${path}: fractional byte value "${amount}" is invalid, must be an integer`]
    : [];
}
