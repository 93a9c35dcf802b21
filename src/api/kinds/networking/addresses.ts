// IPAddress and ServiceCIDR: the records of which cluster IPs exist and who holds them.

import { ipAddresses, serviceCIDRs } from "../../../model/generated/resources.ts";
import type { IPAddress, ServiceCIDR } from "../../../model/generated/types.ts";
import { parseRange } from "../../../model/values/addresses.ts";
import { dnsSubdomain, pathSegment } from "../../../model/values/names.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { bareStatusSubresource, defineKind } from "../../kind.ts";
import { strictAddress, strictRange, validateDualStack } from "../../validation/addresses.ts";
import type { Report } from "../../validation/report.ts";

function parentOf({ spec: { parentRef } }: IPAddress): string {
  const { group, resource, namespace, name } = parentRef;
  return [(group ? `${resource}.${group}` : resource).toLowerCase(), namespace, name].filter(Boolean).join("/");
}

export const ipAddressKind = defineKind<IPAddress>({
  resource: ipAddresses,
  nameFormat: strictAddress,
  validate({ spec }, root, previous) {
    const { parentRef } = spec;
    const at = root.at("spec.parentRef");
    if (!parentRef) at.required();
    else {
      at.at("group").formatIfSet(parentRef.group, dnsSubdomain);
      at.at("resource").requiredFormat(parentRef.resource, pathSegment);
      at.at("name").requiredFormat(parentRef.name, pathSegment);
      at.at("namespace").formatIfSet(parentRef.namespace, pathSegment);
    }
    if (previous) at.immutable(parentRef, previous.spec.parentRef);
  },
  columns: [nameColumn, { name: "ParentRef", cell: parentOf }],
});

/** A second family may be added, and nothing else may change. */
function validateGrowth(cidrs: readonly string[], before: readonly string[], at: Report): void {
  if (cidrs.length < before.length || cidrs.length > 2) return at.immutable(cidrs, before);
  at.each(before, (range, at, index) => at.immutable(cidrs[index], range));
  if (cidrs.length > before.length) validateRanges(cidrs, at);
}

function validateRanges(cidrs: readonly string[], at: Report): void {
  at.each(cidrs, (range, at) => at.format(range, strictRange));
  if (cidrs.every((range) => strictRange(range).length === 0)) validateDualStack(cidrs, at, parseRange);
}

export const serviceCidrKind = defineKind<ServiceCIDR>({
  resource: serviceCIDRs,
  validate({ spec: { cidrs = [] } }, root, previous) {
    const at = root.at("spec.cidrs");
    if (previous) validateGrowth(cidrs, previous.spec.cidrs ?? [], at);
    else if (cidrs.length === 0) at.required("at least one CIDR required");
    else if (cidrs.length > 2) at.invalid(cidrs, "may only hold up to 2 values");
    else validateRanges(cidrs, at);
  },
  subresources: { status: bareStatusSubresource<ServiceCIDR>() },
  columns: [nameColumn, { name: "CIDRs", cell: ({ spec }) => spec.cidrs?.join(",") ?? "" }, ageColumn],
  byRelease: (release) => ({ keepsStatusOnCreate: !release.isOn("ServiceCIDRStatusFieldWiping") }),
});
