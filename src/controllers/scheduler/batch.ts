import { pods } from "../../model/generated/resources.ts";
import type { Pod } from "../../model/generated/types.ts";
import { requestsOf } from "../../model/kinds/pod-requests.ts";
import { deepEqual } from "../../model/values/json.ts";
import type { Action, FailureHandler, Step } from "../runner/actions.ts";
import { because, isolated } from "../runner/actions.ts";
import type { Observation } from "../runner/controller.ts";
import { subjectOf } from "../runner/reasons.ts";
import { claimNamesOf } from "../storage/matching.ts";
import type { NodeInfo, SchedulerCache } from "./cache.ts";
import { describeFailures, findNode, namedNodes, noneAvailable } from "./node-selection.ts";
import type { CycleState, FilterFailure } from "./plugin.ts";
import { findPreemption, NOT_HELPFUL } from "./preemption.ts";
import { claimProblem, volumePreparation } from "./volume-plugins.ts";
import { bind, evict, reportRefusal, reportUnschedulable } from "./writes.ts";

/** A pod stays `active` until the view shows its writes. An `unschedulable` one waits for the cluster to change. */
type AttemptResult = "active" | "unschedulable";

/** The fields of a pod on which scheduling depends. Pods with equal signatures fit the same nodes. */
function signatureOf(pod: Pod): unknown[] {
  const { namespace, labels } = pod.metadata;
  const { affinity, nodeSelector, tolerations, topologySpreadConstraints, priority, preemptionPolicy } = pod.spec;
  const { requests, hostPorts } = requestsOf(pod);
  const constraints = [affinity, nodeSelector, tolerations, topologySpreadConstraints, priority, preemptionPolicy];
  return [namespace, labels, ...constraints, [...requests], hostPorts, claimNamesOf(pod), pod.status.nominatedNodeName];
}

/**
 * One pass of the scheduler. It takes pods in order of priority, and assumes each onto its node before it tries the
 * next.
 */
export class SchedulingBatch {
  readonly #state: CycleState;
  readonly #observation: Observation;
  readonly #writes: Action[] = [];
  readonly #triggerOf: (pod: Pod) => number;
  #hasPreempted = false;
  /** The last pod that fitted nowhere, so that a thousand replicas of it are filtered only once. */
  #lastUnschedulable: { signature: unknown[]; message: string } | undefined;

  constructor(cache: SchedulerCache, observation: Observation, triggerOf: (pod: Pod) => number) {
    this.#triggerOf = triggerOf;
    this.#state = { cache, view: observation.view, takenVolumes: new Set() };
    this.#observation = observation;
  }

  get steps(): Step[] {
    return this.#writes.length > 0 ? [this.#writes] : [];
  }

  /** A preemption ends the batch, because the next pod that preempts must see these victims as terminating. */
  get isOver(): boolean {
    return this.#hasPreempted;
  }

  schedule(pod: Pod): AttemptResult {
    if (this.#lastUnschedulable && deepEqual(this.#lastUnschedulable.signature, signatureOf(pod)))
      return this.#reportUnschedulable(pod, this.#lastUnschedulable.message);
    this.#lastUnschedulable = undefined;
    const { cache, view } = this.#state;
    if (cache.nodeInfos.length === 0) return this.#reportUnschedulable(pod, "no nodes available to schedule pods");
    const problem = namedNodes(pod)?.length === 0 ? "pod affinity terms conflict" : claimProblem(pod, view);
    if (problem) {
      const { length } = cache.nodeInfos;
      const unhelpful = describeFailures(length, new Array(length).fill(NOT_HELPFUL));
      const preemption = view.release.minor >= 34 ? "not found" : `preemption: ${unhelpful}`;
      return this.#reportUnschedulable(pod, `${noneAvailable(length, problem)} ${preemption}`);
    }
    const result = findNode(pod, this.#state, this.#observation.random);
    return "nodeInfo" in result ? this.#assign(pod, result.nodeInfo) : this.#preempt(pod, result.failures);
  }

  #assign(pod: Pod, nodeInfo: NodeInfo): AttemptResult {
    const { cache, view, takenVolumes } = this.#state;
    cache.assume(pod, nodeInfo);
    const preparation = volumePreparation(pod, nodeInfo.node, view, takenVolumes);
    if (preparation) cache.pendingVolumeNodes.set(pod.metadata.uid, nodeInfo.node.metadata.name);
    const { name } = nodeInfo.node.metadata;
    const reason = preparation
      ? `pod ${pod.metadata.name} fits node ${name}, and needs its volumes there`
      : `node ${name} is the best fit for the pod`;
    const { nowMs } = this.#observation;
    this.#write(pod, reason, preparation ?? [bind(pod, name)], (error, action) =>
      reportRefusal(pod, error, action, nowMs),
    );
    return preparation?.length === 0 ? "unschedulable" : "active";
  }

  #preempt(pod: Pod, failures: ReadonlyMap<NodeInfo, FilterFailure>): AttemptResult {
    const reasons = [...failures.values()].flatMap((failure) => failure.reasons);
    const { minor } = this.#state.view.release;
    // In these releases the plugin for devices remarks on every pod.
    const remarks = minor >= 34 && minor <= 36 ? ["no new claims to deallocate"] : [];
    const summary = [describeFailures(failures.size, reasons), ...remarks].join(" ");
    const preemption = findPreemption(pod, failures, this.#state);
    if ("nodeInfo" in preemption) {
      this.#hasPreempted = true;
      const eviction = evict(preemption.victims, pod, this.#state.view.release, this.#observation.nowMs);
      return this.#reportUnschedulable(pod, summary, preemption.nodeInfo.node.metadata.name, [eviction]);
    }
    const message = `${summary}${remarks.length > 0 ? "," : ""} preemption: ${preemption.whyNot}`;
    if (preemption.keepsNomination) return this.#reportUnschedulable(pod, message, pod.status.nominatedNodeName);
    this.#lastUnschedulable = { signature: signatureOf(pod), message };
    return this.#reportUnschedulable(pod, message);
  }

  #reportUnschedulable(
    pod: Pod,
    message: string,
    nominatedNodeName?: string,
    evictions: readonly Action[] = [],
  ): AttemptResult {
    const { cache } = this.#state;
    const nominated = cache.nodeInfo(nominatedNodeName);
    if (nominated) cache.assume(pod, nominated);
    const report = reportUnschedulable(pod, message, nominatedNodeName, this.#observation.nowMs);
    this.#write(pod, message, report ? [report, ...evictions] : evictions);
    return report ? "active" : "unschedulable";
  }

  /** The writes for each pod are isolated, so that a refusal delays that pod alone. */
  #write(pod: Pod, reason: string, steps: readonly Step[], onFailure?: FailureHandler): void {
    if (steps.length === 0) return;
    const cause = { reason, subject: subjectOf(pods, pod), trigger: this.#triggerOf(pod) };
    this.#writes.push(because(cause, isolated(pod, steps, onFailure)));
  }
}
