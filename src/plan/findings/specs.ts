// Findings about `replicas`, and about selectors that match another workload's pods.

import { horizontalPodAutoscalers } from "../../model/generated/resources.ts";
import { formatSelector, matchesSelector } from "../../model/meta/label-selector.ts";
import { isJsonObject } from "../../model/values/json.ts";
import { selectorOf, templateOf, type Workload } from "../../workloads/workload.ts";
import type { SandboxApplyResult } from "../apply/apply-result.ts";
import { objectIdOf } from "../object-id.ts";
import type { PlanFinding } from "../report/report.ts";
import { titleOf } from "../report/wording.ts";
import type { SandboxState } from "../sandbox/state.ts";
import { finding } from "./finding.ts";

export function replicaFindings({ desired, differences }: SandboxApplyResult, state: SandboxState): PlanFinding[] {
  const { manifest, id, namespace } = desired;
  const location = { manifest, path: ["spec", "replicas"] };
  const replicas = isJsonObject(manifest.object.spec) ? manifest.object.spec.replicas : undefined;
  if (typeof replicas !== "number") {
    const reset = differences.find(({ path }) => path.join(".") === "spec.replicas");
    if (!reset) return [];
    const message = `replicas was removed from the manifest, which resets it from ${reset.before} to ${reset.after}.`;
    const remedy =
      "Put it back. To hand it to an autoscaler, first drop it from the record of what was last applied, as kubectl apply edit-last-applied does.";
    return [finding("replicas-reset", location, message, remedy)];
  }
  const autoscaler = state
    .inNamespace(horizontalPodAutoscalers, namespace)
    .find(({ spec: { scaleTargetRef: target } }) => objectIdOf(target, { namespace, name: target.name }) === id);
  if (!autoscaler) return [];
  const { minReplicas = 1, maxReplicas } = autoscaler.spec;
  const message = `${titleOf(autoscaler)} scales it between ${minReplicas} and ${maxReplicas}, and each apply sets it back to ${replicas}.`;
  return [finding("autoscaler-conflict", location, message, "Leave replicas out of the manifest.")];
}

const selectsPodsOf = (a: Workload, b: Workload) => matchesSelector(templateOf(b)?.metadata.labels, selectorOf(a));

export function overlapFindings(
  { desired: { manifest } }: SandboxApplyResult,
  workload: Workload,
  all: readonly Workload[],
): PlanFinding[] {
  const selector = selectorOf(workload);
  if (!selector) return [];
  return all
    .filter(
      (other) => other !== workload && other.metadata.namespace === workload.metadata.namespace && selectorOf(other),
    )
    .filter((other) => selectsPodsOf(workload, other) || selectsPodsOf(other, workload))
    .map((other) => {
      const message = selectsPodsOf(workload, other)
        ? `Its selector ${formatSelector(selector)} also matches the pods of ${titleOf(other)}.`
        : `Its pods also match the selector of ${titleOf(other)}.`;
      const remedy = "Give each a label of its own to select by, or autoscalers and kubectl will mix their pods up.";
      return finding("selector-overlap", { manifest, path: ["spec", "selector"] }, message, remedy);
    });
}
