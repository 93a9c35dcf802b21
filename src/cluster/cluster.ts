import { randomFillSync } from "node:crypto";
import { setMaxListeners } from "node:events";
import { Api } from "../api/api.ts";
import { Tokens } from "../api/auth/tokens.ts";
import { privilegedUser } from "../api/auth/users.ts";
import { Informers } from "../client/view.ts";
import { builtInControllers } from "../controllers/index.ts";
import { type RunnerOptions, runControllers } from "../controllers/runner/runner.ts";
import type { Client } from "../model/client.ts";
import type { Clock } from "../model/clock.ts";
import type { ReportError } from "../model/log.ts";
import type { NodeGateway } from "../model/node-gateway.ts";
import { type Random, randomFromState } from "../model/random.ts";
import { simulatedLog } from "../node/runtimes/simulated/logs.ts";
import { runSimulatedNodes } from "../node/simulated-nodes.ts";
import { Cache } from "../store/cache.ts";
import { LocalStore } from "../store/local-store.ts";
import type { Store } from "../store/store.ts";
import { bootstrap } from "./bootstrap.ts";
import { selectControllers } from "./controller-selection.ts";
import { directClient } from "./direct-client.ts";
import type { Identity } from "./identity.ts";
import { realClock } from "./real-clock.ts";

export interface ClusterOptions {
  /** In memory, if absent. The cluster closes it when it stops. */
  readonly store?: Store;
  readonly clock?: Clock;
  readonly random?: Random;
  readonly identity: Identity;
  /** Simulated nodes. If absent, those that the store has, or three. */
  readonly nodes?: number;
  /** As `--controllers` takes them. All, if absent. */
  readonly controllers?: readonly string[];
  /** Pods wait for missing ConfigMaps and Secrets, and for probes' initial delays. */
  readonly realistic?: boolean;
  /** Where the API is served, if it is. */
  readonly port?: number;
  readonly reportError: ReportError;
  readonly onDecision?: RunnerOptions["onDecision"];
}

export interface Cluster {
  readonly api: Api;
  readonly clock: Clock;
  readonly store: Store;
  /** Writes as the administrator. */
  readonly client: Client;
  readonly informers: Informers;
  stop(): Promise<void>;
}

/** Wires the parts together. Resolves when the cluster can run a pod. Opens no socket and no file. */
export async function createCluster(options: ClusterOptions): Promise<Cluster> {
  const { store = new LocalStore(), clock = realClock, reportError, identity, onDecision } = options;
  const { random = randomFromState(randomFillSync(new Uint32Array(4))), port = 6443 } = options;
  const tokens = new Tokens(() => identity.signingKey, Date.now);
  const controllers = selectControllers(
    builtInControllers({
      rootCertificate: identity.authority.cert,
      issueToken: (account, { metadata: { name, uid } }) => tokens.issue(account, { secret: { name, uid } }).token,
    }),
    options.controllers,
  );
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const environment = { clock, reportError, signal: stopping.signal };

  const nodes: NodeGateway = { readLog: async (pod, request) => simulatedLog(informers, pod, request) };
  const api: Api = new Api({ storage: await Cache.open(store), clock, random, tokens, nodes, reportError });
  const clientAs = (username: string, fieldManager: string) =>
    directClient(api, privilegedUser(username), fieldManager);
  const client = clientAs("wherry-admin", "wherry");
  const informers = new Informers(client, environment);
  const stop = async () => {
    stopping.abort();
    await store.close();
  };

  try {
    await bootstrap(clientAs("system:apiserver", "kube-apiserver"), port);
    // Nodes come first, so that no controller takes them for dead after a restart.
    const { nodes: count, realistic = false } = options;
    await runSimulatedNodes({
      count,
      realistic,
      environment,
      informers,
      random,
      client: clientAs("system:node", "kubelet"),
    });
    const clientFor = (component: string, manager: string) =>
      clientAs(`system:serviceaccount:kube-system:${component}`, manager);
    await runControllers(controllers, { environment, informers, random, clientFor, onDecision });
  } catch (error) {
    await stop();
    throw error;
  }
  return { api, clock, store, client, informers, stop };
}
