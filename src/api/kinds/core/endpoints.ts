import { endpoints } from "../../../model/generated/resources.ts";
import type { EndpointAddress, EndpointSubset, Endpoints } from "../../../model/generated/types.ts";
import type { Release } from "../../../model/release/release.ts";
import { dnsLabel, dnsSubdomain, qualifiedName } from "../../../model/values/names.ts";
import { abridged, ageColumn, nameColumn } from "../../columns.ts";
import { defineKind } from "../../kind.ts";
import { addressWarnings, routableAddress, validateAddress } from "../../validation/addresses.ts";
import { protocols, validatePort } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";
import { filling } from "../defaults.ts";

const addressLists = ["addresses", "notReadyAddresses"] as const;

function validateEndpointAddress({ ip, hostname, nodeName }: EndpointAddress, at: Report): void {
  validateAddress(ip, at.at("ip"));
  at.at("hostname").formatIfSet(hostname, dnsLabel);
  if (nodeName !== undefined) at.at("nodeName").format(nodeName, dnsSubdomain);
  at.at("ip").format(ip, routableAddress);
}

function validateSubset(subset: EndpointSubset, at: Report): void {
  const { addresses, notReadyAddresses, ports = [] } = subset;
  if (!addresses && !notReadyAddresses) at.required("must specify `addresses` or `notReadyAddresses`");
  for (const list of addressLists) at.at(list).each(subset[list], validateEndpointAddress);
  at.at("ports").each(ports, ({ name, port, protocol, appProtocol }, at) => {
    if (name || ports.length > 1) at.at("name").requiredFormat(name, dnsLabel);
    validatePort(port, at.at("port"));
    at.at("protocol").oneOf(protocol, protocols);
    if (appProtocol !== undefined) at.at("appProtocol").format(appProtocol, qualifiedName);
  });
}

function* spellingWarnings({ metadata, subsets = [] }: Endpoints, release: Release) {
  if (metadata.labels?.["endpoints.kubernetes.io/managed-by"] === "endpoint-controller") return;
  for (const [index, subset] of subsets.entries()) {
    for (const list of addressLists) {
      yield* (subset[list] ?? []).flatMap(({ ip }, position) =>
        addressWarnings(ip, `subsets[${index}].${list}[${position}].ip`, release),
      );
    }
  }
}

function endpointsCell({ subsets }: Endpoints): string {
  if (!subsets) return "<none>";
  const targets = subsets.flatMap(({ addresses = [], ports }) => {
    const hosts = addresses.map(({ ip }) => ip);
    return (
      ports?.flatMap(({ port }) => hosts.map((host) => `${host.includes(":") ? `[${host}]` : host}:${port}`)) ?? hosts
    );
  });
  return abridged(targets);
}

export const endpointsKind = defineKind<Endpoints>({
  resource: endpoints,
  defaults: { EndpointPort: filling({ protocol: "TCP" }) },
  validate({ subsets }, at, previous) {
    if (subsets !== previous?.subsets) at.at("subsets").each(subsets, validateSubset);
  },
  warnings: (next, _previous, release) => [...spellingWarnings(next, release)],
  createsOnUpdate: true,
  columns: [nameColumn, { name: "Endpoints", cell: endpointsCell }, ageColumn],
  byRelease: ({ minor }) =>
    minor >= 33 ? { deprecation: "v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice" } : {},
});
