// The DNS records under the cluster's domain.
import { isIPv4 } from "node:net";
import type { Answer } from "dns-packet";
import type { View } from "../../informers/view.ts";
import { services } from "../../model/generated/resources.ts";
import type { Service } from "../../model/generated/types.ts";
import { type Backend, backendsOf } from "../network/backends.ts";
import { CLUSTER_DOMAIN } from "./pod-names.ts";

const ttl = 5;

const address = (name: string, data: string): Answer => ({ type: "A", name, ttl, data });
const labelOf = ({ hostname, ip }: Backend) => hostname ?? ip.replaceAll(".", "-");
const domainOf = ({ metadata }: Service) => `${metadata.name}.${metadata.namespace}.svc.${CLUSTER_DOMAIN}`;

function serviceRecords(view: View, service: Service, name: string, prefix: string[]): Answer[] {
  const { type, externalName = "", clusterIP = "None", ports = [] } = service.spec;
  if (type === "ExternalName") return prefix.length > 0 ? [] : [{ type: "CNAME", name, ttl, data: externalName }];
  const backends = backendsOf(view, service);
  const addresses = (ips: string[]) => [...new Set(ips)].map((ip) => address(name, ip));
  if (prefix.length === 0) return addresses(clusterIP === "None" ? backends.map(({ ip }) => ip) : [clusterIP]);
  if (prefix.length === 1) return addresses(backends.filter((each) => labelOf(each) === prefix[0]).map(({ ip }) => ip));

  const named = ports.find(({ name, protocol = "TCP" }) => `_${name}._${protocol.toLowerCase()}` === prefix.join("."));
  const location = (target: string, port: number): Answer => ({
    type: "SRV",
    name,
    ttl,
    data: { target, port, priority: 0, weight: 100 },
  });
  if (!named) return [];
  if (clusterIP !== "None") return [location(domainOf(service), named.port)];
  return backends.flatMap((each) => {
    const port = each.ports.get(named.name ?? "");
    return port ? location(`${labelOf(each)}.${domainOf(service)}`, port) : [];
  });
}

/**
 * A name's records of every type. The list is empty if there is no such name, and undefined if the name is outside the
 * cluster.
 */
export function recordsOf(view: View, name: string): Answer[] | undefined {
  const lower = `.${name.toLowerCase()}`;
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
