import { endpointSlices } from "../../../model/generated/resources.ts";
import type { DiscoveryV1EndpointPort, Endpoint, EndpointSlice } from "../../../model/generated/types.ts";
import type { Release } from "../../../model/release/release.ts";
import { parseAddress } from "../../../model/values/addresses.ts";
import { dnsLabel, dnsSubdomain, labelValue, qualifiedName } from "../../../model/values/names.ts";
import { abridged, ageColumn, nameColumn } from "../../columns.ts";
import { defineKind } from "../../kind.ts";
import { addressWarnings, routableAddress, validateAddress } from "../../validation/addresses.ts";
import { protocols, validateFullyQualifiedDomain } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";
import { filling, withoutFields } from "../defaults.ts";

const HINTS_MAX = 8;

function validateEndpointAddress(address: string, type: string, list: Report, at: Report): void {
  if (type === "FQDN") validateFullyQualifiedDomain(address, at);
  if (type !== "IPv4" && type !== "IPv6") return;
  const family = parseAddress(address)?.family;
  if (at.release.minor < 33) {
    if (`IPv${family}` !== type) at.invalid(address, `must be a valid ${type} address`);
    return at.format(address, routableAddress);
  }
  const faults = at.causes.length;
  validateAddress(address, at);
  if (at.causes.length > faults) return;
  if (`IPv${family}` !== type) list.invalid(address, `must be an ${type} address`);
  at.format(address, routableAddress);
}

function validateEndpoint({ addresses, nodeName, hostname, hints }: Endpoint, type: string, at: Report): void {
  if (!addresses) at.at("addresses").required("must contain at least 1 address");
  at.at("addresses").atMostItems(addresses, 100);
  at.at("addresses").each(addresses, (address, item) =>
    validateEndpointAddress(address, type, at.at("addresses"), item),
  );
  if (nodeName !== undefined) at.at("nodeName").format(nodeName, dnsSubdomain);
  if (hostname !== undefined) at.at("hostname").format(hostname, dnsLabel);
  for (const [list, format] of [
    ["forZones", labelValue],
    ["forNodes", dnsSubdomain],
  ] as const) {
    const names = new Set<string>();
    at.at("hints").at(list).atMostItems(hints?.[list], HINTS_MAX);
    at.at("hints")
      .at(list)
      .each(hints?.[list], ({ name }, at) => {
        at.at("name").unique(name, names);
        at.at("name").format(name, format);
      });
  }
}

function validatePorts(ports: readonly DiscoveryV1EndpointPort[] | null | undefined, list: Report): void {
  const names = new Set<string>();
  list.atMostItems(ports, 20_000);
  list.each(ports, ({ name = "", protocol, appProtocol }, at) => {
    at.at("name").formatIfSet(name, dnsLabel);
    at.at("name").unique(name, names);
    at.at("protocol").oneOf(protocol, protocols);
    if (appProtocol !== undefined) at.at("appProtocol").format(appProtocol, qualifiedName);
  });
}

function sliceWarnings(
  { metadata, addressType, endpoints }: EndpointSlice,
  previous: EndpointSlice | undefined,
  release: Release,
): string[] {
  if (addressType === "FQDN") return previous ? [] : ["spec.addressType: FQDN endpoints are deprecated"];
  if (
    /^endpointslice(mirroring)?-controller\.k8s\.io$/.test(
      metadata.labels?.["endpointslice.kubernetes.io/managed-by"] ?? "",
    )
  )
    return [];
  return (endpoints ?? []).flatMap(({ addresses }, index) =>
    addresses.flatMap((address, position) =>
      addressWarnings(address, `endpoints[${index}].addresses[${position}]`, release),
    ),
  );
}

export const endpointSliceKind = defineKind<EndpointSlice>({
  resource: endpointSlices,
  defaults: {
    DiscoveryV1EndpointPort: filling({ name: "", protocol: "TCP" }),
    Endpoint: (endpoint) => withoutFields(endpoint, "deprecatedTopology"),
  },
  isNewGeneration: (next, previous) =>
    next.endpoints !== previous.endpoints ||
    next.ports !== previous.ports ||
    next.metadata.labels !== previous.metadata.labels,
  validate(next, at, previous) {
    const { addressType, endpoints } = next;
    at.at("addressType").requiredOneOf(addressType, ["FQDN", "IPv4", "IPv6"]);
    validatePorts(next.ports, at.at("ports"));
    at.at("endpoints").atMostItems(endpoints, 1000);
    at.at("endpoints").each(endpoints, (endpoint, at, index) => {
      if (endpoint !== previous?.endpoints?.[index]) validateEndpoint(endpoint, addressType, at);
    });
    if (previous) at.immutableFields(next, previous, "addressType");
  },
  warnings: sliceWarnings,
  columns: [
    nameColumn,
    { name: "AddressType", cell: ({ addressType }) => addressType },
    {
      name: "Ports",
      cell: ({ ports }) => abridged((ports ?? []).map(({ port, name }) => `${port ?? name}`)) || "<unset>",
    },
    {
      name: "Endpoints",
      cell: ({ endpoints }) => abridged((endpoints ?? []).flatMap(({ addresses }) => addresses)) || "<unset>",
    },
    ageColumn,
  ],
});
