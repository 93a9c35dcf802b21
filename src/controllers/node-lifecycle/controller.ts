import { byNode, indexOn } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { leases, nodes, pods } from "../../model/generated/resources.ts";
import type { Node, NodeCondition, Taint } from "../../model/generated/types.ts";
import { isPodReady } from "../../model/kinds/pods.ts";
import { findCondition, isConditionTrue, withCondition } from "../../model/meta/conditions.ts";
import { isSimulatedNode } from "../../model/simulation/annotations.ts";
import { formatTime, timeOf } from "../../model/values/time.ts";
import { normal, warning } from "../../reconcile/event-recorder.ts";
import { type Action, because, isolated, update, updateStatus } from "../runner/actions.ts";
import { type Controller, objectController, trigger } from "../runner/controller.ts";

const NODE_MONITOR_GRACE_MS = 50_000;
/**
 * A node fails only after this controller has itself seen it silent for this long. That is two heartbeats, so after the
 * process was paused, as by a laptop's sleep, a healthy node has time to report.
 */
const CONFIRMATION_MS = 20_000;
const LEASES = "kube-node-lease";
const PREFIX = "node.kubernetes.io/";
const reportedTypes = ["Ready", "MemoryPressure", "DiskPressure", "PIDPressure"];
const pressureTaints = {
  MemoryPressure: "memory-pressure",
  DiskPressure: "disk-pressure",
  PIDPressure: "pid-pressure",
  NetworkUnavailable: "network-unavailable",
};
const ownTaints = [
  ...["not-ready", "unreachable", "unschedulable", ...Object.values(pressureTaints)].map(
    (name) => `${PREFIX}${name}:NoSchedule`,
  ),
  ...["not-ready", "unreachable"].map((name) => `${PREFIX}${name}:NoExecute`),
];

const isReady = (node: Node | undefined) => isConditionTrue(node?.status.conditions, "Ready");
const byReadiness = indexOn<Node>((node) => String(isReady(node)));
const idOf = ({ key, effect }: Taint) => `${key}:${effect}`;

function unknownConditions({ metadata, status }: Node, nowMs: number): readonly NodeCondition[] {
  return reportedTypes.reduce((conditions, type) => {
    const known = findCondition(conditions, type);
    if (known?.status === "Unknown") return conditions;
    const updated = known
      ? { ...known, reason: "NodeStatusUnknown", message: "Kubelet stopped posting node status." }
      : {
          type,
          lastHeartbeatTime: metadata.creationTimestamp,
          reason: "NodeStatusNeverUpdated",
          message: "Kubelet never posted node status.",
        };
    return withCondition(conditions, { ...updated, status: "Unknown" }, nowMs);
  }, status.conditions ?? []);
}

function wantedTaints({ spec, status: { conditions } }: Node, view: View): Taint[] {
  const readiness = findCondition(conditions, "Ready")?.status;
  const failure = readiness === "False" ? ["not-ready"] : readiness === "Unknown" ? ["unreachable"] : [];
  const pressures = Object.entries(pressureTaints).flatMap(([type, name]) =>
    isConditionTrue(conditions, type) ? name : [],
  );
  // If no node is ready, the control plane is the likelier fault, so as upstream no pod is evicted.
  const evicts = view.count(nodes, byReadiness, "true") > 0;
  return [
    ...[...failure, ...pressures, ...(spec.unschedulable ? ["unschedulable"] : [])].map(
      (name): Taint => ({ key: PREFIX + name, effect: "NoSchedule" }),
    ),
    ...(evicts ? failure : []).map((name): Taint => ({ key: PREFIX + name, effect: "NoExecute" })),
  ];
}

function syncTaints(node: Node, view: View, nowMs: number): Action[] {
  const { taints: present = [] } = node.spec;
  const wanted = wantedTaints(node, view);
  const kept = present.filter(
    (taint) => !ownTaints.includes(idOf(taint)) || wanted.some((each) => idOf(each) === idOf(taint)),
  );
  const added = wanted.filter((taint) => !present.some((each) => idOf(each) === idOf(taint)));
  if (kept.length === present.length && added.length === 0) return [];
  const taints = [...kept, ...added.map((taint) => ({ ...taint, timeAdded: formatTime(nowMs) }))];
  const reason =
    added.length > 0
      ? `the node's state calls for ${added.map(idOf).join(" and ")}`
      : "a condition that tainted the node has ended";
  return [because(reason, isolated(node, [update(nodes, { ...node, spec: { ...node.spec, taints } })]))];
}

/** Marks the pods of an unreachable node as not ready, since the node cannot report that itself. */
function markPodsUnready(node: Node, view: View, nowMs: number): Action[] {
  return view
    .lookup(pods, byNode, node.metadata.name)
    .filter(isPodReady)
    .map((pod) => {
      const ready = { ...findCondition(pod.status.conditions, "Ready"), type: "Ready", status: "False" };
      const status = { ...pod.status, conditions: withCondition(pod.status.conditions, ready, nowMs) };
      const onSuccess = () => warning(pod, "NodeNotReady", "Node is not ready");
      return isolated(pod, [updateStatus(pods, pod, status, { onSuccess })]);
    });
}

/** Notices nodes whose heartbeats have stopped, and turns nodes' conditions into taints. */
export function nodeLifecycleController(): Controller {
  /** When this controller started. The grace period counts from then at the earliest, so downtime fails no node. */
  let startedAtMs: number | undefined;
  /** When each node was first seen to be overdue. */
  const overdueSinceMs = new Map<string, number>();
  return objectController({
    name: "node-lifecycle",
    component: "node-controller",
    resource: nodes,
    triggers: [
      trigger(nodes, ({ previous, next }, view) =>
        isReady(previous) === isReady(next)
          ? undefined
          : view.lookup(nodes, byReadiness, "false").map(({ metadata }) => metadata.name),
      ),
      trigger(leases, ({ previous, next, object: { metadata } }) =>
        metadata.namespace === LEASES && previous?.spec.leaseDurationSeconds !== next?.spec.leaseDurationSeconds
          ? [metadata.name]
          : undefined,
      ),
    ],
    reads: [pods],
    decideMissing({ name }) {
      overdueSinceMs.delete(name);
      return {};
    },
    decide(node, { view, nowMs }) {
      startedAtMs ??= nowMs;
      const { name, creationTimestamp } = node.metadata;
      const ready = findCondition(node.status.conditions, "Ready");
      const { renewTime, leaseDurationSeconds = 0 } = view.get(leases, { namespace: LEASES, name })?.spec ?? {};
      const lastHeartbeatMs = Math.max(
        startedAtMs,
        ...[creationTimestamp, renewTime, ready?.lastHeartbeatTime].map(timeOf),
      );
      // A simulated node's own lease duration applies. On a virtual clock it is long, or renewals would be most of the
      // work.
      const deadlineMs =
        lastHeartbeatMs + Math.max(NODE_MONITOR_GRACE_MS, isSimulatedNode(node) ? leaseDurationSeconds * 1000 : 0);
      const overdueAtMs = deadlineMs - CONFIRMATION_MS;
      if (nowMs < overdueAtMs) overdueSinceMs.delete(name);
      else if (!overdueSinceMs.has(name)) overdueSinceMs.set(name, nowMs);
      const failsAtMs = Math.max(deadlineMs, (overdueSinceMs.get(name) ?? 0) + CONFIRMATION_MS);
      const reason = `node ${name} has stopped sending heartbeats`;
      if (ready?.status === "Unknown")
        return { reason, steps: [...syncTaints(node, view, nowMs), markPodsUnready(node, view, nowMs)] };
      if (nowMs < failsAtMs)
        return {
          reason: "the node's taints follow its conditions",
          steps: syncTaints(node, view, nowMs),
          wakeAtMs: nowMs < overdueAtMs ? overdueAtMs : failsAtMs,
        };
      const onSuccess = () =>
        isReady(node) ? normal(node, "NodeNotReady", `Node ${name} status is now: NodeNotReady`) : undefined;
      return {
        reason,
        steps: [
          updateStatus(nodes, node, { ...node.status, conditions: unknownConditions(node, nowMs) }, { onSuccess }),
        ],
      };
    },
  });
}
