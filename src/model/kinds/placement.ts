// Which nodes a pod may use, whatever else runs there. The scheduler and the DaemonSet controller must agree on this.
import type { Node, NodeSelector, NodeSelectorTerm, PodSpec, Taint, Toleration } from "../generated/types.ts";
import { hasLabels, matchesRequirement } from "../meta/label-selector.ts";

export function tolerates({ key, operator, value = "", effect }: Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === "Exists" || value === (taint.value ?? "");
}

export function findUntoleratedTaint(
  spec: PodSpec,
  node: Node,
  effects: readonly Taint["effect"][],
): Taint | undefined {
  return node.spec.taints?.find(
    (taint) => effects.includes(taint.effect) && !spec.tolerations?.some((each) => tolerates(each, taint)),
  );
}

/** A term with no requirements matches no node. */
export function matchesNodeTerm({ metadata }: Node, term: NodeSelectorTerm): boolean {
  const { matchExpressions = [], matchFields = [] } = term;
  return (
    matchExpressions.length + matchFields.length > 0 &&
    matchExpressions.every((requirement) => matchesRequirement(metadata.labels, requirement)) &&
    matchFields.every((requirement) => matchesRequirement({ "metadata.name": metadata.name }, requirement))
  );
}

export function matchesNodeSelector(node: Node, selector: NodeSelector): boolean {
  return selector.nodeSelectorTerms?.some((term) => matchesNodeTerm(node, term)) ?? false;
}

/** `nodeSelector` and required node affinity together. */
export function selectsNode(spec: PodSpec, node: Node): boolean {
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return hasLabels(node.metadata.labels, spec.nodeSelector) && (!required || matchesNodeSelector(node, required));
}
