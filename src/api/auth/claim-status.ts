// Who may write which part of a ResourceClaim's status: the scheduler its allocation, and each driver its devices.

import type { AllocationResult, ResourceV1ResourceClaim as Claim } from "../../model/generated/types.ts";
import { deepEqual } from "../../model/values/json.ts";
import type { Context } from "../context.ts";
import type { Report } from "../validation/report.ts";
import { associatedNodeOf } from "./users.ts";

type Status = Claim["status"];

/** The node that an allocation is tied to, if it names exactly one. */
function nodeOf(allocation: AllocationResult | undefined): string | undefined {
  const [term, otherTerm] = allocation?.nodeSelector?.nodeSelectorTerms ?? [];
  const [field, otherField] = term?.matchFields ?? [];
  if (otherTerm || otherField || term?.matchExpressions) return undefined;
  return field?.key === "metadata.name" && field.operator === "In" && field.values?.length === 1
    ? field.values[0]
    : undefined;
}

/** What a driver has reported goes with the allocation, and that is no change of the driver's. */
function changedDrivers({ allocation, devices = [] }: Status, { devices: before = [] }: Status): string[] {
  if (!allocation) return [];
  const reportsOf = (driver: string, all: typeof devices) => all.filter((device) => device.driver === driver);
  const drivers = new Set([...devices, ...before].map(({ driver }) => driver));
  return [...drivers].filter((driver) => !deepEqual(reportsOf(driver, devices), reportsOf(driver, before)));
}

export function authorizeClaimStatus(status: Status, before: Status, at: Report, context: Context): void {
  const { request, authorizer, release } = context;
  if (!release.isOn("DRAResourceClaimGranularStatusAuthorization")) return;
  const { user, verb, group, plural, namespace } = request;
  const may = (verb: string, subresource: string, scope: { namespace?: string; name?: string }) =>
    authorizer.decide({ user, verb, group, plural, subresource, ...scope }).allowed;

  const isRebound =
    !deepEqual(status.allocation, before.allocation) || !deepEqual(status.reservedFor, before.reservedFor);
  if (isRebound && !may(verb, "binding", {}))
    at.at("allocation").forbidden(
      `changing it or reservedFor takes the verb ${verb} on ${plural}/binding in the whole cluster`,
    );

  const node = associatedNodeOf(user);
  const isLocal = node !== undefined && node === nodeOf(status.allocation);
  const verbs = [...(isLocal ? [`associated-node:${verb}`] : []), `arbitrary-node:${verb}`];
  for (const name of changedDrivers(status, before)) {
    if (!verbs.some((each) => may(each, "driver", { namespace, name })))
      at.at("devices").forbidden(`changing those of ${name} takes the verb ${verbs.join(" or ")} on ${plural}/driver`);
  }
}
