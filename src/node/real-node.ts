// Makes this Linux host a node.

import { mkdirSync, realpathSync } from "node:fs";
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
import type { Node, NodeCondition, Pod } from "../model/generated/types.ts";
import type { RealGateway } from "../model/interfaces/node-gateway.ts";
import { FINGERPRINT_ANNOTATION } from "../model/kinds/joining.ts";
import { isPodFinished } from "../model/kinds/pods.ts";
import { UserError } from "../model/meta/errors.ts";
import { type KubeObject, keyOf, type ObjectName } from "../model/meta/object.ts";
import type { Thresholds } from "../model/settings/eviction-thresholds.ts";
import { defaultThresholds } from "../model/settings/eviction-thresholds.ts";
import { nodeRangesIn } from "../model/settings/network-ranges.ts";
import { nodeRulesAllowing } from "../model/settings/node-rules.ts";
import { EventRecorder, normal } from "../reconcile/event-recorder.ts";
import { nowOrWhenRoom } from "../reconcile/when-room.ts";
import { NodeAgent } from "./agent.ts";
import { refusalUnder } from "./eviction/verdicts.ts";
import { runHeartbeats } from "./heartbeat.ts";
import { inspectCgroups } from "./host/cgroups.ts";
import { describeRuntime, type HostOptions } from "./host/checks.ts";
import { lockHost } from "./host/lock.ts";
import { watchHealth } from "./host/node-health.ts";
import { registerHost } from "./host/registration.ts";
import { backendsOf, targetsOf } from "./network/backends.ts";
import { gatewayIn } from "./network/bridge.ts";
import { type NetworkWiring, requireFreeRanges, startNetwork } from "./network/node-network.ts";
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
  readonly evictionHard?: Thresholds | undefined;
  readonly allowedUnsafeSysctls?: readonly string[] | undefined;
}

export interface GatewayOptions {
  readonly gateway: RealGateway;
  readonly ip: string;
  ownPods(): Pod[];
}

export interface GatewayAddress {
  readonly port: number;
  readonly fingerprint: string;
}

export interface RealNodeWiring extends NodeView, NetworkWiring {
  /** The host's address. A host that has none uses the address of its bridge. */
  readonly ip: string | undefined;
  /** Opens the gateway to servers on other hosts. */
  readonly serveGateway?: ((offer: GatewayOptions) => Promise<GatewayAddress>) | undefined;
}

export interface RealNode {
  readonly name: string;
  readonly gateway: RealGateway;
  /** A ready endpoint that really serves a port of a Service. */
  endpointOf(service: ObjectName, port: number): { host: string; port: number } | undefined;
}

/** Every pod is synced at least this often, because a sync renews its tokens. */
const RESYNC_MS = 60_000;

async function prepareHost(options: RealNodeOptions, cri: Cri, wiring: RealNodeWiring) {
  const { client, informers, environment, name } = wiring;
  mkdirSync(options.folder, { recursive: true, mode: 0o700 });
  const folder = realpathSync(options.folder);
  const other = [...(await nodeFoldersOn(cri))].find((each) => each !== folder);
  if (other)
    throw new UserError(`this host has containers of another cluster (${other}); \`wherry reset\` removes them`);
  const ranges = await requireFreeRanges(informers);
  const [firstRange = ""] = nodeRangesIn(ranges);
  const { ip = gatewayIn(firstRange) } = wiring;
  const runtime = await describeRuntime(cri);
  const { evictionHard: thresholds = defaultThresholds } = options;
  const machine = { folder, ip, thresholds, memoryBytes: totalmem(), runtimeName: runtime.name };
  const registering = client.because({ reason: "the node agent has started" });
  await nowOrWhenRoom("registering the node", environment, () =>
    registerHost(registering, name, machine, runtime.version, environment),
  );
  await informers.synced([pods, nodes, endpointSlices, persistentVolumeClaims, persistentVolumes]);
  const { resolvers, policies } = await startNetwork({ ...options, ...machine }, ranges, wiring);
  const cgroupParent = runtime.usesSystemd ? "wherry.slice" : undefined;
  const host: Host = { ...machine, cgroupParent, cgroups: inspectCgroups(), resolvers };
  return { host, policies, thresholds, sandboxImage: runtime.sandboxImage };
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
  const { host, policies, thresholds, sandboxImage } = await prepareHost(options, cri, wiring);

  const recorder = new EventRecorder(client, "kubelet", environment);
  const context: CriContext = {
    ...environment,
    cri,
    host,
    policies,
    client,
    view: informers,
    recordEvent: (event) => recorder.record({ ...event, host: name }),
    wake: (key) => agent.wake(key),
  };
  const runtime = new CriRuntime(context);
  const serves = (node: Node) => node.metadata.name === name;
  const ownPods = () => informers.lookup(pods, byNode, name);
  const agent: NodeAgent = new NodeAgent({
    client,
    informers,
    environment,
    runtime,
    serves,
    fetchReferences,
    refusalOf: (pod) => refusalUnder(evictor.pressures, pod),
    rules: nodeRulesAllowing(options.allowedUnsafeSysctls),
    evictionOf: (pod) => evictor.evictionOf(pod),
  });
  let reportNow: ((nodeName: string) => void) | undefined;
  const { evictor, conditions } = await watchHealth(context, {
    thresholds,
    sandboxImage,
    ownPods,
    removePod: (pod) => runtime.removePod(pod),
    onChange: () => reportNow?.(name),
  });
  const gateway = criGateway(context, runtime);
  if (serveGateway) await announceGateway(wiring, await serveGateway({ gateway, ip: host.ip, ownPods }));
  const onTransition = (node: Node, { reason = "" }: NodeCondition) => {
    const state = reason.replace("Kubelet", "Node");
    context.recordEvent(normal(node, state, `Node ${name} status is now: ${state}`));
  };
  reportNow = await runHeartbeats({ client, informers, environment, serves, conditions, onTransition });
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
