import { createCluster } from "../../cluster/cluster.ts";
import { seededRandom } from "../../model/interfaces/random.ts";
import type { NodeRules } from "../../model/settings/node-rules.ts";
import { type Settings, settingsOf } from "../../model/settings/settings.ts";
import type { Behavior } from "../../model/simulation/controls.ts";
import { createIdentity } from "../../pki/identity.ts";
import { LocalStore } from "../../store/local-store.ts";
import type { Snapshot } from "../../store/store.ts";
import { VirtualClock } from "../../time/virtual-clock.ts";

export interface SandboxOptions {
  readonly snapshot?: Snapshot | undefined;
  readonly nowMs: number;
  /** The settings of the cluster that the snapshot is of, if they are known. */
  readonly settings?: Settings | undefined;
  readonly nodes?: number | undefined;
  readonly behaviors?: readonly Behavior[] | undefined;
  /** The rules of nodes whose settings are not known. */
  readonly nodeRules?: Partial<NodeRules>;
  readonly legacyApis: boolean;
  readonly kubeMinor?: number | undefined;
  readonly featureGates?: ReadonlyMap<string, boolean> | undefined;
  /** Whether a node that fails is noticed, and its pods are evicted. */
  readonly monitorsNodes?: boolean;
}

const YEAR_MS = 365 * 86_400_000;

const idleControllers = [
  // These act on the passing of time and not on the change, so they would only add noise.
  ...["cronjob", "ttl-after-finished"],
  // No pod and no finding depends on what these write.
  ...["clusterrole-aggregation", "endpoints", "endpointslice-mirroring"],
];

/**
 * Controllers act in no time, so with this each makes every move it may before any new pod is ready. That is the
 * worst case, and the usual one on real nodes.
 */
const slowerThanControllers: Behavior = { startAfter: "1ms" };

/** What stands for a cluster whose settings are not known: upstream's rules, and nodes that wait for probes. */
function upstreamSettings({ nodes, legacyApis, kubeMinor, featureGates, monitorsNodes }: SandboxOptions): Settings {
  return settingsOf({
    nodes,
    legacyApis,
    releaseChoice: { minor: kubeMinor, featureGates },
    realistic: true,
    addons: false,
    controllers: monitorsNodes ? ["*"] : ["-node-lifecycle"],
  });
}

function sandboxSettings(options: SandboxOptions): Settings {
  const { settings = upstreamSettings(options), nodes, behaviors = [] } = options;
  return {
    ...settings,
    nodes,
    // A workload whose pods are rejected would otherwise make thousands before it is called stuck.
    nodeRules: { ...settings.nodeRules, ...(options.settings ? {} : options.nodeRules), rejectionPauseMs: 60_000 },
    // Renewing the nodes' Leases would be most of a slow rollout's work.
    nodeLeaseRenewalMs: YEAR_MS,
    expiresEvents: false,
    // They are a third of a rollout's writes, and no finding reads them.
    recordsNormalEvents: false,
    skippedWebhooks: "all",
    routes: [],
    behaviors: [slowerThanControllers, ...behaviors],
    controllers: [...settings.controllers, ...idleControllers.map((name) => `-${name}`)],
  };
}

/** The cluster that a plan runs on: virtual time, a fixed seed, and no calls to webhooks. */
export async function startSandboxCluster(options: SandboxOptions) {
  const { snapshot, nowMs } = options;
  const store = new LocalStore();
  const clock = new VirtualClock(nowMs);
  if (snapshot) await store.load(snapshot);
  const faults: Error[] = [];
  const reportError = (context: string, cause: unknown) => void faults.push(new Error(context, { cause }));
  const cluster = await createCluster({
    store,
    clock,
    // A copy of a cluster that began with the same seed would otherwise draw the same uids again.
    random: seededRandom(0x504c414e + (snapshot?.revision ?? 0)),
    identity: createIdentity(),
    reportError,
    isCopy: options.settings !== undefined,
    settings: sandboxSettings(options),
  });
  return { cluster, clock, faults };
}
