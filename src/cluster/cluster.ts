import type { Api } from "../api/api.ts";
import { privilegedUser } from "../api/auth/users.ts";
import { directClient } from "../api/direct/client.ts";
import { Pacer } from "../api/direct/pacer.ts";
import { apiServerServiceOf, bootstrap } from "../bootstrap/bootstrap.ts";
import { publishAuthentication, publishEndpoints } from "../bootstrap/server-objects.ts";
import { apiControllers } from "../controllers/api-controllers.ts";
import type { Backends } from "../controllers/api-services/availability.ts";
import type { ClusterCredentials } from "../controllers/rbac/token-secrets.ts";
import { FaultInjector } from "../faults/injector.ts";
import type { Informers } from "../informers/view.ts";
import { publishRanges, requireStoredRanges } from "../join/ranges.ts";
import { remoteNodesWhenNeeded, runNodeControllersWhenNeeded } from "../join/remote-nodes.ts";
import { listServer } from "../join/server-endpoints.ts";
import { nodes } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import type { Clock } from "../model/interfaces/clock.ts";
import type { NodeGateways } from "../model/interfaces/node-gateway.ts";
import type { Random } from "../model/interfaces/random.ts";
import { runtimeOf } from "../model/kinds/joining.ts";
import type { Guard } from "../model/meta/guard.ts";
import type { Release } from "../model/release/release.ts";
import type { Settings } from "../model/settings/settings.ts";
import type { Behaviors } from "../model/simulation/behaviors.ts";
import type { SimulationControls } from "../model/simulation/controls.ts";
import type { Instruments } from "../model/telemetry/instruments.ts";
import { queueMeters } from "../model/telemetry/queue-meter.ts";
import { RecordStream } from "../model/telemetry/records.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import type { RealNode, RealNodeOptions } from "../node/real-node.ts";
import { simulatedGateway } from "../node/runtimes/simulated/gateway.ts";
import type { OutboundOptions } from "../outbound/outbound.ts";
import { createOutbound } from "../outbound/outbound.ts";
import type { Identity } from "../pki/identity.ts";
import type { Term } from "../reconcile/leader-election.ts";
import { nowOrWhenRoom } from "../reconcile/when-room.ts";
import { restoreClockOffset } from "../simulation/clock-offset.ts";
import { simulationControls } from "../simulation/controls.ts";
import type { Cache } from "../store/cache.ts";
import { clusterInstruments } from "../store/instruments.ts";
import { LocalStore } from "../store/local-store.ts";
import type { Store } from "../store/store.ts";
import { OffsetClock } from "../time/offset-clock.ts";
import { unseededRandom } from "../time/unseeded-random.ts";
import type { VirtualClock } from "../time/virtual-clock.ts";
import { WriteHistory } from "../why/write-history.ts";
import { createApiServer } from "./api-server.ts";
import type { ComponentOptions, Components } from "./components.ts";
import { createComponents, loadControllers } from "./components.ts";
import type { Sharing } from "./sharing.ts";

/** The user behind a cluster's `client`. */
export const ADMIN_USERNAME = "wherry-admin";

/** The settings of a cluster, and what it is given to work with. */
export interface ClusterOptions {
  readonly settings: Settings;
  readonly identity: Identity;
  readonly reportError: ReportError;
  /** The default is a store in memory. The cluster closes its store when it stops. */
  readonly store?: Store | undefined;
  /** The store is a copy of a running cluster's, so a default object that it lacks was deleted on purpose. */
  readonly isCopy?: boolean;
  readonly clock?: VirtualClock;
  readonly random?: Random | undefined;
  /** A stream of the caller's own, for one who must see the records of the start. */
  readonly records?: RecordStream | undefined;
  /** Where the API is served, if it is. */
  readonly address?: ApiAddress;
  readonly sharing?: Sharing | undefined;
  /** Makes this host a node that runs real containers. */
  readonly realNode?: RealNodeOptions | undefined;
}

export interface ApiAddress {
  readonly host: string;
  readonly port: number;
}

export interface Cluster {
  readonly settings: Settings;
  readonly release: Release;
  readonly api: Api;
  readonly clock: Clock;
  readonly store: Store;
  readonly storage: Cache;
  readonly records: RecordStream;
  readonly writeHistory: WriteHistory;
  /** A client that acts as the administrator. */
  readonly client: Client;
  readonly informers: Informers;
  readonly behaviors: Behaviors;
  readonly instruments: Instruments;
  readonly simulation: SimulationControls;
  readonly injector: FaultInjector;
  stop(): Promise<void>;
}

/** Resolves when the cluster can run a pod. It opens no file, and no socket but to a webhook. */
export async function createCluster(options: ClusterOptions): Promise<Cluster> {
  const { settings, identity, reportError, sharing, isCopy } = options;
  const { store = new LocalStore(), clock = new OffsetClock(), random = unseededRandom() } = options;
  const { records = new RecordStream(), address = { host: "127.0.0.1", port: 6443 } } = options;
  const { signer } = identity;
  const isJoinable = settings.joinableByNodes && options.address !== undefined;
  const expectsRealNodes = isJoinable && !address.host.startsWith("127.");
  const selectedControllers = await loadControllers(settings);
  const writeHistory = new WriteHistory();
  records.subscribeToWrites((write) => writeHistory.add(write));

  // The API reaches out to nodes and pods, which start only after it.
  let realNode: RealNode | undefined;
  const gatewayOf: NodeGateways = (name) =>
    realNode && realNode.name === name
      ? realNode.gateway
      : (remoteNodes()?.gatewayOf(name ?? "") ?? simulatedGateway(components, name));
  const endpointOf: OutboundOptions["endpointOf"] = options.realNode && ((...port) => realNode?.endpointOf(...port));
  const outbound = createOutbound({
    settings,
    clock,
    storage: (): Cache => storage,
    signer,
    systemCAs: identity.systemCAs,
    endpointOf,
    tunnels: () => remoteNodes(),
  });
  const common = { settings, clock, random, reportError };
  const { api, storage } = await createApiServer({
    ...common,
    identity,
    store,
    records,
    outbound,
    nodes: gatewayOf,
    checkStored: isJoinable ? (stored) => requireStoredRanges(stored, settings) : undefined,
    quotaReservations: sharing?.quotaReservations,
  });

  const injector = new FaultInjector({ api, storage, records, clock });
  api.interceptor = injector;

  const { release } = api;
  const pacer = new Pacer(clock);
  const clientFor = (username: string, fieldManager: string, fence?: Guard) =>
    directClient(api, privilegedUser(username), fieldManager, { pacer, fence });
  const instruments = clusterInstruments(storage, store);
  const credentials: ClusterCredentials = {
    rootCertificate: identity.serving.caBundle,
    issueToken: (account, { metadata: { name, uid } }) => api.tokens.issue(account, { secret: { name, uid } }).token,
  };
  const backends: Backends = {
    backendOf: (spec) => api.backendOf(spec),
    isServedLocally: (group, version) => api.registry.serves(group, version),
  };
  const componentOptions: ComponentOptions = {
    ...common,
    release,
    isCopy,
    expectsRealNodes,
    clientFor,
    meterOf: queueMeters(instruments),
    makeControllers: () => [
      ...apiControllers(backends, apiServerServiceOf(settings, address.port), settings.expiresEvents),
      ...selectedControllers(credentials),
    ],
  };
  const components: Components = createComponents(componentOptions);
  const remoteNodes = remoteNodesWhenNeeded(storage, signer, components.environment);

  async function lead({ start, environment, run }: Components): Promise<void> {
    await start();
    if (settings.joinableByNodes)
      runNodeControllersWhenNeeded(storage, signer, settings.serviceRange, environment, run);
  }

  /** Each term gets components of its own, as a new process would. The server's informers outlive the term. */
  function leadFor(term: Term): Promise<void> {
    const fenced = createComponents({
      ...componentOptions,
      clientFor: (...who) => term.fence(clientFor(...who, term.guard)),
    });
    term.signal.addEventListener("abort", fenced.stop);
    return lead(fenced);
  }

  let resign: (() => Promise<void>) | undefined;
  let unlist: (() => Promise<void>) | undefined;
  async function stop(): Promise<void> {
    components.stop();
    injector.clear();
    if (resign) await Promise.all([resign(), unlist?.()]);
    outbound.close();
    await store.close();
  }

  try {
    const server = clientFor("system:apiserver", "kube-apiserver");
    await restoreClockOffset(server, clock);
    const { environment } = components;
    const canAggregate = settings.routes.length > 0 || Boolean(options.realNode) || expectsRealNodes;
    await nowOrWhenRoom("making the default objects", environment, async () => {
      if (!isCopy) await bootstrap(server, settings, release, address.port);
      if (canAggregate || options.address) await publishAuthentication(server, identity, canAggregate);
      if (settings.advertiseAddress) await publishEndpoints(server, settings.advertiseAddress, address.port);
      if (isJoinable) await publishRanges(server, storage, settings);
      if (expectsRealNodes) unlist = await listServer(server, address, Boolean(sharing));
    });
    if (sharing) {
      await nowOrWhenRoom("joining the other servers", environment, async () => {
        resign = await sharing.becomeMember(server, environment, leadFor);
      });
    } else {
      await lead(components);
    }
    if (options.realNode) {
      const { runServerNode } = await import("./server-node.ts");
      const view = { ...components, client: clientFor("system:node", "kubelet") };
      realNode = await runServerNode(options.realNode, { signer, address, isShared: Boolean(sharing) }, view);
    }
  } catch (error) {
    await stop();
    throw error;
  }

  const { informers, behaviors } = components;
  const client = clientFor(ADMIN_USERNAME, "wherry");
  // Other servers, real containers and joined nodes would not follow a clock that is wound.
  const canWind = () => !sharing && !realNode && ![...storage.list(nodes)].some(runtimeOf);
  const simulation = simulationControls(client, clock, release, canWind);
  return {
    settings,
    release,
    api,
    clock,
    store,
    storage,
    records,
    writeHistory,
    client,
    informers,
    behaviors,
    simulation,
    injector,
    instruments,
    stop,
  };
}
