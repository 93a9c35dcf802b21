// Sets up a real node's network: its bridge, its DNS and relay to the API, and the rules for Services and policies.
import { existsSync, readFileSync } from "node:fs";
import type { Informers } from "../../informers/view.ts";
import { nodes, services } from "../../model/generated/resources.ts";
import type { Client } from "../../model/interfaces/client.ts";
import type { Environment } from "../../model/interfaces/environment.ts";
import { dnsService } from "../../model/kinds/joining.ts";
import { UserError } from "../../model/meta/errors.ts";
import {
  apiService,
  defaultRanges,
  type NetworkRanges,
  nodeRangesIn,
  publishedRanges,
} from "../../model/settings/network-ranges.ts";
import { parseResolvConf, type Resolvers } from "../dns/pod-names.ts";
import { requireChecks } from "../host/host-check.ts";
import { checkRoutes } from "../host/route-checks.ts";
import { createBridge, gatewayIn } from "./bridge.ts";
import { listEndpoint, serveApiRelay, serveClusterDns } from "./host-services.ts";
import { enforcePolicies, type PolicyEnforcer } from "./policies.ts";
import { routeServices } from "./routing.ts";

export interface NetworkWiring {
  readonly client: Client;
  readonly informers: Informers;
  readonly environment: Environment;
  readonly name: string;
  /** Where pods' calls to the API go just now. */
  apiAddress(): { host: string; port: number };
  /** Whether to write the endpoints of the API and DNS, as only a server may. */
  readonly listsEndpoints?: boolean;
}

/** The cluster's ranges. Throws if the host routes some of their addresses elsewhere. */
export async function requireFreeRanges(informers: Informers): Promise<NetworkRanges> {
  await informers.synced([services]);
  const service = informers.get(services, apiService);
  const ranges = service ? publishedRanges(service) : defaultRanges;
  requireChecks(await checkRoutes(ranges));
  return ranges;
}

/** Waits until the leader has given this node a pod CIDR, and has created the Service for DNS. */
async function awaitAddresses({ informers, name }: NetworkWiring): Promise<{ podRange: string; dnsIp: string }> {
  const rangeOf = () => informers.get(nodes, { name })?.spec.podCIDR;
  const dnsIpOf = () => informers.get(services, dnsService)?.spec.clusterIP;
  await informers.of(nodes).until(() => rangeOf() !== undefined);
  await informers.of(services).until(() => dnsIpOf() !== undefined);
  return { podRange: rangeOf() ?? "", dnsIp: dnsIpOf() ?? "" };
}

export async function startNetwork(
  host: { readonly cniConfDir: string; readonly folder: string; readonly ip: string },
  ranges: NetworkRanges,
  wiring: NetworkWiring,
): Promise<{ resolvers: Resolvers; policies: PolicyEnforcer }> {
  const { client, informers, environment, name, apiAddress } = wiring;
  const { podRange, dnsIp } = await awaitAddresses(wiring);
  const nodeRanges = nodeRangesIn(ranges);
  if (!nodeRanges.has(podRange))
    throw new UserError(`node ${name} has a podCIDR that is no /24 of ${ranges.pods}: delete the Node`);
  await createBridge(host.cniConfDir, host.folder, podRange, ranges.services);

  const hostDns = parseResolvConf(existsSync("/etc/resolv.conf") ? readFileSync("/etc/resolv.conf", "utf8") : "");
  const relay = await serveApiRelay(gatewayIn(podRange), apiAddress, environment.signal);
  const dns = await serveClusterDns(gatewayIn(podRange), informers, hostDns.servers, environment.signal);
  const hostServices = [relay, dns];
  // A server that listens beyond loopback is an endpoint itself.
  const unlisted = apiAddress().host.startsWith("127.") ? hostServices : [dns];
  for (const service of wiring.listsEndpoints ? unlisted : [])
    await listEndpoint(client.because({ reason: "this node serves the Service" }), service);

  const rules = { nodeName: name, nodeIp: host.ip, podRange, nodeRanges, serviceRange: ranges.services, hostServices };
  const policies = await enforcePolicies(informers, environment, rules);
  await routeServices(informers, environment, rules);
  return { resolvers: { clusterIp: dnsIp, host: hostDns }, policies };
}
