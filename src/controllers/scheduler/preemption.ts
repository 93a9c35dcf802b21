import type { View } from "../../informers/view.ts";
import { podDisruptionBudgets } from "../../model/generated/resources.ts";
import type { Pod, PodDisruptionBudget } from "../../model/generated/types.ts";
import { findCondition } from "../../model/meta/conditions.ts";
import { isEmptySelector, matchesSelector } from "../../model/meta/label-selector.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { timeOf } from "../../model/values/time.ts";
import type { NodeInfo } from "./cache.ts";
import { describeFailures, filterFor } from "./node-selection.ts";
import type { CycleState, FilterFailure } from "./plugin.ts";

export const PREEMPTION_REASON = "PreemptionByScheduler";
const CANDIDATES_MAX = 100;
export const NOT_HELPFUL = "Preemption is not helpful for scheduling";

export const priorityOf = ({ spec }: Pod) => spec.priority ?? 0;
const startOf = ({ status }: Pod) => (status.startTime ? timeOf(status.startTime) : Number.MAX_SAFE_INTEGER);
const byImportance = (a: Pod, b: Pod) => priorityOf(b) - priorityOf(a) || startOf(a) - startOf(b);

interface Candidate {
  readonly nodeInfo: NodeInfo;
  /** The pods to evict, the most important first. */
  readonly victims: readonly Pod[];
  readonly budgetViolations: number;
}

/**
 * A node on which to preempt, or the reason why there is none. `keepsNomination` means that victims are already
 * terminating.
 */
export type Preemption = Candidate | { readonly whyNot: string; readonly keepsNomination?: boolean };

/** The pods whose eviction, in the order given, would violate a disruption budget. */
function protectedAmong(pods: readonly Pod[], view: View): Set<Pod> {
  const allowed = new Map<PodDisruptionBudget, number>();
  const exceeds = (budget: PodDisruptionBudget) => {
    const left = allowed.get(budget) ?? budget.status.disruptionsAllowed;
    allowed.set(budget, left - 1);
    return left <= 0;
  };
  const budgetsOf = ({ metadata }: Pod) =>
    view
      .inNamespace(podDisruptionBudgets, metadata.namespace)
      .filter(
        ({ spec: { selector } }) =>
          selector && !isEmptySelector(selector) && matchesSelector(metadata.labels, selector),
      );
  return new Set(pods.filter((pod) => budgetsOf(pod).filter(exceeds).length > 0));
}

/**
 * Chooses the victims on a node. It removes every pod of lower priority, then puts back as many as still leave room,
 * starting with those that a budget protects and then the most important.
 */
function victimsOn(nodeInfo: NodeInfo, pod: Pod, state: CycleState): Candidate | readonly string[] {
  const { cache, view } = state;
  const lowerPriority = [...nodeInfo.pods.values()]
    .filter((each) => each.spec.nodeName && priorityOf(each) < priorityOf(pod))
    .sort(byImportance);
  if (lowerPriority.length === 0) return ["No preemption victims found for incoming pod"];
  for (const each of lowerPriority) cache.removePod(each, nodeInfo);
  try {
    const failure = filterFor(pod, state)(nodeInfo);
    if (failure) return failure.reasons;
    const budgeted = protectedAmong(lowerPriority, view);
    const victims = [...budgeted, ...lowerPriority.filter((each) => !budgeted.has(each))].filter((each) => {
      cache.addPod(each, nodeInfo);
      const isInTheWay = filterFor(pod, state)(nodeInfo) !== undefined;
      if (isInTheWay) cache.removePod(each, nodeInfo);
      return isInTheWay;
    });
    return {
      nodeInfo,
      victims: victims.sort(byImportance),
      budgetViolations: victims.filter((each) => budgeted.has(each)).length,
    };
  } finally {
    for (const each of lowerPriority) cache.addPod(each, nodeInfo);
  }
}

/** The costs of a candidate. Lower is better, and a later cost only breaks a tie in the earlier ones. */
function costOf({ victims, budgetViolations }: Candidate): number[] {
  const [first] = victims;
  // The offset makes two victims always worse than one, even at negative priorities.
  const total = victims.reduce((sum, victim) => sum + priorityOf(victim) + 2 ** 31, 0);
  return [budgetViolations, first ? priorityOf(first) : 0, total, victims.length, first ? -startOf(first) : 0];
}

function byCost(a: Candidate, b: Candidate): number {
  const other = costOf(b);
  return (
    costOf(a)
      .map((figure, index) => figure - (other[index] ?? 0))
      .find(Boolean) ?? 0
  );
}

export function findPreemption(
  pod: Pod,
  failures: ReadonlyMap<NodeInfo, FilterFailure>,
  state: CycleState,
): Preemption {
  if (pod.spec.preemptionPolicy === "Never") return { whyNot: "not eligible due to preemptionPolicy=Never." };
  const nominated = state.cache.nodeInfo(pod.status.nominatedNodeName);
  const isTerminatingVictim = (each: Pod) =>
    isDeleting(each) &&
    priorityOf(each) < priorityOf(pod) &&
    findCondition(each.status.conditions, "DisruptionTarget")?.reason === PREEMPTION_REASON;
  if (
    nominated &&
    failures.get(nominated)?.isResolvableByPreemption &&
    [...nominated.pods.values()].some(isTerminatingVictim)
  ) {
    return { whyNot: "not eligible due to a terminating pod on the nominated node.", keepsNomination: true };
  }
  const candidates: Candidate[] = [];
  const reasons: string[] = [];
  for (const [nodeInfo, { isResolvableByPreemption }] of failures) {
    const result = isResolvableByPreemption ? victimsOn(nodeInfo, pod, state) : [NOT_HELPFUL];
    if (!("nodeInfo" in result)) reasons.push(...result);
    else if (candidates.push(result) >= CANDIDATES_MAX) break;
  }
  return candidates.sort(byCost)[0] ?? { whyNot: describeFailures(failures.size, reasons) };
}
