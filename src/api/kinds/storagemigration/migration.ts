import { storageVersionMigrations } from "../../../model/generated/resources.ts";
import type { StorageVersionMigration } from "../../../model/generated/types.ts";
import { isConditionTrue } from "../../../model/meta/conditions.ts";
import { dns1035Label, dnsSubdomain } from "../../../model/values/names.ts";
import { nameColumn } from "../../columns.ts";
import { bareStatusSubresource, defineKind } from "../../kind.ts";
import { validateConditions } from "../../validation/conditions.ts";
import type { Report } from "../../validation/report.ts";

function validateStatus(
  { status }: StorageVersionMigration,
  root: Report,
  { status: before }: StorageVersionMigration,
): void {
  const at = root.at("status");
  const { resourceVersion = "" } = status;
  if (!/^\d*$/.test(resourceVersion)) at.at("resourceVersion").invalid(resourceVersion, "must be a whole number");
  validateConditions(status.conditions, at.at("conditions"));
  if (before.resourceVersion) at.immutableFields(status, before, "resourceVersion");
  const is = (type: string) => isConditionTrue(status.conditions, type);
  const refuse = (why: string) => at.at("conditions").invalid(status.conditions, why);
  if (is("Succeeded") && is("Failed")) refuse("cannot be both Succeeded and Failed");
  for (const ending of ["Succeeded", "Failed"]) {
    if (is(ending) && is("Running")) refuse(`cannot be both ${ending} and Running`);
    if (isConditionTrue(before.conditions, ending) && !is(ending)) refuse(`cannot take back ${ending}=True`);
  }
}

const stateOf = ({ status }: StorageVersionMigration) =>
  ["Succeeded", "Failed", "Running"].find((type) => isConditionTrue(status.conditions, type)) ?? "Unknown";

export const storageVersionMigrationKind = defineKind<StorageVersionMigration>({
  resource: storageVersionMigrations,
  validate({ spec }, root, previous) {
    const at = root.at("spec.resource");
    at.at("resource").requiredFormat(spec.resource.resource, dns1035Label);
    at.at("group").formatIfSet(spec.resource.group, dnsSubdomain);
    if (previous) root.at("spec").immutable(spec, previous.spec);
  },
  requiresResourceVersion: true,
  subresources: { status: bareStatusSubresource<StorageVersionMigration>(validateStatus) },
  columns: [
    { ...nameColumn, format: "" },
    {
      name: "Resource",
      cell: ({ spec: { resource } }) => [resource.resource, resource.group].filter(Boolean).join("."),
    },
    { name: "Status", cell: stateOf },
  ],
});
