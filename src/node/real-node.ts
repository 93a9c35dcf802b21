// Makes this Linux host a node.
import { existsSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { totalmem } from "node:os";
import { EventRecorder } from "../client/event-recorder.ts";
import { byNode } from "../client/indexes.ts";
import type { Change, Environment } from "../client/informer.ts";
import type { Informers } from "../client/view.ts";
import type { Client } from "../model/client.ts";
import { UserError } from "../model/errors.ts";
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
import type { Node } from "../model/generated/types.ts";
import type { NodeGateway } from "../model/node-gateway.ts";
import { type KubeObject, keyOf, type ObjectName } from "../model/object.ts";
import { isPodFinished } from "../model/pods.ts";
import { NodeAgent } from "./agent.ts";
import { parseResolvConf } from "./dns/pod-names.ts";
import { runHeartbeats } from "./heartbeat.ts";
import { describeRuntime, type HostOptions } from "./host/checks.ts";
import { lockHost } from "./host/lock.ts";
import { hostNodeName, registerHost } from "./host/registration.ts";
import { backendsOf, targetsOf } from "./network/backends.ts";
import { createBridge, findHostIp, isBridgeFiltered } from "./network/bridge.ts";
import { offerApi, offerDns } from "./network/host-services.ts";
import { routeServices } from "./network/routing.ts";
import { repeat } from "./repeat.ts";
import { Cri } from "./runtimes/cri/client.ts";
import type { CriContext } from "./runtimes/cri/context.ts";
import { criGateway } from "./runtimes/cri/gateway.ts";
import { nodeFoldersOn } from "./runtimes/cri/removal.ts";
import { CriRuntime } from "./runtimes/cri/runtime.ts";
import { provisionedFolderOf } from "./volumes/host-paths.ts";
import { removeFolder } from "./volumes/mounts.ts";

export interface RealNodeOptions extends HostOptions {
  /** For the pods' volumes and logs. It must outlive the process, as the containers do. */
  readonly folder: string;
}

export interface RealNodeWiring {
  readonly client: Client;
  readonly informers: Informers;
  readonly environment: Environment;
  readonly apiPort: number;
}

export interface RealNode {
  readonly name: string;
  readonly gateway: NodeGateway;
  /** A ready endpoint that really serves a port of a Service. */
  endpointOf(service: ObjectName, port: number): { host: string; port: number } | undefined;
}

/** Tokens are renewed in a pod's pass, so each has one at least this often. */
const RESYNC_MS = 60_000;

async function prepareHost(
  options: RealNodeOptions,
  cri: Cri,
  { client, informers, environment, apiPort }: RealNodeWiring,
) {
  mkdirSync(options.folder, { recursive: true, mode: 0o700 });
  const folder = realpathSync(options.folder);
  const other = [...(await nodeFoldersOn(cri))].find((each) => each !== folder);
  if (other)
    throw new UserError(`this host has containers of another cluster (${other}); \`wherry reset\` removes them`);
  const runtime = await describeRuntime(cri);
  await createBridge(options.cniConfDir, folder);
  const hostDns = parseResolvConf(existsSync("/etc/resolv.conf") ? readFileSync("/etc/resolv.conf", "utf8") : "");
  await offerApi(client, apiPort, environment.signal);
  const clusterIp = await offerDns(client, informers, hostDns.servers, environment.signal);
  const host = {
    folder,
    ip: await findHostIp(),
    memoryBytes: totalmem(),
    runtimeName: runtime.name,
    cgroupParent: runtime.usesSystemd ? "wherry.slice" : undefined,
    resolvers: { clusterIp, host: hostDns },
  };
  return { host, runtimeVersion: runtime.version };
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
  const { client, informers, environment } = wiring;
  const { clock, signal } = environment;
  await lockHost(signal);
  const cri = new Cri(options.criSocket, clock);
  signal.addEventListener("abort", () => cri.close());
  await informers.synced([pods, nodes, services, endpointSlices, persistentVolumeClaims, persistentVolumes]);
  const name = hostNodeName();
  const { host, runtimeVersion } = await prepareHost(options, cri, wiring);
  await registerHost(client, name, host, runtimeVersion, clock.now());
  await routeServices(informers, environment, {
    nodeName: name,
    nodeIp: host.ip,
    isBridgeFiltered: isBridgeFiltered(),
  });

  const recorder = new EventRecorder(client, "kubelet", environment);
  const context: CriContext = {
    ...environment,
    cri,
    host,
    client,
    view: informers,
    note: (note) => recorder.record({ ...note, host: name }),
    wake: (key) => agent.wake(key),
  };
  const runtime = new CriRuntime(context);
  const serves = (node: Node) => node.metadata.name === name;
  const agent = new NodeAgent({ client, informers, environment, runtime, serves, waitsForReferences: true });
  await runHeartbeats({ client, informers, environment, serves });
  await agent.start();
  runtime.watch(name);

  const wakePods = (namespace?: string) => {
    for (const pod of informers.lookup(pods, byNode, name)) {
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
    gateway: criGateway(context, runtime),
    endpointOf(serviceName, port) {
      const service = informers.get(services, serviceName);
      const served = service?.spec.ports?.find((each) => each.port === port && each.protocol === "TCP");
      return service && served && targetsOf(backendsOf(informers, service), served.name)[0];
    },
  };
}
