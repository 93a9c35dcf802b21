import { byNode } from "../../informers/indexes.ts";
import type { Change } from "../../informers/informer.ts";
import type { View } from "../../informers/view.ts";
import {
  csiNodes,
  namespaces,
  nodes,
  persistentVolumeClaims,
  persistentVolumes,
  podDisruptionBudgets,
  pods,
  replicaSets,
  replicationControllers,
  services,
  statefulSets,
  storageClasses,
  volumeAttachments,
} from "../../model/generated/resources.ts";
import type { Node, Pod } from "../../model/generated/types.ts";
import { pendingResizeOf } from "../../model/kinds/pod-resize.ts";
import { isPodFinished } from "../../model/kinds/pods.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { isDeleting, revisionOf } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { deepEqual } from "../../model/values/json.ts";
import { type Controller, type Decision, type Observation, trigger } from "../runner/controller.ts";
import { SchedulingBatch } from "./batch.ts";
import { SchedulerCache } from "./cache.ts";
import { SchedulingQueue } from "./scheduling-queue.ts";

const NAME = "default-scheduler";
const BATCH_SIZE = 256;

const isSchedulable = (pod: Pod) =>
  !pod.spec.nodeName &&
  pod.spec.schedulerName === NAME &&
  !pod.spec.schedulingGates &&
  !isDeleting(pod) &&
  !isPodFinished(pod);

/**
 * The scheduler has one key for the whole cluster, because each pod that it binds changes the room left for the next.
 */
class Scheduler {
  readonly #cache = new SchedulerCache();
  readonly #queue = new SchedulingQueue();

  wake(): string[] | undefined {
    return this.#queue.hasActive ? [""] : undefined;
  }

  retryAll(changed: KubeObject): string[] | undefined {
    this.#queue.activateUnschedulable(revisionOf(changed));
    return this.wake();
  }

  onNode({ previous, next, object }: Change<Node>, view: View): string[] | undefined {
    if (!next) {
      this.#cache.removeNode(object);
      return this.retryAll(object);
    }
    const nodeInfo = this.#cache.setNode(next);
    for (const pod of previous ? [] : view.lookup(pods, byNode, next.metadata.name)) {
      if (!isPodFinished(pod)) this.#cache.addPod(pod, nodeInfo);
    }
    const schedulingFieldsOf = (node?: Node) => [node?.metadata.labels, node?.spec, node?.status.allocatable];
    return deepEqual(schedulingFieldsOf(previous), schedulingFieldsOf(next)) ? undefined : this.retryAll(object);
  }

  onPod({ previous, next, object }: Change<Pod>): string[] | undefined {
    const hasChanged =
      !deepEqual(previous?.spec, next?.spec) || !deepEqual(previous?.metadata.labels, next?.metadata.labels);
    if (next && isSchedulable(next)) this.#queue.set(next, hasChanged);
    else {
      this.#queue.delete(object);
      this.#cache.pendingVolumeNodes.delete(object.metadata.uid);
    }

    const nodeInfo = this.#cache.nodeInfo(object.spec.nodeName);
    const placed = nodeInfo?.pods.get(object.metadata.uid);
    const stays = next !== undefined && !isPodFinished(next);
    const changesCounts =
      !placed || hasChanged || isDeleting(placed) !== isDeleting(object) || [placed, object].some(pendingResizeOf);
    if (nodeInfo && !stays) this.#cache.removePod(object, nodeInfo);
    else if (nodeInfo && changesCounts) this.#cache.addPod(object, nodeInfo);
    else nodeInfo?.pods.set(object.metadata.uid, object);

    const gaveUpNomination = previous?.status.nominatedNodeName && !next?.status.nominatedNodeName;
    if (gaveUpNomination || (placed && (!stays || changesCounts)))
      this.#queue.activateUnschedulable(revisionOf(object));
    else if (nodeInfo && !placed) this.#queue.activateThoseAwaitingOtherPods(revisionOf(object));
    return this.wake();
  }

  decide(observation: Observation): Decision {
    const batch = new SchedulingBatch(this.#cache, observation, (pod) => this.#queue.triggerOf(pod));
    try {
      for (const pod of this.#nextBatch(observation)) {
        if (batch.schedule(pod) === "unschedulable") this.#queue.markUnschedulable(pod);
        if (batch.isOver) break;
      }
    } finally {
      this.#cache.forgetAssumed();
    }
    const { hasActive, nextRetryAtMs } = this.#queue;
    return { reason: "pods are waiting for a node", steps: batch.steps, repeats: hasActive, wakeAtMs: nextRetryAtMs };
  }

  /** The pods to try now. Those whose last write was refused leave the active queue until their back-off ends. */
  #nextBatch({ nowMs, backoffOf }: Observation): Pod[] {
    this.#queue.activateBackedOff(nowMs);
    const batch = this.#queue.next(BATCH_SIZE);
    const due = batch.filter((pod) => {
      const retryAtMs = backoffOf(pod)?.retryAtMs ?? nowMs;
      if (retryAtMs > nowMs) this.#queue.backOff(pod, retryAtMs);
      return retryAtMs <= nowMs;
    });
    // The room that was assumed for the refused pods is free again.
    if (due.length < batch.length) this.#queue.activateUnschedulable();
    return due;
  }
}

export function scheduler(): Controller {
  const state = new Scheduler();
  return {
    name: "scheduler",
    component: NAME,
    fieldManager: "kube-scheduler",
    // Upstream's podInitialBackoffSeconds and podMaxBackoffSeconds.
    backoff: { firstMs: 1_000, maxMs: 10_000 },
    triggers: [
      trigger(nodes, (change, view) => state.onNode(change, view)),
      trigger(pods, (change) => state.onPod(change)),
      ...[namespaces, persistentVolumeClaims, persistentVolumes, storageClasses, csiNodes, volumeAttachments].map(
        (resource: Resource) => trigger(resource, ({ object }) => state.retryAll(object)),
      ),
    ],
    reads: [replicaSets, replicationControllers, statefulSets, services, podDisruptionBudgets],
    decide: (_key, observation) => state.decide(observation),
  };
}
