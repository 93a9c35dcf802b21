// The spec of a ResourceClaim, which a ResourceClaimTemplate holds too.

import { namespaces } from "../../../model/generated/resources.ts";
import type { DeviceClaim, DeviceRequest, ExactDeviceRequest } from "../../../model/generated/types.ts";
import { type Defaults, withDefaults } from "../../../model/schema/canonical.ts";
import { dnsLabel, dnsSubdomain } from "../../../model/values/names.ts";
import type { Context } from "../../context.ts";
import type { Report } from "../../validation/report.ts";
import { chosen } from "../../validation/report.ts";
import { filling } from "../defaults.ts";
import {
  ITEMS_MAX,
  validateConfiguration,
  validateDistinctItems,
  validateFullAttributeName,
  validateList,
  validateSelectors,
} from "./devices.ts";
import { validateDeviceToleration } from "./taints.ts";

const ADMIN_LABEL = "resource.kubernetes.io/admin-access";

function defaultRequest<T extends ExactDeviceRequest>(request: T): T {
  const { allocationMode = "ExactCount" } = request;
  return withDefaults<ExactDeviceRequest>(request, {
    allocationMode,
    count: allocationMode === "ExactCount" ? 1 : undefined,
  }) as T;
}

export const claimDefaults: Defaults = {
  ExactDeviceRequest: defaultRequest,
  DeviceSubRequest: defaultRequest,
  DeviceToleration: filling({ operator: "Equal" }),
};

function validateDemand(
  { deviceClassName, selectors, allocationMode, count, tolerations }: ExactDeviceRequest,
  at: Report,
): void {
  at.at("deviceClassName").requiredFormat(deviceClassName, dnsSubdomain);
  validateSelectors(selectors, at.at("selectors"));
  at.at("allocationMode").oneOf(allocationMode, ["All", "ExactCount"]);
  if (allocationMode === "ExactCount") at.at("count").positive(count);
  if (allocationMode === "All" && count)
    at.at("count").invalid(count, "must not be specified when allocationMode is 'All'");
  if (at.release.isOn("DRADeviceTaints")) at.at("tolerations").each(tolerations, validateDeviceToleration);
}

/** Checks a list whose items must differ in name. */
function validateNamed<Item extends { name: string }>(
  list: readonly Item[] | null | undefined,
  lengthMax: number,
  at: Report,
  check: (item: Item, at: Report) => void,
): void {
  validateList(list, lengthMax, at, (item, at) => {
    at.at("name").format(item.name, dnsLabel);
    check(item, at);
  });
  validateDistinctItems(list, "name", ({ name }) => name, at);
}

function validateRequest({ exactly, firstAvailable }: DeviceRequest, at: Report): void {
  const exactlyOne = "must specify exactly one of `exactly` and `firstAvailable`";

  if (!exactly && !firstAvailable) at.required(exactlyOne);
  if (exactly && firstAvailable && at.release.minor >= 35) return at.invalid(null, exactlyOne);
  validateNamed(firstAvailable, 8, at.at("firstAvailable"), validateDemand);
  if (exactly) validateDemand(exactly, at.at("exactly"));
  if (exactly && firstAvailable) at.invalid(null, exactlyOne);
}

/** Checks the name of a request: `gpu`, or `gpu/large` for one of its alternatives. */
export function validateRequestName(text: string, { requests }: DeviceClaim, at: Report): void {
  const parts = text.split("/");
  if (parts.length > 2) return at.invalid(text, "must name a request, or a request and a subrequest");
  for (const part of parts) at.format(part, dnsLabel);
  const request = requests?.findLast(({ name }) => name === parts[0]);
  const exists = parts.length === 1 ? request : request?.firstAvailable?.some(({ name }) => name === parts[1]);
  if (!exists) at.invalid(text, "must name a request of this claim");
}

export function validateRequestNames(names: readonly string[] | undefined, claim: DeviceClaim, list: Report): void {
  validateList(names, ITEMS_MAX, list, (name, at) => validateRequestName(name, claim, at));
  const seen = new Set<string>();
  list.each(names, (name, at) => at.unique(name, seen));
}

export function validateDeviceClaim(claim: DeviceClaim, at: Report): void {
  validateNamed(claim.requests, ITEMS_MAX, at.at("requests"), validateRequest);
  validateList(claim.constraints, ITEMS_MAX, at.at("constraints"), (constraint, at) => {
    validateRequestNames(constraint.requests, claim, at.at("requests"));
    const fields = chosen(constraint, ["matchAttribute", "distinctAttribute"]);
    for (const field of at.release.minor >= 37 ? fields : fields.slice(0, 1))
      validateFullAttributeName(constraint[field] ?? "", at.at(field));
    if (fields.length > 0) return;
    if (at.release.isOn("DRAConsumableCapacity")) at.required("must have a matchAttribute or a distinctAttribute");
    else at.at("matchAttribute").required();
  });
  validateList(claim.config, ITEMS_MAX, at.at("config"), (config, at) => {
    validateRequestNames(config.requests, claim, at.at("requests"));
    validateConfiguration(config, at);
  });
}

/** Access to devices that others are using is for namespaces that an administrator has labelled. */
export function allowsAdminAccess({ storage, request }: Context): boolean {
  return storage.get(namespaces, { name: request.namespace ?? "" })?.metadata.labels?.[ADMIN_LABEL] === "true";
}

export const NEEDS_ADMIN_LABEL = `requires the label ${ADMIN_LABEL}=true on the namespace`;

export function validateAdminAccess({ requests }: DeviceClaim, context: Context, at: Report): void {
  const index = requests?.findIndex(({ exactly }) => exactly?.adminAccess) ?? -1;
  if (index < 0 || allowsAdminAccess(context)) return;
  at.at("spec.devices.requests").at(index).at("adminAccess").forbidden(NEEDS_ADMIN_LABEL);
}
