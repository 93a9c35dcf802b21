import { resourceClaimTemplates, resourceV1ResourceClaims } from "../../../model/generated/resources.ts";
import type {
  AllocationResult,
  ResourceV1ResourceClaim as Claim,
  DeviceClaim,
  ResourceClaimTemplate,
} from "../../../model/generated/types.ts";
import { isDeleting, withMetadata } from "../../../model/meta/object.ts";
import { deepEqual, isJsonObject } from "../../../model/values/json.ts";
import { dnsLabel } from "../../../model/values/names.ts";
import { authorizeClaimStatus } from "../../auth/claim-status.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import type { Context } from "../../context.ts";
import { bareStatusSubresource, defineKind } from "../../kind.ts";
import { validateConditions } from "../../validation/conditions.ts";
import { matching, validateDriverName } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";
import { validateNodeSelector } from "../pod-spec/scheduling.ts";
import { validateTemplateMetadata } from "../pod-spec/volumes.ts";
import {
  allowsAdminAccess,
  claimDefaults,
  NEEDS_ADMIN_LABEL,
  validateAdminAccess,
  validateDeviceClaim,
  validateRequestName,
  validateRequestNames,
} from "./claim-spec.ts";
import {
  ITEMS_MAX,
  selectorExpressions,
  validateBindingConditions,
  validateConfiguration,
  validateDistinctItems,
  validateList,
  validatePoolName,
} from "./devices.ts";

interface DeviceName {
  readonly driver: string;
  readonly pool: string;
  readonly device: string;
  readonly shareID?: string | null;
}

const idOf = ({ driver, pool, device, shareID }: DeviceName) => [driver, pool, device, shareID].join("/");

const uuid = matching(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/, "must be a lowercase UUID");

function validateDeviceName({ driver, pool, device }: DeviceName, at: Report): void {
  validateDriverName(driver, at.at("driver"));
  validatePoolName(pool, at.at("pool"));
  at.at("device").format(device, dnsLabel);
}

function validateAllocation({ devices, nodeSelector }: AllocationResult, claim: DeviceClaim, at: Report): void {
  validateList(devices.results, ITEMS_MAX, at.at("devices.results"), (result, at) => {
    validateRequestName(result.request, claim, at.at("request"));
    validateDeviceName(result, at);
    validateBindingConditions(result, at);
    if (result.shareID != null) at.at("shareID").format(result.shareID, uuid);
  });
  validateList(devices.config, 2 * ITEMS_MAX, at.at("devices.config"), (config, at) => {
    at.at("source").requiredOneOf(config.source, ["FromClaim", "FromClass"]);
    validateRequestNames(config.requests, claim, at.at("requests"));
    validateConfiguration(config, at);
  });
  validateNodeSelector(nodeSelector, at.at("nodeSelector"));
}

function validateStatus(claim: Claim, root: Report, { status: before }: Claim, context: Context): void {
  const { allocation, reservedFor, devices } = claim.status;
  const at = root.at("status");
  authorizeClaimStatus(claim.status, before, at, context);
  const index = allocation?.devices.results?.findIndex(({ adminAccess }) => adminAccess) ?? -1;
  if (index >= 0 && !before.allocation && !allowsAdminAccess(context))
    at.at("allocation.devices.results").at(index).at("adminAccess").forbidden(NEEDS_ADMIN_LABEL);
  validateList(reservedFor, 256, at.at("reservedFor"), (consumer, at) => {
    at.requiredFields(consumer, "resource", "name", "uid");
  });
  validateDistinctItems(reservedFor, "uid", ({ uid }) => uid, at.at("reservedFor"));
  const allocated = new Set(allocation?.devices.results?.map(idOf));
  at.at("devices").each(devices, (device, at) => {
    validateDeviceName(device, at);
    if (device.shareID != null) at.at("shareID").format(device.shareID, uuid);
    if (!allocated.has(idOf(device))) at.invalid(idOf(device), "must be an allocated device in the claim");
    at.at("conditions").atMostItems(device.conditions, 8);
    validateConditions(device.conditions, at.at("conditions"));
    if (device.data !== undefined && !isJsonObject(device.data))
      at.at("data").invalid("<value omitted>", "must be a JSON object");
  });
  validateDistinctItems(devices, "deviceID", idOf, at.at("devices"));
  const hasNewConsumer = reservedFor?.some(({ uid }) => !before.reservedFor?.some((each) => each.uid === uid));
  if (reservedFor && !allocation) at.at("reservedFor").forbidden("may not be specified when `allocation` is not set");
  else if (hasNewConsumer && isDeleting(claim))
    at.at("reservedFor").forbidden("cannot grow while the claim is being deleted");
  if (allocation && before.allocation) {
    const why = at.release.minor >= 37 ? "field cannot be modified once set" : "field is immutable";
    if (!deepEqual(allocation, before.allocation)) at.at("allocation").onUpdate().invalid(allocation, why);
  } else if (allocation) validateAllocation(allocation, claim.spec.devices, at.at("allocation"));
}

function prepareStatus({ metadata: { managedFields }, status }: Claim, previous: Claim): Claim {
  const { allocation } = status;
  const results = allocation?.devices.results;
  // What drivers reported of a device goes when the device is given up.
  const held = new Set(results?.map(idOf));
  const wasHeld = new Set(previous.status.allocation?.devices.results?.map(idOf));
  const devices = status.devices?.filter((device) => held.has(idOf(device)) || !wasHeld.has(idOf(device)));
  return withMetadata({ ...previous, status: { ...status, devices } }, { managedFields });
}

function stateOf(claim: Claim): string {
  const { allocation, reservedFor } = claim.status;
  return (
    [isDeleting(claim) && "deleted", allocation && "allocated", reservedFor && "reserved"].filter(Boolean).join(",") ||
    "pending"
  );
}

export const resourceClaimKind = defineKind<Claim>({
  resource: resourceV1ResourceClaims,
  defaults: claimDefaults,
  load: selectorExpressions.load,
  validate({ spec }, at, previous, context) {
    if (spec === previous?.spec) return;
    if (!previous) validateAdminAccess(spec.devices, context, at);
    if (!previous || at.release.minor < 35) validateDeviceClaim(spec.devices, at.at("spec.devices"));
    if (previous) at.at("spec").immutable(spec, previous.spec);
  },
  returnsDeleted: true,
  subresources: {
    status: { ...bareStatusSubresource<Claim>(validateStatus), prepare: prepareStatus },
  },
  columns: [nameColumn, { name: "State", cell: stateOf }, ageColumn],
});

export const resourceClaimTemplateKind = defineKind<ResourceClaimTemplate>({
  resource: resourceClaimTemplates,
  defaults: claimDefaults,
  load: selectorExpressions.load,
  validate({ spec }, at, previous, context) {
    if (spec === previous?.spec) return;
    if (!previous) validateAdminAccess(spec.spec.devices, context, at);
    validateTemplateMetadata(spec.metadata, at.at("spec.metadata"));
    validateDeviceClaim(spec.spec.devices, at.at("spec.spec.devices"));
    if (previous) at.at("spec").immutable(spec, previous.spec);
  },
  returnsDeleted: true,
  columns: [nameColumn, ageColumn],
});
