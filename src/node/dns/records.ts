// The DNS records under the cluster's domain, and the reverse records that lead to it.
import { isIPv4 } from "node:net";
import type { Answer } from "dns-packet";
import { type Index, indexOn } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { endpointSlices, services } from "../../model/generated/resources.ts";
import type { EndpointSlice, Service, ServicePort } from "../../model/generated/types.ts";
import { type Backend, backendsOf, SERVICE_NAME_LABEL } from "../network/backends.ts";
import { CLUSTER_DOMAIN } from "./pod-names.ts";

const ttl = 5;

const address = (name: string, data: string): Answer => ({ type: "A", name, ttl, data });
const labelOf = ({ hostname, ip }: Backend) => hostname ?? ip.replaceAll(".", "-");
const domainOf = ({ metadata }: Service) => `${metadata.name}.${metadata.namespace}.svc.${CLUSTER_DOMAIN}`;

function locationsOf(service: Service, backends: readonly Backend[], name: string, port: ServicePort): Answer[] {
  const location = (target: string, port: number): Answer => ({
    type: "SRV",
    name,
    ttl,
    data: { target, port, priority: 0, weight: 100 },
  });
  if (service.spec.clusterIP !== "None") return [location(domainOf(service), port.port)];
  return backends.flatMap((each) => {
    const number = each.ports.get(port.name ?? "");
    return number ? location(`${labelOf(each)}.${domainOf(service)}`, number) : [];
  });
}

function serviceRecords(view: View, service: Service, name: string, prefix: string[]): Answer[] {
  const { type, externalName = "", clusterIP = "None", ports = [] } = service.spec;
  if (type === "ExternalName") return prefix.length > 0 ? [] : [{ type: "CNAME", name, ttl, data: externalName }];
  const backends = backendsOf(view, service);
  const addresses = (ips: string[]) => [...new Set(ips)].map((ip) => address(name, ip));
  if (prefix.length === 0) {
    return [
      ...addresses(clusterIP === "None" ? backends.map(({ ip }) => ip) : [clusterIP]),
      ...ports.flatMap((port) => locationsOf(service, backends, name, port)),
    ];
  }
  if (prefix.length === 1) return addresses(backends.filter((each) => labelOf(each) === prefix[0]).map(({ ip }) => ip));
  const named = ports.find(({ name, protocol = "TCP" }) => `_${name}._${protocol.toLowerCase()}` === prefix.join("."));
  return named ? locationsOf(service, backends, name, named) : [];
}

const byClusterIp = indexOn<Service>(({ spec }) => spec.clusterIP);
const byNamedAddress: Index<EndpointSlice> = {
  dependsOn: ({ endpoints }) => endpoints,
  valuesOf: ({ endpoints }) =>
    (endpoints ?? []).flatMap(({ hostname, addresses }) => (hostname && addresses?.[0]) || []),
};

/** The names of a Service's address, or of an endpoint that has a host name. */
function namesAt(view: View, ip: string): string[] {
  const ofEndpoints = view.lookup(endpointSlices, byNamedAddress, ip).flatMap(({ metadata: { namespace, labels } }) => {
    const service = view.get(services, { namespace, name: labels?.[SERVICE_NAME_LABEL] ?? "" });
    if (!service) return [];
    return backendsOf(view, service).flatMap((each) => (each.ip === ip ? `${labelOf(each)}.${domainOf(service)}` : []));
  });
  return [...new Set([...view.lookup(services, byClusterIp, ip).map(domainOf), ...ofEndpoints])];
}

/**
 * A name's records of every type. The list is empty if there is no such name, and undefined if the name is outside the
 * cluster.
 */
export function recordsOf(view: View, name: string): Answer[] | undefined {
  const lower = `.${name.toLowerCase()}`;
  if (lower.endsWith(".in-addr.arpa")) {
    const names = namesAt(view, lower.split(".").slice(1, -2).reverse().join("."));
    return names.length > 0 ? names.map((data) => ({ type: "PTR", name, ttl, data })) : undefined;
  }
  if (!lower.endsWith(`.${CLUSTER_DOMAIN}`)) return undefined;
  const labels = lower.slice(1, -CLUSTER_DOMAIN.length - 1).split(".");
  const zone = labels.pop();
  const namespace = labels.pop();
  const subject = labels.pop() ?? "";
  const ip = subject.replaceAll("-", ".");
  if (zone === "pod") return labels.length === 0 && isIPv4(ip) ? [address(name, ip)] : [];
  const service = zone === "svc" ? view.get(services, { namespace, name: subject }) : undefined;
  return service ? serviceRecords(view, service, name, labels) : [];
}
