// What a DaemonSet's pods look like, and which nodes get one.
import type { DaemonSet, Node, Pod, PodSpec, PodTemplateSpec, Toleration } from "../../model/generated/types.ts";
import { findUntoleratedTaint, selectsNode } from "../../model/kinds/placement.ts";
import { own } from "../../model/values/json.ts";
import { REVISION_LABEL } from "../shared/history.ts";
import { podFromTemplate, withLabels } from "../shared/pods.ts";

const GENERATION_LABEL = "pod-template-generation";

const generationOf = ({ metadata }: DaemonSet) => own(metadata.annotations, "deprecated.daemonset.template.generation");

function tolerating(condition: string, effect: Toleration["effect"]): Toleration {
  return { key: `node.kubernetes.io/${condition}`, operator: "Exists", effect };
}

const automaticTolerations = [
  tolerating("not-ready", "NoExecute"),
  tolerating("unreachable", "NoExecute"),
  tolerating("disk-pressure", "NoSchedule"),
  tolerating("memory-pressure", "NoSchedule"),
  tolerating("pid-pressure", "NoSchedule"),
  tolerating("unschedulable", "NoSchedule"),
];

const tolerantSpecs = new WeakMap<PodSpec, PodSpec>();

/** A daemon stays on a node that is cordoned, short of something or out of touch, whatever its template says. */
function tolerantSpec(spec: PodSpec): PodSpec {
  const known = tolerantSpecs.get(spec);
  if (known) return known;
  const tolerations = [...(spec.tolerations ?? [])];
  const network = spec.hostNetwork ? [tolerating("network-unavailable", "NoSchedule")] : [];
  for (const added of [...automaticTolerations, ...network]) {
    const index = tolerations.findIndex(
      ({ key, operator, effect }) => key === added.key && operator === added.operator && effect === added.effect,
    );
    tolerations[index < 0 ? tolerations.length : index] = added;
  }
  const tolerant = { ...spec, tolerations };
  tolerantSpecs.set(spec, tolerant);
  return tolerant;
}

/** `tolerated`: a `NoSchedule` taint keeps new pods away, and lets one that is there stay. */
export type Placement = "wanted" | "tolerated" | "unwanted";

export function placementOn(node: Node, set: DaemonSet): Placement {
  const spec = tolerantSpec(set.spec.template.spec);
  if ((spec.nodeName && spec.nodeName !== node.metadata.name) || !selectsNode(spec, node)) return "unwanted";
  if (findUntoleratedTaint(spec, node, ["NoExecute"])) return "unwanted";
  return findUntoleratedTaint(spec, node, ["NoSchedule"]) ? "tolerated" : "wanted";
}

/** Gives the pod for a node. Required affinity for that one node replaces the template's, and the scheduler binds it. */
export function daemonPods(set: DaemonSet, hash: string): (nodeName: string) => PodTemplateSpec {
  const generation = generationOf(set);
  const labels = { [REVISION_LABEL]: hash, ...(generation && { [GENERATION_LABEL]: generation }) };
  const { metadata } = podFromTemplate(set, withLabels(set.spec.template, labels));
  const spec = tolerantSpec(set.spec.template.spec);
  return (nodeName) => {
    const nodeSelectorTerms = [
      { matchFields: [{ key: "metadata.name", operator: "In" as const, values: [nodeName] }] },
    ];
    const nodeAffinity = {
      ...spec.affinity?.nodeAffinity,
      requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
    };
    return { metadata, spec: { ...spec, affinity: { ...spec.affinity, nodeAffinity } } };
  };
}

/** The node that a pod is on, or is meant for. */
export function targetNodeOf({ spec }: Pod): string | undefined {
  if (spec.nodeName) return spec.nodeName;
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const { values } =
    terms.flatMap(({ matchFields = [] }) => matchFields).find(({ operator }) => operator === "In") ?? {};
  return values?.length === 1 ? values[0] : undefined;
}

export function isPodUpdated({ metadata: { labels } }: Pod, set: DaemonSet, hash: string): boolean {
  const generation = generationOf(set);
  return (
    own(labels, REVISION_LABEL) === hash || (generation !== undefined && own(labels, GENERATION_LABEL) === generation)
  );
}
