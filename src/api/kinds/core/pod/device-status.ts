// What a pod's status says of its devices.

import type {
  Container,
  ContainerStatus,
  PodExtendedResourceClaimStatus,
  PodSpec,
} from "../../../../model/generated/types.ts";
import { allContainers } from "../../../../model/kinds/pods.ts";
import { own } from "../../../../model/values/json.ts";
import { dnsLabel, dnsSubdomain } from "../../../../model/values/names.ts";
import type { Report } from "../../../validation/report.ts";

function requestedNamesOf({ resources: { requests, claims = [] } }: Container): string[] {
  const ofClaims = claims.map(({ name, request }) => `claim:${name}${request ? `/${request}` : ""}`);
  return [...Object.keys(requests ?? {}), ...ofClaims];
}

export function validateResourceHealth(
  spec: PodSpec,
  { name, allocatedResourcesStatus }: ContainerStatus,
  at: Report,
): void {
  const container = allocatedResourcesStatus && allContainers(spec).find((each) => each.name === name);
  if (!container) return;
  at.at("allocatedResourcesStatus").each(allocatedResourcesStatus, ({ name, resources }, at) => {
    if (!requestedNamesOf(container).includes(name))
      at.at("name").invalid(name, "must be one of the container's requests or claims");
    const ids = new Set<string>();
    at.at("resources").each(resources, ({ resourceID, health = "", message }, at) => {
      at.at("health").oneOf(health, ["Healthy", "Unhealthy", "Unknown"]);
      at.at("message").atMostBytes(message, 1024);
      at.at("resourceID").unique(resourceID, ids);
    });
  });
}

export function validateExtendedClaim(
  spec: PodSpec,
  status: PodExtendedResourceClaimStatus | undefined,
  at: Report,
): void {
  if (!status) return;
  at.requiredFields(status, "requestMappings");
  const seen = new Set<string>();
  const requests = new Set<string>();
  at.at("requestMappings").each(status.requestMappings, ({ containerName, resourceName, requestName }, mapping) => {
    const container = allContainers(spec).find(({ name }) => name === containerName);
    if (!container) mapping.at("containerName").invalid(containerName, "must name a container of the pod");
    else if (!own(container.resources.requests, resourceName))
      mapping.at("resourceName").invalid(resourceName, "must be one of the container's requests");
    at.at("requestName").format(requestName, dnsLabel);
    const key = `${containerName} ${resourceName}`;
    if (seen.has(key)) {
      mapping.at("containerName").duplicate(containerName);
      mapping.at("resourceName").duplicate(resourceName);
    }
    seen.add(key);
    mapping.at("requestName").unique(`${key} ${requestName}`, requests);
  });
  at.at("resourceClaimName").requiredFormat(status.resourceClaimName, dnsSubdomain);
}
