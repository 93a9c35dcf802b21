// Requests, limits and resource claims, of containers and of the pod as a whole.
import type { PodResourceClaim, PodSpec, ResourceRequirements } from "../../../model/generated/types.ts";
import { containerResources } from "../../../model/kinds/pod-resources.ts";
import { own } from "../../../model/values/json.ts";
import { dnsLabel, dnsSubdomain, type Format } from "../../../model/values/names.ts";
import { compareQuantities, nanosOf, parseQuantity } from "../../../model/values/quantity.ts";
import { type Report, remembered } from "../../validation/report.ts";
import {
  canOvercommit,
  containerResourceName,
  isHugePages,
  resourceName,
  validateAmount,
} from "../../validation/resources.ts";

export const isPodLevelResource = (name: string) => name === "cpu" || name === "memory" || isHugePages(name);

type NameCheck = (name: string, at: Report) => void;

function validateEntry(name: string, amount: string, checkName: NameCheck, at: Report): void {
  checkName(name, at);
  validateAmount(name, amount, at);
  if (!isHugePages(name)) return;
  const pageSize = parseQuantity(name.slice("hugepages-".length))?.nanos ?? 0n;
  if (pageSize <= 0n || nanosOf(amount) % pageSize !== 0n) at.invalid(amount, `must be a whole number of ${name}`);
}

function validateAmounts({ limits = {}, requests = {} }: ResourceRequirements, checkName: NameCheck, at: Report): void {
  for (const [name, limit] of Object.entries(limits)) validateEntry(name, limit, checkName, at.at("limits").key(name));
  for (const [name, request] of Object.entries(requests)) {
    validateEntry(name, request, checkName, at.at("requests").key(name));
    const limit = own(limits, name);
    if (limit === undefined) {
      if (!canOvercommit(name)) at.at("limits").required("a resource that cannot be overcommitted needs a limit");
    } else if (!canOvercommit(name) && compareQuantities(request, limit) !== 0) {
      at.at("requests").invalid(request, `must be equal to ${name} limit of ${limit}`);
    } else if (compareQuantities(request, limit) > 0) {
      at.at("requests").invalid(request, `must be less than or equal to ${name} limit of ${limit}`);
    }
  }
  const names = Object.keys({ ...limits, ...requests });
  if (names.some(isHugePages) && !names.includes("cpu") && !names.includes("memory")) {
    at.forbidden("huge pages require cpu or memory");
  }
}

const named =
  (format: Format): NameCheck =>
  (name, at) =>
    at.format(name, format);

export const validateContainerAmounts = remembered<ResourceRequirements>((resources, at) =>
  validateAmounts(resources, named(containerResourceName), at),
);

export function validateClaimUses({ claims }: ResourceRequirements, spec: PodSpec, list: Report): void {
  const used = new Set<string>();
  list.each(claims, ({ name, request }, at) => {
    if (!name) return at.required();
    const key = request ? `${name}/${request}` : name;
    const overlaps =
      used.has(name) || used.has(key) || (!request && [...used].some((each) => each.startsWith(`${name}/`)));
    if (!used.has(name)) at.at("request").formatIfSet(request, dnsLabel);
    if (overlaps) at.duplicate(used.has(name) ? name : key);
    used.add(key);
    if (!spec.resourceClaims?.some((claim) => claim.name === name)) at.notFound(name);
  });
}

export function validateResourceClaims(claims: readonly PodResourceClaim[] | undefined, list: Report): void {
  const names = new Set<string>();
  list.each(claims, (claim, at) => {
    if (names.has(claim.name)) at.at("name").duplicate(claim.name);
    else at.at("name").requiredFormat(claim.name, dnsLabel);
    if (claim.name) names.add(claim.name);
    if ((claim.resourceClaimName === undefined) === (claim.resourceClaimTemplateName === undefined)) {
      at.invalid(claim, "must specify exactly one of resourceClaimName and resourceClaimTemplateName");
    }
    for (const field of ["resourceClaimName", "resourceClaimTemplateName"] as const) {
      const name = claim[field];
      if (name !== undefined) at.at(field).format(name, dnsSubdomain);
    }
  });
}

function validatePodLevelName(name: string, at: Report): void {
  if (resourceName(name).length > 0) at.format(name, resourceName);
  else if (!isPodLevelResource(name)) at.unsupported(name, ["cpu", "hugepages-", "memory"]);
}

export function validatePodLevelResources(spec: PodSpec, at: Report): void {
  const { resources } = spec;
  if (!resources) return;
  if (spec.os?.name === "windows") return at.forbidden("may not be set for a Windows pod");
  at.forbiddenFields(resources, ["claims"], "may not be set at the level of the pod");
  validateAmounts(resources, validatePodLevelName, at);
  validateClaimUses(resources, spec, at.at("claims"));
  const containers = spec.containers ?? [];
  for (const side of ["requests", "limits"] as const) {
    for (const [name, total] of Object.entries(containerResources({ ...spec, containers }, side))) {
      const amount = own(resources[side], name);
      if (amount === undefined || (side === "limits" && !isHugePages(name))) continue;
      if (compareQuantities(total, amount) > 0) {
        at.at(side).key(name).invalid(amount, `must be at least the containers' total of ${total}`);
      }
    }
  }
  at.at("containers").each(containers, (container, at) => {
    for (const [name, limit] of Object.entries(container.resources.limits ?? {})) {
      const podLimit = own(resources.limits, name);
      if (podLimit !== undefined && compareQuantities(limit, podLimit) > 0) {
        at.key(name).at("limits").invalid(limit, `must be less than or equal to the pod's limit of ${podLimit}`);
      }
    }
  });
}
