// Replaces each node in turn, as a managed upgrade does with one surge node.

import { nodes, pods, serviceAccounts } from "../model/generated/resources.ts";
import type { Node, Pod } from "../model/generated/types.ts";
import type { Client } from "../model/interfaces/client.ts";
import { isPodActive } from "../model/kinds/pods.ts";
import { hasReason, StatusError } from "../model/meta/errors.ts";
import { controllerOf, keyOf } from "../model/meta/object.ts";
import type { NodeShape } from "../model/simulation/controls.ts";
import { compareText } from "../model/values/json.ts";
import { listed } from "../plan/report/wording.ts";
import { type PlanSandbox, STUCK_AFTER_MS } from "../plan/sandbox/sandbox.ts";
import type { SandboxState } from "../plan/sandbox/state.ts";
import { isOfResource } from "../workloads/group-kind.ts";
import { workloadResourceOf } from "../workloads/workload.ts";
import type { Drill, Holdout } from "./trial.ts";

/** The time between two drains, in which the next surge node starts. An upgrade waits for no evicted pod to be ready. */
const SURGE_MS = 150_000;
/** `kubectl drain` asks again at this interval. */
const RETRY_MS = 5000;

/** A DaemonSet's pod belongs to its node. A custom controller's would not be replaced, since no operator runs. */
function isEvicted(pod: Pod): boolean {
  const owner = controllerOf(pod);
  return !owner || (workloadResourceOf(owner) !== undefined && owner.kind !== "DaemonSet");
}

/** A new machine of the node's pool: in the same zone, with another host name, and without the taints of its state. */
function replacementOf({ metadata, spec, status }: Node, name: string): NodeShape {
  return {
    labels: { ...metadata.labels, "kubernetes.io/hostname": name },
    taints: spec.taints?.filter(({ key }) => !key.startsWith("node.kubernetes.io/")),
    capacity: status.allocatable,
  };
}

/** Asks for the pod's eviction, and says what the drain then waits for. */
async function evict(client: Client, { metadata: { name, namespace } }: Pod): Promise<Holdout["obstacle"]> {
  try {
    await client.subresource("create", pods, { name, namespace, subresource: "eviction" }, { metadata: { name } });
  } catch (error) {
    if (hasReason(error, "TooManyRequests", "Forbidden")) return "budget";
    if (error instanceof StatusError && error.message.includes("more than one PodDisruptionBudget")) return "budgets";
    if (!hasReason(error, "NotFound")) throw error;
  }
  return "termination";
}

/** Evicts a node's pods as `kubectl drain` does, and gives those that are left once none has gone for long. */
async function evictAll(sandbox: PlanSandbox, nodeName: string): Promise<Holdout[]> {
  const { cluster, clock, recording } = sandbox;
  const { items } = await cluster.client.list(pods, { fieldSelector: `spec.nodeName=${nodeName}` });
  const isThere = ({ pod }: Holdout) => cluster.informers.get(pods, pod.metadata)?.metadata.uid === pod.metadata.uid;
  const retried = async ({ pod, obstacle }: Holdout) => ({
    pod,
    obstacle: obstacle === "budget" ? await evict(cluster.client, pod) : obstacle,
  });
  let left = items.filter(isEvicted).map((pod): Holdout => ({ pod, obstacle: "budget" }));
  let progressAtMs = clock.now();
  let writesAtLastTry = -1;
  while (left.length > 0 && clock.now() - progressAtMs < STUCK_AFTER_MS) {
    // The answers cannot differ unless something has been written since.
    if (recording.writes.length !== writesAtLastTry) {
      writesAtLastTry = recording.writes.length;
      left = await Promise.all(left.map(retried));
    }
    await sandbox.advance(RETRY_MS);
    if (!left.every(isThere)) progressAtMs = clock.now();
    left = left.filter(isThere);
  }
  return left;
}

/** A node that cannot be drained stays, cordoned, so that the others are still tried. */
async function replace(sandbox: PlanSandbox, node: Node, surgeName: string): Promise<Holdout[]> {
  const { client, simulation } = sandbox.cluster;
  const { name } = node.metadata;

  await simulation.addNode(surgeName, replacementOf(node, surgeName));
  await sandbox.advance(SURGE_MS);
  await client.patch(nodes, { name }, { type: "merge", body: { spec: { unschedulable: true } } });
  await sandbox.advance(0);
  const holdouts = await evictAll(sandbox, name);
  if (holdouts.length === 0) await client.delete(nodes, { name });
  return holdouts;
}

async function replaceAll(sandbox: PlanSandbox, start: SandboxState): Promise<Holdout[]> {
  const holdouts: Holdout[] = [];
  const inOrder = start.all(nodes).toSorted((a, b) => compareText(a.metadata.name, b.metadata.name));
  for (const [index, node] of inOrder.entries())
    holdouts.push(...(await replace(sandbox, node, `drill-surge-${index}`)));
  await sandbox.advance(SURGE_MS);
  return holdouts;
}

function operatorPodsIn(start: SandboxState): string[] {
  const drilled = new Set(start.all(serviceAccounts).map(({ metadata }) => metadata.namespace));
  return start.all(pods).flatMap((pod) => {
    const owner = controllerOf(pod);
    // A copy of one namespace has the pods of the others, without their owners.
    const isInCopy = drilled.has(pod.metadata.namespace);
    const isCustom = isInCopy && owner && !workloadResourceOf(owner) && !isOfResource(owner, nodes);
    return isCustom && isPodActive(pod) ? keyOf(pod.metadata) : [];
  });
}

export const drainDrill: Drill = {
  trialsFor: (start) => [{ run: (sandbox) => replaceAll(sandbox, start) }],
  assumptions: [
    `Each node is drained, and then deleted, ${SURGE_MS / 1000}s after another like it was added. Nothing but a budget waits for the evicted pods.`,
    `A drain is blocked once no pod has left the node for ${STUCK_AFTER_MS / 60_000} minutes.`,
  ],
  gapsIn(start, results) {
    const names = operatorPodsIn(start);
    return [
      names.length > 0 && `Not evicted, because their controllers were not simulated: ${listed(names)}.`,
      results.some(({ holdouts }) => holdouts.length > 0) &&
        "A blocked node stays, and other workloads recover while it is waited for. Drill again once nothing blocks: they may then fare worse.",
    ].filter((text) => text !== false);
  },
};
