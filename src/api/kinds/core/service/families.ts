// A Service's IP families. The cluster has IPv4 only.

import type { ServiceSpec } from "../../../../model/generated/types.ts";
import { parseAddress } from "../../../../model/values/addresses.ts";
import { sloppyAddress } from "../../../validation/addresses.ts";
import type { Report } from "../../../validation/report.ts";
import { isHeadless } from "./types.ts";

const NO_IPV6 = "IPv6 is not configured on this cluster";

function familyOf(text: string | undefined): "IPv4" | "IPv6" | undefined {
  const address = parseAddress(text ?? "");
  return address && `IPv${address.family}`;
}

function validateAddressFields(spec: ServiceSpec, at: Report): void {
  const { clusterIP, clusterIPs = [], ipFamilies } = spec;
  const list = at.at("clusterIPs");
  if (clusterIP !== clusterIPs[0]) list.invalid(clusterIPs, "the first value must match `clusterIP`");
  const families = new Set<string>();
  at.at("ipFamilies").each(ipFamilies, (family, at) => {
    at.oneOf(family, ["IPv4", "IPv6"]);
    at.unique(family, families);
  });
  at.at("ipFamilyPolicy").oneOf(spec.ipFamilyPolicy, ["PreferDualStack", "RequireDualStack", "SingleStack"]);

  const faults = at.causes.length;
  list.each(clusterIPs, (address, at, index) => {
    if (index > 0 || address !== "None") at.format(address, sloppyAddress);
    else if (clusterIPs.length > 1) list.invalid(clusterIPs, "'None' must be the only value");
  });
  const areAddresses = at.causes.length === faults;
  if (clusterIPs.length > 2) list.invalid(clusterIPs, "may only hold up to 2 values");
  if (!areAddresses || isHeadless(spec)) return;
  if (clusterIPs.length > 1 && new Set(clusterIPs.map(familyOf)).size === 1)
    list.invalid(clusterIPs, "may hold one address of each family");
  list.each(clusterIPs, (address, at, index) => {
    const wanted = ipFamilies?.[index];
    if ((wanted === "IPv4" || wanted === "IPv6") && wanted !== familyOf(address))
      at.invalid(address, `must be ${wanted}, as \`ipFamilies[${index}]\` says`);
  });
}

/** Fills in the families and their policy. It stops at the first stage that finds a fault. */
export function withFamilies(spec: ServiceSpec, before: ServiceSpec | undefined, at: Report): ServiceSpec {
  // Nothing is allocated for a headless Service without a selector, so it may have a family that the cluster lacks.
  const isManual = spec.clusterIP === "None" && !spec.selector;
  const ipFamilyPolicy =
    spec.ipFamilyPolicy ?? before?.ipFamilyPolicy ?? (isManual ? "RequireDualStack" : "SingleStack");
  validateAddressFields(spec, at);
  if (at.causes.length > 0) return spec;

  const isSingle = ipFamilyPolicy === "SingleStack";
  const policy = at.at("ipFamilyPolicy");
  const isNarrowed = isSingle && before?.ipFamilies?.join() === spec.ipFamilies?.join();
  const ipFamilies = (spec.ipFamilies ?? []).slice(0, isNarrowed ? 1 : undefined);
  if (!isSingle && ipFamilies.length === 1 && before?.ipFamilies?.length === 2)
    policy.invalid(ipFamilyPolicy, "must be 'SingleStack' to release a family");
  if (isSingle && spec.clusterIPs?.length === 2) policy.invalid(ipFamilyPolicy, "must be dual-stack for two addresses");
  if (isSingle && ipFamilies.length === 2) policy.invalid(ipFamilyPolicy, "must be dual-stack for two families");
  at.at("clusterIPs").each(spec.clusterIPs, (address, at, index) => {
    if (index < ipFamilies.length || address === "None") return;
    if (familyOf(address) === "IPv6") at.invalid(spec.clusterIPs, NO_IPV6);
    else ipFamilies.push("IPv4");
  });
  if (at.causes.length > 0) return spec;

  if (ipFamilies.length === 0) ipFamilies.push("IPv4");
  if (isManual) {
    if (!isSingle && ipFamilies.length === 1) ipFamilies.push(ipFamilies[0] === "IPv4" ? "IPv6" : "IPv4");
  } else {
    if (ipFamilyPolicy === "RequireDualStack")
      policy.invalid(ipFamilyPolicy, "this cluster is not configured for dual-stack services");
    if (ipFamilies.includes("IPv6")) at.at("ipFamilies").at(ipFamilies.indexOf("IPv6")).invalid("IPv6", NO_IPV6);
  }
  return { ...spec, ipFamilies, ipFamilyPolicy };
}
