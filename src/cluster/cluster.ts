import { Api, type ApiOptions } from "../api/api.ts";
import { Tokens } from "../api/auth/tokens.ts";
import { privilegedUser } from "../api/auth/users.ts";
import { directClient } from "../api/direct/client.ts";
import { Pacer } from "../api/direct/pacer.ts";
import { metricsKinds } from "../api/kinds/metrics/metrics.ts";
import { bootstrap } from "../bootstrap/bootstrap.ts";
import { firstSnapshot } from "../bootstrap/default-objects.ts";
import { publishFrontProxy } from "../bootstrap/front-proxy.ts";
import { apiControllers } from "../controllers/index.ts";
import type { ClusterCredentials } from "../controllers/rbac/token-secrets.ts";
import type { Informers } from "../informers/view.ts";
import { leadOwnAgents, reachOwnAgents } from "../join/remote-nodes.ts";
import { nodes as nodeResource } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import type { Clock } from "../model/interfaces/clock.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import type { NodeGateways } from "../model/interfaces/node-gateway.ts";
import type { Random } from "../model/interfaces/random.ts";
import { runtimeOf } from "../model/kinds/joining.ts";
import type { Behaviors } from "../model/simulation/behaviors.ts";
import type { SimulationControls } from "../model/simulation/controls.ts";
import type { Instruments } from "../model/telemetry/instruments.ts";
import { queueMeters } from "../model/telemetry/queue-meter.ts";
import type { RealNode, RealNodeOptions } from "../node/real-node.ts";
import { simulatedGateway } from "../node/runtimes/simulated/gateway.ts";
import { createOutbound, type OutboundOptions } from "../outbound/outbound.ts";
import type { Identity } from "../pki/identity.ts";
import type { Term } from "../reconcile/leader-election.ts";
import { restoreLead, simulationControls } from "../simulation/controls.ts";
import { Cache, type WriteListener } from "../store/cache.ts";
import { clusterInstruments } from "../store/instruments.ts";
import { LocalStore } from "../store/local-store.ts";
import type { Store } from "../store/store.ts";
import { FlowingClock } from "../time/flowing-clock.ts";
import { unseededRandom } from "../time/unseeded-random.ts";
import { VirtualClock } from "../time/virtual-clock.ts";
import { type ComponentOptions, createComponents } from "./components.ts";

/** What a server needs beyond a store that others write to as well. */
export interface Sharing extends Pick<ApiOptions, "quotaReservations"> {
  /** Calls `lead` whenever this server is elected. Gives what takes its leave, once the environment has ended. */
  becomeMember(
    client: Client,
    environment: Environment,
    lead: (term: Term) => Promise<void>,
  ): Promise<() => Promise<void>>;
}

export interface ClusterOptions extends ComponentOptions, OutboundOptions, Pick<ApiOptions, "intercept"> {
  /** In memory, if absent. The cluster closes it when it stops. */
  readonly store?: Store;
  readonly clock?: Clock;
  readonly random?: Random;
  readonly identity: Identity;
  /** Where the API is served, if it is. */
  readonly port?: number;
  readonly ip?: string;
  readonly sharing?: Sharing | undefined;
  /** Also serves the workloads of extensions/v1beta1, apps/v1beta1 and apps/v1beta2. */
  readonly legacyApis?: boolean;
  /** Makes this host a node that runs real containers. */
  readonly realNode?: RealNodeOptions;
  readonly onWrite?: WriteListener;
}

export interface Cluster {
  readonly api: Api;
  readonly clock: Clock;
  readonly store: Store;
  readonly storage: Cache;
  /** Writes as the administrator. */
  readonly client: Client;
  readonly informers: Informers;
  readonly behaviors: Behaviors;
  readonly instruments: Instruments;
  readonly simulation: SimulationControls;
  stop(): Promise<void>;
}

/** Wires the parts together. Resolves when the cluster can run a pod. Opens no file, and no socket but to a webhook. */
export async function createCluster(options: ClusterOptions): Promise<Cluster> {
  const {
    store = new LocalStore(),
    clock = new FlowingClock(),
    random = unseededRandom(),
    identity,
    reportError,
  } = options;
  const tokens = new Tokens(() => identity.signingKey, Date.now);
  let realNode: RealNode | undefined;
  const nodes: NodeGateways = (name) =>
    realNode && realNode.name === name
      ? realNode.gateway
      : (remoteNodes()?.gatewayOf(name ?? "") ?? simulatedGateway(workloads, name));
  const endpointOf: OutboundOptions["endpointOf"] = options.realNode && ((...port) => realNode?.endpointOf(...port));
  const outbound = createOutbound({ ...options, endpointOf, tunnels: () => remoteNodes() }, clock, identity.authority);
  if (store instanceof LocalStore) {
    // A clock that is being wound must not run ahead of a write on its way to the disk.
    store.onCommit = (over) => void clock.hold(over);
    if (store.isNew) await store.load(firstSnapshot(clock.now(), random));
  }
  const storage = await Cache.open(store);
  storage.onWrite = options.onWrite;
  const { intercept, sharing } = options;
  const quotaReservations = sharing?.quotaReservations;
  const api: Api = new Api({
    storage,
    clock,
    random,
    tokens,
    nodes,
    outbound,
    reportError,
    intercept,
    quotaReservations,
  });
  if (options.addons ?? true) for (const kind of metricsKinds) api.registry.add(kind);
  if (options.legacyApis)
    for (const kind of (await import("../api/legacy/kinds.ts")).legacyKinds) api.registry.add(kind);

  const pacer = new Pacer(clock);
  const clientFor = (username: string, fieldManager: string) =>
    directClient(api, privilegedUser(username), fieldManager, pacer);
  const credentials: ClusterCredentials = {
    rootCertificate: identity.authority.cert,
    issueToken: (account, { metadata: { name, uid } }) => tokens.issue(account, { secret: { name, uid } }).token,
  };
  const required = apiControllers({
    isRouted: outbound.isRouted,
    isServedLocally: (group, version) =>
      api.registry.all().some(({ resource }) => resource.group === group && resource.version === version),
  });
  const instruments = clusterInstruments(storage, store);
  const meterOf = queueMeters(instruments);
  const wiring = { clock, random, credentials, required, meterOf, clientFor };
  const workloads = createComponents(options, wiring);
  const remoteNodes = reachOwnAgents(storage, identity.authority, workloads.environment);
  const lead = async (led: typeof workloads) => {
    await led.start();
    leadOwnAgents(storage, identity.authority, led.environment, led.run);
  };
  // Each term starts afresh, as a new process would. The server's own informers outlive it.
  const leadFor = (term: Term) => {
    const led = createComponents(options, { ...wiring, clientFor: (...who) => term.fence(clientFor(...who)) });
    term.signal.addEventListener("abort", led.stop);
    return lead(led);
  };
  let leave: (() => Promise<void>) | undefined;
  const stop = async () => {
    workloads.stop();
    if (leave) await leave();
    outbound.close();
    await store.close();
  };
  try {
    const server = clientFor("system:apiserver", "kube-apiserver");
    if (clock instanceof FlowingClock) await restoreLead(server, clock);
    if (!options.isCopy) await bootstrap(server, options.port ?? 6443);
    const isExposed = options.ip?.startsWith("127.") === false;
    if (options.routes?.length || options.realNode || isExposed)
      await publishFrontProxy(server, identity.authority.cert);
    if (sharing) leave = await sharing.becomeMember(server, workloads.environment, leadFor);
    else await lead(workloads);
    if (options.realNode) {
      const { runServersNode } = await import("./server-node.ts");
      realNode = await runServersNode(options.realNode, options, {
        ...workloads,
        client: clientFor("system:node", "kubelet"),
      });
    }
  } catch (error) {
    await stop();
    throw error;
  }
  const { informers, behaviors } = workloads;
  const client = clientFor("wherry-admin", "wherry");
  const isWindable = clock instanceof VirtualClock && store instanceof LocalStore && !realNode;
  const windable = () => (isWindable && ![...storage.list(nodeResource)].some(runtimeOf) ? clock : undefined);
  const simulation = simulationControls(client, () => clock.now(), windable);
  return { api, clock, store, storage, client, informers, behaviors, simulation, instruments, stop };
}
