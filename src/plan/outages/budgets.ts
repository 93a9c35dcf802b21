// Disruption budgets that newly allow no eviction, on which a node's drain hangs.

import { podDisruptionBudgets, pods } from "../../model/generated/resources.ts";
import type { PodDisruptionBudget } from "../../model/generated/types.ts";
import { isPodActive, isPodReady } from "../../model/kinds/pods.ts";
import { matchesSelector } from "../../model/meta/label-selector.ts";
import { controllerOf } from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import { counted } from "../../model/values/wording.ts";
import { titleOf } from "../report/wording.ts";
import type { SandboxState } from "../sandbox/state.ts";
import type { OutageCheck } from "./outage.ts";

/** Why the budget refuses every eviction although its pods are healthy. Undefined if it does not. */
function blockOf(budget: PodDisruptionBudget | undefined, state: SandboxState) {
  if (!budget) return undefined;
  const { metadata, spec, status } = budget;
  // A drain leaves a DaemonSet's pods where they are.
  const covered = state
    .inNamespace(pods, metadata.namespace)
    .filter(
      (pod) =>
        isPodActive(pod) &&
        matchesSelector(pod.metadata.labels, spec.selector) &&
        controllerOf(pod)?.kind !== "DaemonSet",
    );
  if (covered.length === 0 || !covered.every(isPodReady)) return undefined;
  const other = state
    .inNamespace(podDisruptionBudgets, metadata.namespace)
    .find((each) => each !== budget && covered.some((pod) => matchesSelector(pod.metadata.labels, each.spec.selector)));
  if (other) {
    const message = `Its pods are also under ${titleOf(other)}, and the server evicts no pod that has two budgets.`;
    return { message, remedy: "Make their selectors disjoint, or remove one.", other };
  }
  if (status.disruptionsAllowed > 0 || status.expectedPods === 0) return undefined;
  const message = `It wants ${status.desiredHealthy} of ${counted(status.expectedPods, "pod")} available, so it allows no eviction and a node's drain hangs.`;
  return { message, remedy: "Run more replicas than it wants available, or set maxUnavailable to 1.", other };
}

export const blockedDrains: OutageCheck = ({ before, after }, causes) =>
  after.all(podDisruptionBudgets).flatMap((budget) => {
    const block = blockOf(budget, after);
    const old = before.get(podDisruptionBudgets, budget.metadata);
    if (!block || blockOf(old, before)) return [];
    const { message, remedy, other } = block;
    const own = causes.resultOf(budget);
    const covered = after.selectWorkloads(budget.metadata.namespace, budget.spec.selector);
    return causes.outage({
      code: "drain-blocked",
      subject: budget,
      path: ["spec", budget.spec.minAvailable === undefined ? "maxUnavailable" : "minAvailable"],
      suspects: [
        deepEqual(old?.spec, budget.spec) ? undefined : own,
        ...(other ? [] : covered.map((each) => causes.resultOf(each))),
      ],
      message,
      remedy,
    });
  });
