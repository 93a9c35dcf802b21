import type { View } from "../../informers/view.ts";
import { podDisruptionBudgets } from "../../model/generated/resources.ts";
import type { Pod, PodDisruptionBudget } from "../../model/generated/types.ts";
import { findCondition } from "../../model/meta/conditions.ts";
import { isEmptySelector, matchesSelector } from "../../model/meta/label-selector.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { timeOf } from "../../model/values/time.ts";
import type { Host } from "./ledger.ts";
import { describeRefusals, filterFor } from "./placement.ts";
import type { Refusal, Situation } from "./rule.ts";

export const PREEMPTION_REASON = "PreemptionByScheduler";
const CANDIDATES_MAX = 100;

export const priorityOf = ({ spec }: Pod) => spec.priority ?? 0;
const startOf = ({ status }: Pod) => (status.startTime ? timeOf(status.startTime) : Number.MAX_SAFE_INTEGER);
const byImportance = (a: Pod, b: Pod) => priorityOf(b) - priorityOf(a) || startOf(a) - startOf(b);

interface Candidate {
  readonly host: Host;
  /** The most important first. */
  readonly victims: readonly Pod[];
  readonly budgetViolations: number;
}

/** Either room can be made, or there is a reason why not. `keepsNomination`: room is being made already. */
export type Preemption = Candidate | { readonly whyNot: string; readonly keepsNomination?: boolean };

/** Those of the pods whose eviction, in this order, would go beyond a disruption budget. */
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

/** Takes away every lesser pod, then gives back as many as still leave room, the protected and important first. */
function victimsOn(host: Host, pod: Pod, situation: Situation): Candidate | readonly string[] {
  const { ledger, view } = situation;
  const lesser = [...host.pods.values()]
    .filter((each) => each.spec.nodeName && priorityOf(each) < priorityOf(pod))
    .sort(byImportance);
  if (lesser.length === 0) return ["No preemption victims found for incoming pod"];
  for (const each of lesser) ledger.lift(each, host);
  try {
    const refusal = filterFor(pod, situation)(host);
    if (refusal) return refusal.reasons;
    const budgeted = protectedAmong(lesser, view);
    const victims = [...budgeted, ...lesser.filter((each) => !budgeted.has(each))].filter((each) => {
      ledger.place(each, host);
      const isInTheWay = filterFor(pod, situation)(host) !== undefined;
      if (isInTheWay) ledger.lift(each, host);
      return isInTheWay;
    });
    return {
      host,
      victims: victims.sort(byImportance),
      budgetViolations: victims.filter((each) => budgeted.has(each)).length,
    };
  } finally {
    for (const each of lesser) ledger.place(each, host);
  }
}

/** Less is better, and each figure counts only among candidates that are equal in those before it. */
function harmOf({ victims, budgetViolations }: Candidate): number[] {
  const [first] = victims;
  // The offset makes two victims always worse than one, even at negative priorities.
  const total = victims.reduce((sum, victim) => sum + priorityOf(victim) + 2 ** 31, 0);
  return [budgetViolations, first ? priorityOf(first) : 0, total, victims.length, first ? -startOf(first) : 0];
}

function byHarm(a: Candidate, b: Candidate): number {
  const other = harmOf(b);
  return (
    harmOf(a)
      .map((figure, index) => figure - (other[index] ?? 0))
      .find(Boolean) ?? 0
  );
}

export function findPreemption(pod: Pod, refusals: ReadonlyMap<Host, Refusal>, situation: Situation): Preemption {
  if (pod.spec.preemptionPolicy === "Never") return { whyNot: "not eligible due to preemptionPolicy=Never." };
  const nominated = situation.ledger.host(pod.status.nominatedNodeName);
  const isYielding = (each: Pod) =>
    isDeleting(each) &&
    priorityOf(each) < priorityOf(pod) &&
    findCondition(each.status.conditions, "DisruptionTarget")?.reason === PREEMPTION_REASON;
  if (nominated && refusals.get(nominated)?.isCrowding && [...nominated.pods.values()].some(isYielding)) {
    return { whyNot: "not eligible due to a terminating pod on the nominated node.", keepsNomination: true };
  }
  const candidates: Candidate[] = [];
  const reasons: string[] = [];
  for (const [host, { isCrowding }] of refusals) {
    const result = isCrowding ? victimsOn(host, pod, situation) : ["Preemption is not helpful for scheduling"];
    if (!("host" in result)) reasons.push(...result);
    else if (candidates.push(result) >= CANDIDATES_MAX) break;
  }
  return candidates.sort(byHarm)[0] ?? { whyNot: describeRefusals(refusals.size, reasons) };
}
