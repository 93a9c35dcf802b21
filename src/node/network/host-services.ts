// The two Services that each node serves to its own pods, on the bridge's address: the API and DNS.
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import type { View } from "../../informers/view.ts";
import { endpointSlices, endpoints } from "../../model/generated/resources.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { dnsService } from "../../model/kinds/joining.ts";
import { ignoring } from "../../model/meta/errors.ts";
import type { Draft, KubeObject, ObjectName } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { apiService } from "../../model/settings/network-ranges.ts";
import type { Json } from "../../model/values/json.ts";
import { serveDns } from "../dns/server.ts";
import { SERVICE_NAME_LABEL } from "./backends.ts";

export interface HostService {
  readonly service: ObjectName;
  readonly ip: string;
  readonly ports: readonly { readonly name: string; readonly protocol: "TCP" | "UDP"; readonly port: number }[];
}

/** Writes the endpoint of a host Service, so that users can see it. Routing does not depend on it. */
export async function listEndpoint(client: Client, { service, ip, ports }: HostService): Promise<void> {
  async function write<T extends KubeObject>(resource: Resource<T>, draft: Draft<T>) {
    const created = await client.create(resource, draft).catch(ignoring("AlreadyExists"));
    if (!created) await client.patch(resource, service, { type: "merge", body: draft as object as Json });
  }
  await write(endpoints, {
    metadata: { ...service, labels: { "endpointslice.kubernetes.io/skip-mirror": "true" } },
    subsets: [{ addresses: [{ ip }], ports }],
  });
  await write(endpointSlices, {
    metadata: { ...service, labels: { [SERVICE_NAME_LABEL]: service.name } },
    addressType: "IPv4",
    endpoints: [{ addresses: [ip], conditions: { ready: true } }],
    ports,
  });
}

/** Relays bytes to the server that the node itself is using, so TLS still runs from end to end. */
export async function serveApiRelay(
  ip: string,
  apiAddress: () => { host: string; port: number },
  signal: AbortSignal,
): Promise<HostService> {
  const relay = createServer({ noDelay: true, allowHalfOpen: true }, (pod) => {
    pipeline(pod, connect({ ...apiAddress(), noDelay: true, allowHalfOpen: true, signal }), pod, () => {});
  });
  await once(relay.listen({ host: ip, port: 0, signal }), "listening");
  const { port } = relay.address() as AddressInfo;
  return {
    service: apiService,
    ip,
    ports: [{ name: "https", protocol: "TCP", port }],
  };
}

export async function serveClusterDns(
  ip: string,
  view: View,
  resolvers: readonly string[],
  signal: AbortSignal,
): Promise<HostService> {
  const { udp, tcp } = await serveDns({
    view,
    host: ip,
    upstreams: resolvers.map((host) => ({ host, port: 53 })),
    signal,
  });
  const ports = [
    { name: "dns", protocol: "UDP", port: udp },
    { name: "dns-tcp", protocol: "TCP", port: tcp },
  ] as const;
  return { service: dnsService, ip, ports };
}
