import { apiServices } from "../../../model/generated/resources.ts";
import type { APIService, APIServiceSpec } from "../../../model/generated/types.ts";
import { locallyAvailable } from "../../../model/kinds/api-services.ts";
import { findCondition, withCondition } from "../../../model/meta/conditions.ts";
import { dns1035Label, dnsSubdomain, pathSegment } from "../../../model/values/names.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind, statusSubresource } from "../../kind.ts";
import type { Report } from "../../validation/report.ts";
import { filling } from "../defaults.ts";

function validateBackend({ service, caBundle, insecureSkipTLSVerify }: APIServiceSpec, at: Report): void {
  if (service) {
    at.at("service").requiredFields(service, "namespace", "name");
    at.at("service.port").within(service.port, 1, 65_535);
  } else if (caBundle) at.at("caBundle").invalid("…", "local APIs may not have a caBundle");
  if (insecureSkipTLSVerify && (caBundle || !service)) {
    at.at("insecureSkipTLSVerify").invalid(true, "may not be true for a local API, or together with a caBundle");
  }
}

function availability({ status }: APIService): string {
  const condition = findCondition(status.conditions, "Available");
  if (!condition) return "Unknown";
  return condition.status === "True" || !condition.reason
    ? condition.status
    : `${condition.status} (${condition.reason})`;
}

export const apiServiceKind = defineKind<APIService>({
  resource: apiServices,
  acceptsAnyFinalizer: true,
  nameFormat: pathSegment,
  defaults: { ApiregistrationV1ServiceReference: filling({ port: 443 }) },
  prepare(next, previous, { clock }) {
    if (previous || next.spec.service) return next;
    return { ...next, status: { conditions: withCondition(next.status.conditions, locallyAvailable, clock.now()) } };
  },
  validate({ metadata: { name }, spec }, at) {
    const { group = "", version = "" } = spec;
    if (name && name !== `${version}.${group}`) at.at("metadata.name").invalid(name, `must be "${version}.${group}"`);
    if (!group && version !== "v1") at.at("spec.group").required("only v1 may have an empty group");
    at.at("spec.group").formatIfSet(group, dnsSubdomain);
    at.at("spec.version").format(version, dns1035Label);
    at.at("spec.groupPriorityMinimum").within(spec.groupPriorityMinimum, 1, 20_000);
    at.at("spec.versionPriority").within(spec.versionPriority, 1, 1_000);
    validateBackend(spec, at.at("spec"));
  },
  requiresResourceVersion: true,
  subresources: {
    status: statusSubresource({
      validate: ({ status }, at) =>
        at.at("status.conditions").each(status.conditions, (condition, at) => {
          at.at("status").oneOf(condition.status, ["True", "False", "Unknown"]);
        }),
    }),
  },
  columns: [
    nameColumn,
    { name: "Service", cell: ({ spec: { service } }) => (service ? `${service.namespace}/${service.name}` : "Local") },
    { name: "Available", cell: availability },
    ageColumn,
  ],
});
