import { createCluster } from "../../cluster/cluster.ts";
import { seededRandom } from "../../model/interfaces/random.ts";
import { settingsOf } from "../../model/settings/settings.ts";
import type { Behavior } from "../../model/simulation/controls.ts";
import { createIdentity } from "../../pki/identity.ts";
import { LocalStore } from "../../store/local-store.ts";
import type { Snapshot } from "../../store/store.ts";
import { VirtualClock } from "../../time/virtual-clock.ts";

export interface SandboxOptions {
  readonly snapshot?: Snapshot | undefined;
  readonly nowMs: number;
  readonly nodes?: number | undefined;
  readonly behaviors?: readonly Behavior[] | undefined;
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

/** The cluster that a plan runs on: virtual time, a fixed seed, and no calls to webhooks. */
export async function startSandboxCluster({
  snapshot,
  nowMs,
  behaviors = [],
  nodes,
  legacyApis,
  kubeMinor,
  featureGates,
  monitorsNodes,
}: SandboxOptions) {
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
    settings: settingsOf({
      nodes,
      legacyApis,
      releaseChoice: { minor: kubeMinor, featureGates },
      // Nothing in the sandbox reads a node's Lease, and renewing them would be most of a slow rollout's work.
      nodeLeaseRenewalMs: YEAR_MS,
      realistic: true,
      addons: false,
      expiresEvents: false,
      skippedWebhooks: "all",
      behaviors: [slowerThanControllers, ...behaviors],
      controllers: [...idleControllers, ...(monitorsNodes ? [] : ["node-lifecycle"])].map((name) => `-${name}`),
    }),
  });
  return { cluster, clock, faults };
}
