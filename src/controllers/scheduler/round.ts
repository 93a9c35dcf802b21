import { pods } from "../../model/generated/resources.ts";
import type { Pod } from "../../model/generated/types.ts";
import { deepEqual } from "../../model/values/json.ts";
import type { Action, FailureHandler, Step } from "../runner/actions.ts";
import { because, isolated } from "../runner/actions.ts";
import type { Observation } from "../runner/controller.ts";
import { subjectOf } from "../runner/reasons.ts";
import { claimNamesOf } from "../storage/matching.ts";
import { demandOf } from "./demand.ts";
import type { Host, Ledger } from "./ledger.ts";
import { bind, evict, reportRefusal, reportUnschedulable } from "./outcomes.ts";
import { describeRefusals, findPlacement, namedNodes } from "./placement.ts";
import { findPreemption } from "./preemption.ts";
import type { Refusal, Situation } from "./rule.ts";
import { claimObstacle, volumePreparation } from "./volume-rules.ts";

/** `waits`: nothing more can be done for the pod until something else changes. */
type Progress = "moves" | "waits";

/** Everything about a pod that placing it can depend on. */
function traitsOf(pod: Pod): unknown[] {
  const { namespace, labels } = pod.metadata;
  const { affinity, nodeSelector, tolerations, topologySpreadConstraints, priority, preemptionPolicy } = pod.spec;
  const { requests, hostPorts } = demandOf(pod);
  const wishes = [affinity, nodeSelector, tolerations, topologySpreadConstraints, priority, preemptionPolicy];
  return [namespace, labels, ...wishes, [...requests], hostPorts, claimNamesOf(pod), pod.status.nominatedNodeName];
}

/** One decision of the scheduler: pods in order of priority, each seeing the room that those before it took. */
export class Round {
  readonly #situation: Situation;
  readonly #observation: Observation;
  readonly #writes: Action[] = [];
  readonly #triggerOf: (pod: Pod) => number;
  #hasPreempted = false;
  /** A thousand replicas that fit nowhere are worked out once. */
  #lastMisfit: { traits: unknown[]; message: string } | undefined;

  constructor(ledger: Ledger, observation: Observation, triggerOf: (pod: Pod) => number) {
    this.#triggerOf = triggerOf;
    this.#situation = { ledger, view: observation.view, takenVolumes: new Set() };
    this.#observation = observation;
  }

  get steps(): Step[] {
    return this.#writes.length > 0 ? [this.#writes] : [];
  }

  /** The next pod that would preempt must see this one's victims as already going. */
  get isOver(): boolean {
    return this.#hasPreempted;
  }

  consider(pod: Pod): Progress {
    if (this.#lastMisfit && deepEqual(this.#lastMisfit.traits, traitsOf(pod)))
      return this.#refuse(pod, this.#lastMisfit.message);
    this.#lastMisfit = undefined;
    const { ledger, view } = this.#situation;
    if (ledger.hosts.length === 0) return this.#refuse(pod, "no nodes available to schedule pods");
    const obstacle = namedNodes(pod)?.length === 0 ? "pod affinity terms conflict" : claimObstacle(pod, view);
    if (obstacle) return this.#refuse(pod, `0/${ledger.hosts.length} nodes are available: ${obstacle}. not found`);
    const placement = findPlacement(pod, this.#situation, this.#observation.random);
    return "host" in placement ? this.#place(pod, placement.host) : this.#makeRoom(pod, placement.refusals);
  }

  #place(pod: Pod, host: Host): Progress {
    const { ledger, view, takenVolumes } = this.#situation;
    ledger.assume(pod, host);
    const preparation = volumePreparation(pod, host.node, view, takenVolumes);
    if (preparation) ledger.intended.set(pod.metadata.uid, host.node.metadata.name);
    const { name } = host.node.metadata;
    const reason = preparation
      ? `pod ${pod.metadata.name} fits node ${name}, and needs its volumes there`
      : `node ${name} is the best fit for the pod`;
    const { nowMs } = this.#observation;
    this.#write(pod, reason, preparation ?? [bind(pod, name)], (error, action) =>
      reportRefusal(pod, error, action, nowMs),
    );
    return preparation?.length === 0 ? "waits" : "moves";
  }

  #makeRoom(pod: Pod, refusals: ReadonlyMap<Host, Refusal>): Progress {
    const reasons = [...refusals.values()].flatMap((refusal) => refusal.reasons);
    const summary = `${describeRefusals(refusals.size, reasons)} no new claims to deallocate`;
    const preemption = findPreemption(pod, refusals, this.#situation);
    if ("host" in preemption) {
      this.#hasPreempted = true;
      const eviction = evict(preemption.victims, pod, this.#observation.nowMs);
      return this.#refuse(pod, summary, preemption.host.node.metadata.name, [eviction]);
    }
    const message = `${summary}, preemption: ${preemption.whyNot}`;
    if (preemption.keepsNomination) return this.#refuse(pod, message, pod.status.nominatedNodeName);
    this.#lastMisfit = { traits: traitsOf(pod), message };
    return this.#refuse(pod, message);
  }

  #refuse(pod: Pod, message: string, nominatedNodeName?: string, evictions: readonly Action[] = []): Progress {
    const { ledger } = this.#situation;
    const nominated = ledger.host(nominatedNodeName);
    if (nominated) ledger.assume(pod, nominated);
    const report = reportUnschedulable(pod, message, nominatedNodeName, this.#observation.nowMs);
    this.#write(pod, message, report ? [report, ...evictions] : evictions);
    return report ? "moves" : "waits";
  }

  /** The writes for each pod are isolated, so that a refusal delays that pod alone. */
  #write(pod: Pod, reason: string, steps: readonly Step[], onFailure?: FailureHandler): void {
    if (steps.length === 0) return;
    const cause = { reason, subject: subjectOf(pods, pod), trigger: this.#triggerOf(pod) };
    this.#writes.push(because(cause, isolated(pod, steps, onFailure)));
  }
}
