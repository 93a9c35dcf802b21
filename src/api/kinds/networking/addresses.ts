// IPAddress and ServiceCIDR: the records of which cluster IPs exist and who holds them.
import { ipAddresses, serviceCIDRs } from "../../../model/generated/resources.ts";
import type { IPAddress, ServiceCIDR } from "../../../model/generated/types.ts";
import { dnsSubdomain, pathSegment } from "../../../model/names.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind, statusFacet } from "../../kind.ts";
import { strictAddress, strictRange, validateDualStack } from "../../validation/addresses.ts";

function parentOf({ spec: { parentRef } }: IPAddress): string {
  const { group, resource, namespace, name } = parentRef;
  return [(group ? `${resource}.${group}` : resource).toLowerCase(), namespace, name].filter(Boolean).join("/");
}

export const ipAddressKind = defineKind<IPAddress>({
  resource: ipAddresses,
  nameFormat: strictAddress,
  validate({ spec }, root, previous) {
    const [{ parentRef }, at] = [spec, root.at("spec.parentRef")];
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

export const serviceCidrKind = defineKind<ServiceCIDR>({
  resource: serviceCIDRs,
  validate({ spec: { cidrs = [] } }, root, previous) {
    const at = root.at("spec.cidrs");
    const before = previous?.spec.cidrs ?? [];
    if (cidrs.length === 0) at.required("at least one CIDR required");
    else if (cidrs.length > 2) at.invalid(cidrs, "may only hold up to 2 values");
    else {
      at.each(cidrs, (range, at) => at.format(range, strictRange));
      validateDualStack(cidrs, at);
    }
    // A second family may be added, and nothing else may change.
    if (cidrs.length < before.length || cidrs.length > 2) at.immutable(cidrs, previous ? before : cidrs);
    else at.each(before, (range, at, index) => at.immutable(cidrs[index], range));
  },
  subresources: { status: statusFacet() },
  columns: [nameColumn, { name: "CIDRs", cell: ({ spec }) => spec.cidrs?.join(",") ?? "" }, ageColumn],
});
