import type { Informers } from "../informers/view.ts";
import { leases, nodes } from "../model/generated/resources.ts";
import type { Node, NodeCondition } from "../model/generated/types.ts";
import type { Client } from "../model/interfaces/client.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { findCondition } from "../model/meta/conditions.ts";
import { hasReason } from "../model/meta/errors.ts";
import { isSimulatedNode } from "../model/simulation/annotations.ts";
import { formatMicroTime, formatTime, timeOf } from "../model/values/time.ts";
import { defaultBackoff } from "../reconcile/backoff.ts";
import { type ReconcileResult, WorkQueue } from "../reconcile/work-queue.ts";

const RENEWAL_MS = 10_000;
const LEASE_MARGIN_SECONDS = 30;

const healthy = [
  ["MemoryPressure", "False", "KubeletHasSufficientMemory", "kubelet has sufficient memory available"],
  ["DiskPressure", "False", "KubeletHasNoDiskPressure", "kubelet has no disk pressure"],
  ["PIDPressure", "False", "KubeletHasSufficientPID", "kubelet has sufficient PID available"],
  ["Ready", "True", "KubeletReady", "kubelet is posting ready status"],
] as const;

export function healthyConditions(nowMs: number): NodeCondition[] {
  const now = formatTime(nowMs);
  return healthy.map(([type, status, reason, message]) => ({
    type,
    status,
    lastHeartbeatTime: now,
    lastTransitionTime: now,
    reason,
    message,
  }));
}

export interface HeartbeatOptions {
  readonly client: Client;
  readonly informers: Informers;
  readonly environment: Environment;
  serves(node: Node): boolean;
  /**
   * The time between renewals, by default upstream's 10 s. A longer time also lengthens the lease, until the node
   * fails.
   */
  readonly renewalMs?: number | undefined;
}

/** Renews the lease of each served node, and reports a node healthy again after its conditions became Unknown. */
export async function runHeartbeats(options: HeartbeatOptions): Promise<void> {
  const { informers, environment, renewalMs = RENEWAL_MS } = options;
  // A refused heartbeat is tried again no later than the next one would be due.
  const retryMsMax = Math.min(renewalMs, environment.retryMsMax ?? defaultBackoff.maxMs);
  const queue = new WorkQueue("node heartbeat", { ...environment, retryMsMax }, (name, trigger) =>
    beat(options, name, trigger).catch((error): ReconcileResult => {
      if (hasReason(error, "Conflict", "AlreadyExists", "NotFound")) return { retry: "stale" };
      throw error;
    }),
  );
  await informers.synced([nodes, leases]);
  informers.of(nodes).subscribe((change) => queue.add(change.object.metadata.name, change));
  queue.start();
}

async function beat(options: HeartbeatOptions, name: string, trigger: number | undefined): Promise<ReconcileResult> {
  const { client, informers, environment, serves, renewalMs = RENEWAL_MS } = options;
  const node = informers.get(nodes, { name });
  if (!node) return {};
  const clientFor = (reason: string) => client.because({ reason, subject: { resource: nodes, name }, trigger });
  const nowMs = environment.clock.now();
  const lease = informers.get(leases, { namespace: "kube-node-lease", name });
  const leaseDurationSeconds = (serves(node) ? renewalMs : RENEWAL_MS) / 1000 + LEASE_MARGIN_SECONDS;
  const spec = { holderIdentity: name, leaseDurationSeconds, renewTime: formatMicroTime(nowMs) };
  const isResized = lease?.spec.leaseDurationSeconds !== leaseDurationSeconds;
  if (!serves(node)) {
    // A long lease is cut short, so that the failure is noticed as soon as it would be upstream.
    if (lease && isResized && renewalMs > RENEWAL_MS && isSimulatedNode(node))
      await clientFor("the simulated node is down, so its long lease is cut short").update(leases, { ...lease, spec });
    return {};
  }
  const dueAtMs = isResized ? nowMs : timeOf(lease.spec.renewTime) + renewalMs;
  if (!lease) {
    const ownerReferences = [{ apiVersion: "v1", kind: "Node", name, uid: node.metadata.uid }];
    await clientFor("the node has no lease").create(leases, {
      metadata: { name, namespace: "kube-node-lease", ownerReferences },
      spec,
    });
  } else if (nowMs >= dueAtMs) {
    await clientFor("the node's heartbeat is due").update(leases, { ...lease, spec });
  }

  // A condition that someone set to False is left alone: that is how a test puts a node under pressure.
  const { conditions = [] } = node.status;
  const restored = healthyConditions(nowMs).filter(
    ({ type }) => (findCondition(conditions, type)?.status ?? "Unknown") === "Unknown",
  );
  if (restored.length > 0) {
    const kept = conditions.filter(({ type }) => !findCondition(restored, type));
    await clientFor("the node is running, but its status does not say so").update(
      nodes,
      { ...node, status: { ...node.status, conditions: [...kept, ...restored] } },
      { subresource: "status" },
    );
  }
  return { wakeAtMs: nowMs >= dueAtMs ? nowMs + renewalMs : dueAtMs };
}
