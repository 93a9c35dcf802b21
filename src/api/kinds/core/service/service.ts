import { endpoints, services } from "../../../../model/generated/resources.ts";
import type { Service } from "../../../../model/generated/types.ts";
import { ignoring } from "../../../../model/meta/errors.ts";
import type { Release } from "../../../../model/release/release.ts";
import { dns1035Label, dnsLabel } from "../../../../model/values/names.ts";
import { ageColumn, labelsCell, nameColumn, orNone } from "../../../columns.ts";
import { defineKind, statusSubresource } from "../../../kind.ts";
import { addressWarnings, rangeWarnings } from "../../../validation/addresses.ts";
import { serviceProxy } from "../proxy.ts";
import { releaseUnused, reserveForService } from "./allocation.ts";
import { formerAddressWarnings, formerRangeWarnings } from "./former-warnings.ts";
import { prepareService, serviceDefaults } from "./preparation.ts";
import { isHeadless, isLoadBalancer, needsClusterIP } from "./types.ts";
import { validateService, validateServiceStatus } from "./validation.ts";

function* serviceWarnings({ metadata, spec }: Service, release: Release) {
  const { minor } = release;
  const [ofAddress, ofRange] =
    minor < 33 ? [formerAddressWarnings, formerRangeWarnings] : [addressWarnings, rangeWarnings];
  if (metadata.annotations?.["service.kubernetes.io/topology-aware-hints"] !== undefined) {
    yield "annotation service.kubernetes.io/topology-aware-hints is deprecated, please use service.kubernetes.io/topology-mode instead";
  }
  yield* (spec.clusterIPs ?? []).flatMap((ip, index) => ofAddress(ip, `spec.clusterIPs[${index}]`, release));
  if (isHeadless(spec)) {
    if (spec.loadBalancerIP) yield "spec.loadBalancerIP is ignored for headless services";
    if (spec.externalIPs) yield "spec.externalIPs is ignored for headless services";
    if (spec.sessionAffinity !== "None" && minor >= 34) yield "spec.SessionAffinity is ignored for headless services";
  }
  if (spec.externalIPs && minor >= 36)
    yield "spec.externalIPs is deprecated and may no longer be implemented in some clusters";
  yield* (spec.externalIPs ?? []).flatMap((ip, index) => ofAddress(ip, `spec.externalIPs[${index}]`, release));
  yield* ofAddress(spec.loadBalancerIP, "spec.loadBalancerIP", release);
  yield* (spec.loadBalancerSourceRanges ?? []).flatMap((range, index) =>
    ofRange(range, `spec.loadBalancerSourceRanges[${index}]`),
  );
  if (!needsClusterIP(spec) && spec.externalIPs) yield 'spec.externalIPs is ignored when spec.type is "ExternalName"';
  if (needsClusterIP(spec) && spec.externalName)
    yield 'spec.externalName is ignored when spec.type is not "ExternalName"';
  if (spec.trafficDistribution === "PreferClose" && minor >= 35)
    yield 'spec.trafficDistribution: "PreferClose" is deprecated; use "PreferSameZone"';
}

export function ingressPoints(ingress: readonly { ip?: string; hostname?: string }[] = []): string[] {
  return [...new Set(ingress.flatMap(({ ip, hostname }) => ip ?? hostname ?? []))].sort();
}

function externalAddressOf({ spec, status }: Service): string {
  if (!needsClusterIP(spec)) return spec.externalName ?? "";
  const addresses = [...ingressPoints(status.loadBalancer.ingress), ...(spec.externalIPs ?? [])];
  return addresses.join(",") || (isLoadBalancer(spec) ? "<pending>" : "<none>");
}

function portsOf({ spec: { ports = [] } }: Service): string {
  return orNone(
    ports.map(({ port, nodePort, protocol }) => `${port}${nodePort ? `:${nodePort}` : ""}/${protocol}`).join(","),
  );
}

export const serviceKind = defineKind<Service>({
  resource: services,
  defaults: serviceDefaults,
  prepare: prepareService,
  reserve: reserveForService,
  async afterWrite(next, previous, context) {
    await releaseUnused(next, previous, context);
    // Even hand-written Endpoints go with their Service.
    const namesake = !next && previous && context.storage.get(endpoints, previous.metadata);
    if (namesake)
      await context
        .call({
          ...context.request,
          verb: "delete",
          plural: endpoints.plural,
          deleteOptions: {},
          onWarning: undefined,
        })
        .catch(ignoring("NotFound"));
  },
  validate: validateService,
  warnings: (next, _previous, release) => [...serviceWarnings(next, release)],
  hints: {
    "spec.port": "ports go in the list spec.ports",
    "spec.targetPort": "targetPort belongs to each of spec.ports",
  },
  createsOnUpdate: true,
  returnsDeleted: true,
  subresources: {
    proxy: serviceProxy,
    status: statusSubresource<Service>({ validate: validateServiceStatus }),
  },
  selectableFields: { "spec.clusterIP": ({ spec }) => spec.clusterIP, "spec.type": ({ spec }) => spec.type },
  columns: [
    nameColumn,
    { name: "Type", cell: ({ spec }) => spec.type ?? "" },
    { name: "Cluster-IP", cell: ({ spec }) => orNone(spec.clusterIP) },
    { name: "External-IP", cell: externalAddressOf },
    { name: "Port(s)", cell: portsOf },
    ageColumn,
    { name: "Selector", wide: true, cell: ({ spec }) => labelsCell(spec.selector) },
  ],
  byRelease: (release) => ({ nameFormat: release.isOn("RelaxedServiceNameValidation") ? dnsLabel : dns1035Label }),
});
