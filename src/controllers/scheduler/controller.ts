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
import { isDeleting } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { deepEqual } from "../../model/values/json.ts";
import { type Controller, type Decision, type Observation, trigger } from "../runner/controller.ts";
import { Ledger } from "./ledger.ts";
import { Round } from "./round.ts";
import { WaitingRoom } from "./waiting-room.ts";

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
  readonly #waiting = new WaitingRoom();

  wake(): string[] | undefined {
    return this.#waiting.hasReady ? [""] : undefined;
  }

  retryAll(): string[] | undefined {
    this.#waiting.unparkAll();
    return this.wake();
  }

  onNode({ previous, next, object }: Change<Node>, view: View): string[] | undefined {
    if (!next) {
      this.#ledger.removeNode(object);
      return this.retryAll();
    }
    const host = this.#ledger.setNode(next);
    for (const pod of previous ? [] : view.lookup(pods, byNode, next.metadata.name)) {
      if (!isPodFinished(pod)) this.#ledger.place(pod, host);
    }
    const offerOf = (node?: Node) => [node?.metadata.labels, node?.spec, node?.status.allocatable];
    return deepEqual(offerOf(previous), offerOf(next)) ? undefined : this.retryAll();
  }

  onPod({ previous, next, object }: Change<Pod>): string[] | undefined {
    const hasChanged =
      !deepEqual(previous?.spec, next?.spec) || !deepEqual(previous?.metadata.labels, next?.metadata.labels);
    if (next && isOursToPlace(next)) this.#waiting.admit(next, hasChanged);
    else {
      this.#waiting.dismiss(object);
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
    if (gaveUpNomination || (placed && (!stays || changesCounts))) this.#waiting.unparkAll();
    else if (host && !placed) this.#waiting.unparkThoseWantingCompany();
    return this.wake();
  }

  decide(observation: Observation): Decision {
    const round = new Round(this.#ledger, observation);
    try {
      for (const pod of this.#waiting.next(BATCH_SIZE)) {
        if (round.consider(pod) === "waits") this.#waiting.park(pod);
        if (round.isOver) break;
      }
    } finally {
      this.#ledger.forgetAssumed();
    }
    return { steps: round.steps, repeats: this.#waiting.hasReady };
  }
}

export function scheduler(): Controller {
  const state = new Scheduler();
  return {
    name: "scheduler",
    component: NAME,
    fieldManager: "kube-scheduler",
    triggers: [
      trigger(nodes, (change, view) => state.onNode(change, view)),
      trigger(pods, (change) => state.onPod(change)),
      ...[namespaces, persistentVolumeClaims, persistentVolumes, storageClasses].map((resource: Resource) =>
        trigger(resource, () => state.retryAll()),
      ),
    ],
    reads: [replicaSets, replicationControllers, statefulSets, services, podDisruptionBudgets],
    decide: (_key, observation) => state.decide(observation),
  };
}
