// Warnings about node labels that have been replaced.
import type { NodeSelectorTerm } from "../../../model/generated/types.ts";
import { own } from "../../../model/values/json.ts";

const replaced = (version: string, label: string) => `deprecated since ${version}; use "${label}" instead`;

const deprecatedLabels: Readonly<Record<string, string>> = {
  "beta.kubernetes.io/arch": replaced("v1.14", "kubernetes.io/arch"),
  "beta.kubernetes.io/os": replaced("v1.14", "kubernetes.io/os"),
  "failure-domain.beta.kubernetes.io/region": replaced("v1.17", "topology.kubernetes.io/region"),
  "failure-domain.beta.kubernetes.io/zone": replaced("v1.17", "topology.kubernetes.io/zone"),
  "beta.kubernetes.io/instance-type": replaced("v1.17", "node.kubernetes.io/instance-type"),
  "app.kubernetes.io/created-by": "deprecated since v1.9",
  "scheduler.alpha.kubernetes.io/critical-pod": 'deprecated since v1.16; use the "priorityClassName" field instead',
  "node-role.kubernetes.io/master": 'use "node-role.kubernetes.io/control-plane" instead',
};

export function nodeLabelWarnings(label: string, path: string): string[] {
  const advice = own(deprecatedLabels, label);
  return advice ? [`${path}: ${label} is ${advice}`] : [];
}

export function nodeSelectorWarnings(selector: object | undefined, path: string): string[] {
  const labels = Object.keys(selector ?? {}).filter((label) => own(deprecatedLabels, label));
  return labels.map((label) => `${path}[${label}]: ${deprecatedLabels[label]}`);
}

export function nodeTermWarnings({ matchExpressions = [] }: NodeSelectorTerm, path: string): string[] {
  return matchExpressions.flatMap(({ key }, index) => nodeLabelWarnings(key, `${path}.matchExpressions[${index}].key`));
}
