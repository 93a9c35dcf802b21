import type { Informers } from "../informers/view.ts";
import { leases, nodes } from "../model/generated/resources.ts";
import type { Node, NodeCondition } from "../model/generated/types.ts";
import type { Client } from "../model/interfaces/client.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { findCondition, withCondition } from "../model/meta/conditions.ts";
import { hasReason } from "../model/meta/errors.ts";
import { isSimulatedNode } from "../model/simulation/annotations.ts";
import { formatMicroTime, formatTime, timeOf } from "../model/values/time.ts";
import { defaultBackoff } from "../reconcile/backoff.ts";
import { type ReconcileResult, WorkQueue } from "../reconcile/work-queue.ts";

const RENEWAL_MS = 10_000;
const LEASE_MARGIN_SECONDS = 30;
const SKIPPED_SPAN_MS_MIN = 600_000;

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
  /** The conditions of a node that measures them. */
  conditions?(): NodeCondition[];
  onTransition?(node: Node, condition: NodeCondition): void;
}

/** Renews the lease of each served node, and reports its conditions. Gives a function that makes a node report now. */
export async function runHeartbeats(options: HeartbeatOptions): Promise<(nodeName: string) => void> {
  const { informers, environment, renewalMs = RENEWAL_MS } = options;
  // A refused heartbeat is tried again no later than the next one would be due.
  const retryMsMax = Math.min(renewalMs, environment.retryMsMax ?? defaultBackoff.maxMs);
  const queue: WorkQueue = new WorkQueue("node heartbeat", { ...environment, retryMsMax }, (name, trigger) => {
    // One long lease spans a long winding of the clock, of which renewals would otherwise be nearly all the work.
    const { winding } = environment.clock;
    const isSkipping = winding !== undefined && winding.leftMs > SKIPPED_SPAN_MS_MIN;
    if (isSkipping) void winding.ended.then(() => queue.add(name));
    const thisRenewalMs = isSkipping ? Math.floor(winding.leftMs / 1000) * 1000 : renewalMs;
    return beat({ ...options, renewalMs: thisRenewalMs }, name, trigger).catch((error): ReconcileResult => {
      if (hasReason(error, "Conflict", "AlreadyExists", "NotFound")) return { retry: "stale" };
      throw error;
    });
  });
  await informers.synced([nodes, leases]);
  informers.of(nodes).subscribe((change) => queue.add(change.object.metadata.name, change));
  queue.start();
  return (nodeName) => queue.add(nodeName);
}

/** The conditions that the node's status lacks. */
function conditionsToReport(
  { conditions: measure }: HeartbeatOptions,
  { status }: Node,
  nowMs: number,
): NodeCondition[] {
  const reported = ({ type }: NodeCondition) => findCondition(status.conditions, type);
  if (measure)
    return measure().filter(
      (each) => reported(each)?.status !== each.status || reported(each)?.message !== each.message,
    );
  // A simulated node changes only what is Unknown, since a test puts it under pressure by setting a condition.
  return healthyConditions(nowMs).filter((each) => (reported(each)?.status ?? "Unknown") === "Unknown");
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
    const isLong = (lease?.spec.leaseDurationSeconds ?? 0) > leaseDurationSeconds;
    if (lease && isLong && isSimulatedNode(node))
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

  const changed = conditionsToReport(options, node, nowMs);
  if (changed.length > 0) {
    const conditions = changed.reduce((all, each) => withCondition(all, each, nowMs), node.status.conditions ?? []);
    await clientFor("the node's status does not say how it is").update(
      nodes,
      { ...node, status: { ...node.status, conditions } },
      { subresource: "status" },
    );
    for (const condition of changed) options.onTransition?.(node, condition);
  }
  return { wakeAtMs: nowMs >= dueAtMs ? nowMs + renewalMs : dueAtMs };
}
