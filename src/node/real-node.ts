// Makes this Linux host a node.

import { existsSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { totalmem } from "node:os";
import { byNode } from "../informers/indexes.ts";
import type { Change } from "../informers/informer.ts";
import {
  configMaps,
  endpointSlices,
  nodes,
  persistentVolumeClaims,
  persistentVolumes,
  pods,
  secrets,
  services,
} from "../model/generated/resources.ts";
import type { Node, Pod } from "../model/generated/types.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import type { NodeGateway } from "../model/interfaces/node-gateway.ts";
import { dnsService, FINGERPRINT_ANNOTATION, podRanges } from "../model/kinds/joining.ts";
import { isPodFinished } from "../model/kinds/pods.ts";
import { UserError } from "../model/meta/errors.ts";
import { type KubeObject, keyOf, type ObjectName } from "../model/meta/object.ts";
import type { ServiceRange } from "../model/settings/service-range.ts";
import { EventRecorder } from "../reconcile/event-recorder.ts";
import { nowOrWhenRoom } from "../reconcile/when-room.ts";
import { NodeAgent } from "./agent.ts";
import { parseResolvConf } from "./dns/pod-names.ts";
import { runHeartbeats } from "./heartbeat.ts";
import { describeRuntime, type HostOptions } from "./host/checks.ts";
import { lockHost } from "./host/lock.ts";
import { registerHost } from "./host/registration.ts";
import { backendsOf, targetsOf } from "./network/backends.ts";
import { createBridge, gatewayIn, isBridgeFiltered } from "./network/bridge.ts";
import { listEndpoint, serveApiRelay, serveClusterDns } from "./network/host-services.ts";
import { routeServices } from "./network/routing.ts";
import { repeat } from "./repeat.ts";
import { Cri } from "./runtimes/cri/client.ts";
import type { Host } from "./runtimes/cri/configs.ts";
import type { CriContext } from "./runtimes/cri/context.ts";
import { criGateway } from "./runtimes/cri/gateway.ts";
import { nodeFoldersOn } from "./runtimes/cri/removal.ts";
import { CriRuntime } from "./runtimes/cri/runtime.ts";
import type { NodeView } from "./scoped-view.ts";
import { provisionedFolderOf } from "./volumes/host-paths.ts";
import { removeFolder } from "./volumes/mounts.ts";

export interface RealNodeOptions extends HostOptions {
  /** The folder for the pods' volumes and logs. It must outlive the process, as the containers do. */
  readonly folder: string;
}

export interface GatewayOptions {
  readonly gateway: NodeGateway;
  readonly ip: string;
  ownPods(): Pod[];
}

export interface GatewayAddress {
  readonly port: number;
  readonly fingerprint: string;
}

export interface RealNodeWiring extends NodeView {
  readonly environment: Environment;
  readonly name: string;
  readonly serviceRange: ServiceRange;
  /** The host's address. A host that has none uses the address of its bridge. */
  readonly ip: string | undefined;
  /** Where pods' calls to the API go just now. */
  apiAddress(): { host: string; port: number };
  /** Whether to write EndpointSlices for the API and DNS, as only a server may. */
  readonly listsEndpoints?: boolean;
  /** Opens the gateway to servers on other hosts. */
  readonly serveGateway?: ((offer: GatewayOptions) => Promise<GatewayAddress>) | undefined;
}

export interface RealNode {
  readonly name: string;
  readonly gateway: NodeGateway;
  /** A ready endpoint that really serves a port of a Service. */
  endpointOf(service: ObjectName, port: number): { host: string; port: number } | undefined;
}

/** Every pod is synced at least this often, because a sync renews its tokens. */
const RESYNC_MS = 60_000;

/** Waits until the leader has given this node a pod CIDR, and has created the Service for DNS. */
async function awaitNetwork({ informers, name }: RealNodeWiring): Promise<{ podRange: string; dnsIp: string }> {
  const rangeOf = () => informers.get(nodes, { name })?.spec.podCIDR;
  const dnsIpOf = () => informers.get(services, dnsService)?.spec.clusterIP;
  await informers.of(nodes).until(() => rangeOf() !== undefined);
  await informers.of(services).until(() => dnsIpOf() !== undefined);
  const podRange = rangeOf() ?? "";
  const dnsIp = dnsIpOf() ?? "";
  if (!podRanges.includes(podRange))
    throw new UserError(`node ${name} has a podCIDR that is not Wherry's: delete the Node`);
  return { podRange, dnsIp };
}

async function prepareHost(options: RealNodeOptions, cri: Cri, wiring: RealNodeWiring): Promise<Host> {
  const { client, informers, environment, name, ip = gatewayIn(podRanges[0] ?? "") } = wiring;
  const { signal } = environment;
  mkdirSync(options.folder, { recursive: true, mode: 0o700 });
  const folder = realpathSync(options.folder);
  const other = [...(await nodeFoldersOn(cri))].find((each) => each !== folder);
  if (other)
    throw new UserError(`this host has containers of another cluster (${other}); \`wherry reset\` removes them`);
  const runtime = await describeRuntime(cri);
  const machine = { folder, ip, memoryBytes: totalmem(), runtimeName: runtime.name };
  const registering = client.because({ reason: "the node agent has started" });
  await nowOrWhenRoom("registering the node", environment, () =>
    registerHost(registering, name, machine, runtime.version, environment),
  );
  await informers.synced([pods, nodes, services, endpointSlices, persistentVolumeClaims, persistentVolumes]);
  const { podRange, dnsIp } = await awaitNetwork(wiring);

  const serviceRange = wiring.serviceRange.cidr;
  await createBridge(options.cniConfDir, folder, podRange, serviceRange);
  const hostDns = parseResolvConf(existsSync("/etc/resolv.conf") ? readFileSync("/etc/resolv.conf", "utf8") : "");
  const hostServices = [
    await serveApiRelay(gatewayIn(podRange), wiring.apiAddress, signal),
    await serveClusterDns(gatewayIn(podRange), informers, hostDns.servers, signal),
  ];
  if (wiring.listsEndpoints)
    for (const service of hostServices)
      await listEndpoint(client.because({ reason: "this node serves the Service" }), service);
  const rules = {
    nodeName: name,
    nodeIp: ip,
    podRange,
    serviceRange,
    hostServices,
    isBridgeFiltered: isBridgeFiltered(),
  };
  await routeServices(informers, environment, rules);
  const cgroupParent = runtime.usesSystemd ? "wherry.slice" : undefined;
  return { ...machine, cgroupParent, resolvers: { clusterIp: dnsIp, host: hostDns } };
}

async function announceGateway({ client, name }: RealNodeWiring, { port, fingerprint }: GatewayAddress): Promise<void> {
  const metadata = { annotations: { [FINGERPRINT_ANNOTATION]: fingerprint } };
  const body = { metadata, status: { daemonEndpoints: { kubeletEndpoint: { Port: port } } } };
  const announcer = client.because({ reason: "the node serves logs and exec on a new port" });
  await announcer.patch(nodes, { name }, { type: "merge", body }, { subresource: "status" });
}

function deleteSpentVolumes({ informers, environment }: RealNodeWiring): void {
  informers.of(persistentVolumes).subscribe(({ next, object }) => {
    const isSpent =
      !next && object.status.phase === "Released" && object.spec.persistentVolumeReclaimPolicy === "Delete";
    const folder = isSpent && provisionedFolderOf(object);
    if (folder) removeFolder(folder).catch((error) => environment.reportError(`deleting ${folder}`, error));
  });
}

/** When the environment's signal aborts, the containers and the rules stay, for the next start to adopt. */
export async function runRealNode(options: RealNodeOptions, wiring: RealNodeWiring): Promise<RealNode> {
  const { client, informers, environment, name, serveGateway, fetchReferences } = wiring;
  const { clock, signal } = environment;
  await lockHost(signal);
  const cri = new Cri(options.criSocket, clock);
  signal.addEventListener("abort", () => cri.close());
  const host = await prepareHost(options, cri, wiring);

  const recorder = new EventRecorder(client, "kubelet", environment);
  const context: CriContext = {
    ...environment,
    cri,
    host,
    client,
    view: informers,
    recordEvent: (event) => recorder.record({ ...event, host: name }),
    wake: (key) => agent.wake(key),
  };
  const runtime = new CriRuntime(context);
  const serves = (node: Node) => node.metadata.name === name;
  const agent = new NodeAgent({
    client,
    informers,
    environment,
    runtime,
    serves,
    fetchReferences,
  });
  const gateway = criGateway(context, runtime);
  const ownPods = () => informers.lookup(pods, byNode, name);
  if (serveGateway) await announceGateway(wiring, await serveGateway({ gateway, ip: host.ip, ownPods }));
  await runHeartbeats({ client, informers, environment, serves });
  await agent.start();
  runtime.watch(name);

  const wakePods = (namespace?: string) => {
    for (const pod of ownPods()) {
      if (!isPodFinished(pod) && (!namespace || pod.metadata.namespace === namespace)) agent.wake(keyOf(pod.metadata));
    }
  };
  const refreshVolumes = ({ object }: Change<KubeObject>) => wakePods(object.metadata.namespace);
  informers.of(configMaps).subscribe(refreshVolumes);
  informers.of(secrets).subscribe(refreshVolumes);
  repeat(environment, "renewing tokens", RESYNC_MS, async () => wakePods());
  deleteSpentVolumes(wiring);

  return {
    name,
    gateway,
    endpointOf(serviceName, port) {
      const service = informers.get(services, serviceName);
      const served = service?.spec.ports?.find((each) => each.port === port && each.protocol === "TCP");
      return service && served && targetsOf(backendsOf(informers, service), served.name)[0];
    },
  };
}
