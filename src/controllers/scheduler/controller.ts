import { byNode } from "../../informers/indexes.ts";
import type { Change } from "../../informers/informer.ts";
import type { View } from "../../informers/view.ts";
import {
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
} from "../../model/generated/resources.ts";
import type { Node, Pod } from "../../model/generated/types.ts";
import { isPodFinished } from "../../model/kinds/pods.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { isDeleting, revisionOf } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { deepEqual } from "../../model/values/json.ts";
import { type Controller, type Decision, type Observation, trigger } from "../runner/controller.ts";
import { Ledger } from "./ledger.ts";
import { Round } from "./round.ts";
import { SchedulingQueue } from "./scheduling-queue.ts";

const NAME = "default-scheduler";
const BATCH_SIZE = 256;

const isOursToPlace = (pod: Pod) =>
  !pod.spec.nodeName &&
  pod.spec.schedulerName === NAME &&
  !pod.spec.schedulingGates &&
  !isDeleting(pod) &&
  !isPodFinished(pod);

/** One key for the whole cluster: each placement changes the room left for the next. */
class Scheduler {
  readonly #ledger = new Ledger();
  readonly #waiting = new SchedulingQueue();

  wake(): string[] | undefined {
    return this.#waiting.hasActive ? [""] : undefined;
  }

  retryAll(changed: KubeObject): string[] | undefined {
    this.#waiting.activateUnschedulable(revisionOf(changed));
    return this.wake();
  }

  onNode({ previous, next, object }: Change<Node>, view: View): string[] | undefined {
    if (!next) {
      this.#ledger.removeNode(object);
      return this.retryAll(object);
    }
    const host = this.#ledger.setNode(next);
    for (const pod of previous ? [] : view.lookup(pods, byNode, next.metadata.name)) {
      if (!isPodFinished(pod)) this.#ledger.place(pod, host);
    }
    const offerOf = (node?: Node) => [node?.metadata.labels, node?.spec, node?.status.allocatable];
    return deepEqual(offerOf(previous), offerOf(next)) ? undefined : this.retryAll(object);
  }

  onPod({ previous, next, object }: Change<Pod>): string[] | undefined {
    const hasChanged =
      !deepEqual(previous?.spec, next?.spec) || !deepEqual(previous?.metadata.labels, next?.metadata.labels);
    if (next && isOursToPlace(next)) this.#waiting.set(next, hasChanged);
    else {
      this.#waiting.delete(object);
      this.#ledger.intended.delete(object.metadata.uid);
    }

    const host = this.#ledger.host(object.spec.nodeName);
    const placed = host?.pods.get(object.metadata.uid);
    const stays = next !== undefined && !isPodFinished(next);
    const changesCounts = !placed || hasChanged || isDeleting(placed) !== isDeleting(object);
    if (host && !stays) this.#ledger.lift(object, host);
    else if (host && changesCounts) this.#ledger.place(object, host);
    else host?.pods.set(object.metadata.uid, object);

    const gaveUpNomination = previous?.status.nominatedNodeName && !next?.status.nominatedNodeName;
    if (gaveUpNomination || (placed && (!stays || changesCounts)))
      this.#waiting.activateUnschedulable(revisionOf(object));
    else if (host && !placed) this.#waiting.activateThoseAwaitingOtherPods(revisionOf(object));
    return this.wake();
  }

  decide(observation: Observation): Decision {
    const round = new Round(this.#ledger, observation, (pod) => this.#waiting.triggerOf(pod));
    try {
      for (const pod of this.#nextBatch(observation)) {
        if (round.consider(pod) === "waits") this.#waiting.markUnschedulable(pod);
        if (round.isOver) break;
      }
    } finally {
      this.#ledger.forgetAssumed();
    }
    const { hasActive, nextRetryAtMs } = this.#waiting;
    return { reason: "pods are waiting for a node", steps: round.steps, repeats: hasActive, wakeAtMs: nextRetryAtMs };
  }

  /** The pods to try now. Those whose last write was refused leave the active queue until their back-off ends. */
  #nextBatch({ nowMs, backoffOf }: Observation): Pod[] {
    this.#waiting.activateBackedOff(nowMs);
    const batch = this.#waiting.next(BATCH_SIZE);
    const due = batch.filter((pod) => {
      const retryAtMs = backoffOf(pod)?.retryAtMs ?? nowMs;
      if (retryAtMs > nowMs) this.#waiting.backOff(pod, retryAtMs);
      return retryAtMs <= nowMs;
    });
    // The room that was assumed for the refused pods is free again.
    if (due.length < batch.length) this.#waiting.activateUnschedulable();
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
      ...[namespaces, persistentVolumeClaims, persistentVolumes, storageClasses].map((resource: Resource) =>
        trigger(resource, ({ object }) => state.retryAll(object)),
      ),
    ],
    reads: [replicaSets, replicationControllers, statefulSets, services, podDisruptionBudgets],
    decide: (_key, observation) => state.decide(observation),
  };
}
