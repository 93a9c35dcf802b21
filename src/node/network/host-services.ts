// The two Services that this process itself serves to pods, on the bridge's address: the API and DNS.
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import type { View } from "../../client/view.ts";
import type { Client } from "../../model/client.ts";
import { ignoring } from "../../model/errors.ts";
import { endpointSlices, services } from "../../model/generated/resources.ts";
import type { EndpointSlice } from "../../model/generated/types.ts";
import { serveDns } from "../dns/server.ts";
import { SERVICE_NAME_LABEL } from "./backends.ts";
import { GATEWAY } from "./bridge.ts";

const USUAL_DNS_IP = "10.96.0.10";

async function publish(client: Client, namespace: string, name: string, ports: EndpointSlice["ports"]): Promise<void> {
  const slice = {
    metadata: { namespace, name, labels: { [SERVICE_NAME_LABEL]: name } },
    addressType: "IPv4",
    endpoints: [{ addresses: [GATEWAY], conditions: { ready: true } }],
    ports,
  } as const;
  const created = await client.create(endpointSlices, slice).catch(ignoring("AlreadyExists"));
  if (!created) await client.patch(endpointSlices, slice.metadata, { type: "merge", body: slice });
}

/** The API listens on loopback alone. Pods reach it through a relay of bytes, so TLS still runs from end to end. */
export async function offerApi(client: Client, apiPort: number, signal: AbortSignal): Promise<void> {
  const relay = createServer({ noDelay: true, allowHalfOpen: true }, (pod) => {
    pipeline(pod, connect({ host: "127.0.0.1", port: apiPort, noDelay: true, allowHalfOpen: true }), pod, () => {});
  });
  await once(relay.listen({ host: GATEWAY, port: 0, signal }), "listening");
  const { port } = relay.address() as AddressInfo;
  await publish(client, "default", "kubernetes", [{ name: "https", protocol: "TCP", port }]);
}

/** Gives the address that pods are to use. */
export async function offerDns(
  client: Client,
  view: View,
  resolvers: readonly string[],
  signal: AbortSignal,
): Promise<string> {
  const { udp, tcp } = await serveDns({
    view,
    host: GATEWAY,
    upstreams: resolvers.map((host) => ({ host, port: 53 })),
    signal,
  });
  const metadata = { namespace: "kube-system", name: "kube-dns" };
  const portsAt = (udpPort: number, tcpPort: number) =>
    [
      { name: "dns", protocol: "UDP", port: udpPort },
      { name: "dns-tcp", protocol: "TCP", port: tcpPort },
    ] as const;
  const create = (clusterIP?: string) =>
    client.create(services, { metadata, spec: { clusterIP, ports: portsAt(53, 53) } });
  const service =
    (await client.get(services, metadata).catch(ignoring("NotFound"))) ??
    (await create(USUAL_DNS_IP).catch(ignoring("Invalid"))) ??
    (await create());
  await publish(client, metadata.namespace, metadata.name, portsAt(udp, tcp));
  return service.spec.clusterIP ?? USUAL_DNS_IP;
}
