// What a drill holds against a workload or a budget.

import { podDisruptionBudgets } from "../model/generated/resources.ts";
import type { PodDisruptionBudget } from "../model/generated/types.ts";
import { isPodReady } from "../model/kinds/pods.ts";
import { matchesSelector } from "../model/meta/label-selector.ts";
import type { KubeObject } from "../model/meta/object.ts";
import type { Path } from "../model/schema/decode-error.ts";
import { counted } from "../model/values/wording.ts";
import { distinct, groupedBy } from "../plan/grouping.ts";
import type { PlanFinding } from "../plan/report/report.ts";
import { listed, titleOf } from "../plan/report/wording.ts";
import type { SandboxState } from "../plan/sandbox/state.ts";
import { podSpecPathOf } from "../plan/start/needs.ts";
import { podsOf, replicasOf, templateOf, topLevelWorkloads, type Workload } from "../workloads/workload.ts";
import type { Availability } from "./availability.ts";
import type { Holdout, TrialResult } from "./trial.ts";

export interface Problem extends Pick<PlanFinding, "code" | "message" | "remedy"> {
  readonly subject: KubeObject;
  readonly path: Path;
  readonly isWarning?: boolean;
}

const BUDGET = "a PodDisruptionBudget with a maxUnavailable of 1";

function downtimeRemedy({ workload, zone, wasOnOneNode, blocker }: Availability): string {
  if (workload.kind === "Pod") return "Run it under a Deployment. kubectl drain evicts it only with --force.";
  const spec = templateOf(workload)?.spec;
  if (spec?.nodeName || spec?.nodeSelector?.["kubernetes.io/hostname"] || workload.kind === "DaemonSet")
    return "Let its pods run on more nodes than the ones that it names.";
  const isLone = replicasOf(workload) === 1;
  if (isLone && spec?.volumes?.some(({ persistentVolumeClaim }) => persistentVolumeClaim))
    return "Replicas on two nodes cannot share a ReadWriteOnce claim. Give each its own, in a StatefulSet, or accept the downtime.";
  if (zone !== undefined)
    return `${isLone ? "Run at least 2 replicas, and spread them" : "Spread its pods"} with a topologySpreadConstraint on topology.kubernetes.io/zone.`;
  if (blocker) return "Let its pods run on a node that replaces theirs.";
  if (isLone) return `Run at least 2 replicas, under ${BUDGET}.`;
  return wasOnOneNode
    ? `Its pods share a node. Put them under ${BUDGET}.`
    : `Its pods start more slowly than nodes are drained. Put them under ${BUDGET}.`;
}

export function availabilityProblems(availability: Availability): Problem[] {
  const { workload, zone, node, atStart, lowest, atEnd, blocker } = availability;
  const path = replicasOf(workload) === 1 && !blocker ? ["spec", "replicas"] : podSpecPathOf(workload);
  if (atStart > 0 && lowest === 0) {
    const event = zone === undefined ? `Draining ${node}` : `Losing the zone ${zone}`;
    const span = atEnd > 0 ? " until a new one is ready" : ", and none comes back";
    const message = [`${event} leaves no pod available${span}.`, blocker].filter(Boolean).join(" ");
    return [{ code: "downtime", subject: workload, path, message, remedy: downtimeRemedy(availability) }];
  }
  // To be short of pods is to be expected while a zone is lost, and not after an upgrade.
  if (zone !== undefined || !blocker) return [];
  const message = `It is left with ${atEnd} of ${counted(atStart, "pod")}. ${blocker}`;
  const remedy = "Mend that before the nodes are replaced.";
  return [{ code: "cannot-replace", subject: workload, path, message, remedy, isWarning: true }];
}

function budgetsOver({ pod }: Holdout, state: SandboxState): PodDisruptionBudget[] {
  return state
    .inNamespace(podDisruptionBudgets, pod.metadata.namespace)
    .filter(({ spec }) => matchesSelector(pod.metadata.labels, spec.selector));
}

function budgetProblem(holdout: Holdout, end: SandboxState): Omit<Problem, "code"> | undefined {
  const [budget, ...others] = budgetsOver(holdout, end);
  if (!budget) return undefined;
  if (others.length > 0) {
    const message = `its pods are also under ${listed(others.map(titleOf))}, and the server evicts no pod that has two budgets.`;
    return { subject: budget, path: ["spec", "selector"], message, remedy: "Make their selectors disjoint." };
  }
  const { currentHealthy, desiredHealthy, expectedPods } = budget.status;
  const path = ["spec", budget.spec.minAvailable === undefined ? "maxUnavailable" : "minAvailable"];
  if (budget.spec.minAvailable === undefined && budget.spec.maxUnavailable === undefined) {
    const message = "the budget has neither minAvailable nor maxUnavailable, and so allows no eviction.";
    return { subject: budget, path, message, remedy: "Set maxUnavailable to 1." };
  }
  if (expectedPods === 0) {
    const message = "the budget cannot tell how many pods to expect, because their controller has no scale.";
    return { subject: budget, path, message, remedy: "Give it a whole number as minAvailable." };
  }
  const message = `the budget wants ${desiredHealthy} of ${counted(expectedPods, "pod")} available, and has ${currentHealthy}.`;
  const forUnready = isPodReady(holdout.pod)
    ? ""
    : " With unhealthyPodEvictionPolicy: AlwaysAllow, those can be evicted.";
  const remedy =
    currentHealthy < expectedPods
      ? `Mend the pods that are not ready.${forUnready}`
      : "Run more replicas than it wants available, or set maxUnavailable to 1.";
  return { subject: budget, path, message, remedy };
}

function terminationProblem({ pod }: Holdout, end: SandboxState): Omit<Problem, "code"> {
  const owns = (each: Workload) => podsOf(each, end).some(({ metadata }) => metadata.uid === pod.metadata.uid);
  const subject = topLevelWorkloads(end).find(owns) ?? pod;
  const { finalizers = [] } = pod.metadata;
  const [message, remedy] =
    finalizers.length > 0
      ? [`its evicted pods wait for the finalizers ${listed(finalizers)}.`, "Make sure that something removes them."]
      : ["its evicted pods do not stop.", "Delete a node that is down, or lower terminationGracePeriodSeconds."];
  return { subject, path: podSpecPathOf(subject), message, remedy };
}

/** One problem for each budget or workload, however many nodes it holds. */
export function holdoutProblems({ holdouts, end }: TrialResult): Problem[] {
  const explained = holdouts.map((holdout) => ({
    node: holdout.pod.spec.nodeName ?? "",
    ...((holdout.obstacle !== "termination" && budgetProblem(holdout, end)) || terminationProblem(holdout, end)),
  }));
  return [...groupedBy(explained, ({ subject }) => subject).values()].flatMap((all) => {
    const [first] = all;
    const nodeNames = listed(distinct(all.map(({ node }) => node)), 5);
    return first
      ? { ...first, code: "drain-blocked", message: `The drain of ${nodeNames} hangs: ${first.message}` }
      : [];
  });
}
