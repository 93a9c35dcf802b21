import { byNode } from "../../client/indexes.ts";
import type { Change } from "../../client/informer.ts";
import type { View } from "../../client/view.ts";
import {
  namespaces,
  nodes,
  podDisruptionBudgets,
  pods,
  replicaSets,
  replicationControllers,
  services,
  statefulSets,
} from "../../model/generated/resources.ts";
import type { Node, Pod } from "../../model/generated/types.ts";
import { deepEqual } from "../../model/json.ts";
import { isDeleting } from "../../model/object.ts";
import { isPodFinished } from "../../model/pods.ts";
import type { Action } from "../runner/actions.ts";
import { type Controller, type Decision, type Observation, type Step, trigger } from "../runner/controller.ts";
import { demandOf } from "./demand.ts";
import { Ledger } from "./ledger.ts";
import { bind, evict, reportUnschedulable } from "./outcomes.ts";
import { describeRefusals, findPlacement } from "./placement.ts";
import { findPreemption } from "./preemption.ts";
import { WaitingRoom } from "./waiting-room.ts";

const NAME = "default-scheduler";
const BATCH_SIZE = 256;

const isOursToPlace = (pod: Pod) =>
  !pod.spec.nodeName &&
  pod.spec.schedulerName === NAME &&
  !pod.spec.schedulingGates &&
  !isDeleting(pod) &&
  !isPodFinished(pod);

/** Everything about a pod that placing it can depend on, apart from its own claims. */
function traitsOf(pod: Pod): unknown[] {
  const { namespace, labels } = pod.metadata;
  const { affinity, nodeSelector, tolerations, topologySpreadConstraints, priority, preemptionPolicy, volumes } =
    pod.spec;
  const { requests, hostPorts } = demandOf(pod);
  const claims = volumes?.filter((volume) => volume.persistentVolumeClaim ?? volume.ephemeral);
  const placing = [affinity, nodeSelector, tolerations, topologySpreadConstraints, priority, preemptionPolicy];
  return [
    namespace,
    labels,
    ...placing,
    [...requests],
    hostPorts,
    claims?.length ? pod.metadata.name : "",
    pod.status.nominatedNodeName,
  ];
}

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
    else this.#waiting.dismiss(object);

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

  decide({ view, random, nowMs }: Observation): Decision {
    const situation = { ledger: this.#ledger, view };
    const writes: Action[] = [];
    const evictions: Step[] = [];
    // A thousand replicas that fit nowhere are worked out once.
    let lastMisfit: { traits: unknown[]; message: string } | undefined;
    const refuse = (pod: Pod, message: string, nominated?: string) => {
      const report = reportUnschedulable(pod, message, nominated, nowMs);
      if (report) writes.push(report);
      else this.#waiting.park(pod);
      const host = this.#ledger.host(nominated);
      if (host) this.#ledger.assume(pod, host);
    };
    try {
      for (const pod of this.#waiting.next(BATCH_SIZE)) {
        if (lastMisfit && deepEqual(lastMisfit.traits, traitsOf(pod))) {
          refuse(pod, lastMisfit.message);
          continue;
        }
        lastMisfit = undefined;
        const placement = findPlacement(pod, situation, random);
        if ("host" in placement) {
          this.#ledger.assume(pod, placement.host);
          writes.push(bind(pod, placement.host.node.metadata.name));
          continue;
        }
        const { refusals } = placement;
        const reasons = describeRefusals(
          refusals.size,
          [...refusals.values()].flatMap((refusal) => refusal.reasons),
        );
        const preemption = findPreemption(pod, refusals, situation);
        if ("host" in preemption) {
          refuse(pod, `${reasons} no new claims to deallocate`, preemption.host.node.metadata.name);
          evictions.push(...evict(preemption.victims, pod, nowMs));
          // The next preemptor must see these victims as already going.
          break;
        }
        const explained = `${reasons} no new claims to deallocate, preemption: ${preemption.whyNot}`;
        const message = refusals.size > 0 ? explained : "no nodes available to schedule pods";
        refuse(pod, message, preemption.keepsNomination ? pod.status.nominatedNodeName : undefined);
        if (!preemption.keepsNomination) lastMisfit = { traits: traitsOf(pod), message };
      }
    } finally {
      this.#ledger.forgetAssumed();
    }
    return { steps: [writes, ...evictions], repeats: this.#waiting.hasReady };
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
      trigger(namespaces, () => state.retryAll()),
    ],
    reads: [replicaSets, replicationControllers, statefulSets, services, podDisruptionBudgets],
    decide: (_key, observation) => state.decide(observation),
  };
}
