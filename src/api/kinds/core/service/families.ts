// A Service's IP families.

import type { ServiceSpec } from "../../../../model/generated/types.ts";
import type { IpFamily } from "../../../../model/settings/service-range.ts";
import { familyOf } from "../../../../model/settings/service-range.ts";
import { deepEqual } from "../../../../model/values/json.ts";
import { validateAddress } from "../../../validation/addresses.ts";
import type { Report } from "../../../validation/report.ts";
import { isHeadless } from "./types.ts";

const allFamilies: readonly IpFamily[] = ["IPv4", "IPv6"];
const notConfigured = (family: string) => `${family} is not configured on this cluster`;

function validateAddressFields(spec: ServiceSpec, at: Report): void {
  const { clusterIP, clusterIPs = [], ipFamilies } = spec;
  const list = at.at("clusterIPs");
  if (clusterIP !== clusterIPs[0]) list.invalid(clusterIPs, "the first value must match `clusterIP`");
  const families = new Set<string>();
  at.at("ipFamilies").each(ipFamilies, (family, at) => {
    at.oneOf(family, allFamilies);
    at.unique(family, families);
  });
  at.at("ipFamilyPolicy").oneOf(spec.ipFamilyPolicy, ["PreferDualStack", "RequireDualStack", "SingleStack"]);

  const faults = at.causes.length;
  list.each(clusterIPs, (address, at, index) => {
    if (index > 0 || address !== "None") validateAddress(address, at);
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

/** An update to SingleStack drops the second family and address, unless it has changed them too. */
function narrowed(spec: ServiceSpec, before: ServiceSpec): ServiceSpec {
  const firstIfSame = <Item>(list?: readonly Item[], previous?: readonly Item[]) =>
    list?.length === 2 && deepEqual(list, previous) ? list.slice(0, 1) : list;
  return {
    ...spec,
    clusterIPs: firstIfSame(spec.clusterIPs, before.clusterIPs),
    ipFamilies: firstIfSame(spec.ipFamilies, before.ipFamilies),
  };
}

function validatePolicy(spec: ServiceSpec, before: ServiceSpec | undefined, at: Report): void {
  const { ipFamilyPolicy } = spec;
  for (const field of ["clusterIPs", "ipFamilies"] as const) {
    const count = spec[field]?.length;
    if (ipFamilyPolicy === "SingleStack" && count === 2)
      at.invalid(ipFamilyPolicy, `must be dual-stack for two ${field}`);
    if (ipFamilyPolicy !== "SingleStack" && count === 1 && before?.[field]?.length === 2)
      at.invalid(ipFamilyPolicy, `must be 'SingleStack' to release one of the ${field}`);
  }
}

/**
 * Fills in the families and their policy. It stops at the first stage that finds a fault. `configured` are the
 * families of the cluster's ranges, the primary one first.
 */
export function withFamilies(
  given: ServiceSpec,
  before: ServiceSpec | undefined,
  configured: readonly IpFamily[],
  at: Report,
): ServiceSpec {
  // Nothing is allocated for a headless Service without a selector, so it may have a family that the cluster lacks.
  const isManual = given.clusterIP === "None" && !given.selector;
  const ipFamilyPolicy =
    given.ipFamilyPolicy ?? before?.ipFamilyPolicy ?? (isManual ? "RequireDualStack" : "SingleStack");
  validateAddressFields(given, at);
  if (at.causes.length > 0) return given;

  const isSingle = ipFamilyPolicy === "SingleStack";
  const spec = { ...(isSingle && before ? narrowed(given, before) : given), ipFamilyPolicy };
  validatePolicy(spec, before, at.at("ipFamilyPolicy"));
  const ipFamilies = [...(spec.ipFamilies ?? [])];
  at.at("clusterIPs").each(spec.clusterIPs, (address, at, index) => {
    const family = familyOf(address);
    if (index < ipFamilies.length || !family) return;
    if (configured.includes(family)) ipFamilies.push(family);
    else at.invalid(spec.clusterIPs, notConfigured(family));
  });
  if (at.causes.length > 0) return given;

  if (!isManual) {
    if (ipFamilyPolicy === "RequireDualStack" && configured.length === 1)
      at.at("ipFamilyPolicy").invalid(ipFamilyPolicy, "this cluster is not configured for dual-stack services");
    at.at("ipFamilies").each(ipFamilies, (family, at) => {
      if (!configured.some((each) => each === family)) at.invalid(family, notConfigured(family));
    });
  }
  const available = isManual ? [...configured, ...allFamilies] : configured;
  return { ...spec, ipFamilies: [...new Set([...ipFamilies, ...available])].slice(0, isSingle ? 1 : 2) };
}
