// Findings about `replicas`, and about selectors that match another workload's pods.

import { horizontalPodAutoscalers } from "../../model/generated/resources.ts";
import { formatSelector, matchesSelector } from "../../model/meta/label-selector.ts";
import { valueAt } from "../../model/values/paths.ts";
import { selectorOf, templateOf, topLevelWorkloads, type Workload } from "../../workloads/workload.ts";
import type { SandboxApplyResult } from "../apply/apply-result.ts";
import { ignoredPathsOf } from "../deployers/ignored-fields.ts";
import type { RootManifest, SourceManifest } from "../deployers/root.ts";
import { objectIdOf } from "../object-id.ts";
import type { PlanFinding } from "../report/report.ts";
import { titleOf } from "../report/wording.ts";
import type { SandboxState } from "../sandbox/state.ts";
import { finding } from "./finding.ts";

const replicasIn = ({ object }: SourceManifest) => valueAt(object, ["spec", "replicas"]);

export function resetFindings({ desired: { manifest }, differences }: SandboxApplyResult): PlanFinding[] {
  const reset = differences.find(({ path }) => path.join(".") === "spec.replicas");
  if (!reset || typeof replicasIn(manifest) === "number") return [];
  const message = `replicas was removed from the manifest, which resets it from ${reset.before} to ${reset.after}.`;
  const remedy =
    "Put it back. To hand it to an autoscaler, first drop it from the record of what was last applied, as kubectl apply edit-last-applied does.";
  return [finding("replicas-reset", { manifest, path: ["spec", "replicas"] }, message, remedy)];
}

export function autoscalerFindings(manifest: RootManifest, workload: Workload, state: SandboxState): PlanFinding[] {
  const replicas = replicasIn(manifest);
  const { namespace } = workload.metadata;
  const id = objectIdOf(workload, workload.metadata);
  const autoscaler = state
    .inNamespace(horizontalPodAutoscalers, namespace)
    .find(({ spec: { scaleTargetRef: target } }) => objectIdOf(target, { namespace, name: target.name }) === id);
  if (!autoscaler || typeof replicas !== "number") return [];
  if (ignoredPathsOf(manifest).some((path) => path.join(".") === "spec.replicas")) return [];
  const { minReplicas = 1, maxReplicas } = autoscaler.spec;
  if (minReplicas === replicas && maxReplicas === replicas) return [];
  const message = `${titleOf(autoscaler)} scales it between ${minReplicas} and ${maxReplicas}, and each apply sets it back to ${replicas}.`;
  const location = { manifest, path: ["spec", "replicas"] };
  return [finding("autoscaler-conflict", location, message, "Leave replicas out of the manifest.")];
}

const selectsPodsOf = (a: Workload, b: Workload) => matchesSelector(templateOf(b)?.metadata.labels, selectorOf(a));

/** For the uid of each workload, the others that select its pods or whose pods it selects. */
export type Overlaps = ReadonlyMap<string, ReadonlySet<Workload>>;

export function overlapsIn(state: SandboxState): Overlaps {
  const overlaps = new Map<string, Set<Workload>>();
  const add = ({ metadata: { uid } }: Workload, other: Workload) =>
    overlaps.set(uid, (overlaps.get(uid) ?? new Set()).add(other));
  for (const workload of topLevelWorkloads(state).filter(selectorOf)) {
    for (const other of state.selectWorkloads(workload.metadata.namespace, selectorOf(workload))) {
      if (other === workload || !selectorOf(other)) continue;
      add(workload, other);
      add(other, workload);
    }
  }
  return overlaps;
}

export function overlapFindings(manifest: SourceManifest, workload: Workload, overlaps: Overlaps): PlanFinding[] {
  const selector = selectorOf(workload);
  if (!selector) return [];
  return [...(overlaps.get(workload.metadata.uid) ?? [])].map((other) => {
    const message = selectsPodsOf(workload, other)
      ? `Its selector ${formatSelector(selector)} also matches the pods of ${titleOf(other)}.`
      : `Its pods also match the selector of ${titleOf(other)}.`;
    const remedy = "Give each a label of its own to select by, or autoscalers and kubectl will mix their pods up.";
    return finding("selector-overlap", { manifest, path: ["spec", "selector"] }, message, remedy);
  });
}
