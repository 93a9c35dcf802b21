// What a DaemonSet's pods look like, and which nodes get one.
import type { DaemonSet, Node, Pod, PodSpec, PodTemplateSpec, Toleration } from "../../model/generated/types.ts";
import { findUntoleratedTaint, selectsNode } from "../../model/kinds/placement.ts";
import { isPodFinished, isPodReady, podAvailableAtMs } from "../../model/kinds/pods.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { own } from "../../model/values/json.ts";
import { REVISION_LABEL } from "../shared/history.ts";
import type { Description } from "../shared/ownership.ts";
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

const specsWithTolerations = new WeakMap<PodSpec, PodSpec>();

/** Adds the tolerations that keep a DaemonSet's pod on a node that is cordoned, under pressure or unreachable. */
function withDaemonTolerations(spec: PodSpec): PodSpec {
  const known = specsWithTolerations.get(spec);
  if (known) return known;
  const tolerations = [...(spec.tolerations ?? [])];
  const network = spec.hostNetwork ? [tolerating("network-unavailable", "NoSchedule")] : [];
  for (const added of [...automaticTolerations, ...network]) {
    const index = tolerations.findIndex(
      ({ key, operator, effect }) => key === added.key && operator === added.operator && effect === added.effect,
    );
    tolerations[index < 0 ? tolerations.length : index] = added;
  }
  const extended = { ...spec, tolerations };
  specsWithTolerations.set(spec, extended);
  return extended;
}

/**
 * Whether a node should run the pod. `tolerated` means that a `NoSchedule` taint keeps new pods away, but an existing
 * pod stays.
 */
export type NodeEligibility = "wanted" | "tolerated" | "unwanted";

export function eligibilityOf(node: Node, set: DaemonSet): NodeEligibility {
  const spec = withDaemonTolerations(set.spec.template.spec);
  if ((spec.nodeName && spec.nodeName !== node.metadata.name) || !selectsNode(spec, node)) return "unwanted";
  if (findUntoleratedTaint(spec, node, ["NoExecute"])) return "unwanted";
  return findUntoleratedTaint(spec, node, ["NoSchedule"]) ? "tolerated" : "wanted";
}

/**
 * Returns a function that makes the pod for a node. The pod requires that node by affinity, and the scheduler binds it.
 */
export function daemonPods(set: DaemonSet, hash: string): (nodeName: string) => PodTemplateSpec {
  const generation = generationOf(set);
  const labels = { [REVISION_LABEL]: hash, ...(generation && { [GENERATION_LABEL]: generation }) };
  const { metadata } = podFromTemplate(set, withLabels(set.spec.template, labels));
  const spec = withDaemonTolerations(set.spec.template.spec);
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
function targetNodeOf({ spec }: Pod): string | undefined {
  if (spec.nodeName) return spec.nodeName;
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  const { values } =
    terms.flatMap(({ matchFields = [] }) => matchFields).find(({ operator }) => operator === "In") ?? {};
  return values?.length === 1 ? values[0] : undefined;
}

export interface DaemonPod {
  readonly pod: Pod;
  readonly nodeName: string | undefined;
  readonly isTerminating: boolean;
  readonly isFinished: boolean;
  readonly isReady: boolean;
  readonly isUpdated: boolean;
  readonly availableAtMs: number;
}

export function describeDaemonPods(set: DaemonSet, hash: string): Description<Pod, DaemonPod> {
  const generation = generationOf(set);
  const { minReadySeconds } = set.spec;
  const hasLabel = ({ metadata }: Pod, key: string, value: string | undefined) =>
    value !== undefined && own(metadata.labels, key) === value;
  return {
    basis: [hash, generation, minReadySeconds],
    factsOf: (pod) => ({
      pod,
      nodeName: targetNodeOf(pod),
      isTerminating: isDeleting(pod),
      isFinished: isPodFinished(pod),
      isReady: isPodReady(pod),
      isUpdated: hasLabel(pod, REVISION_LABEL, hash) || hasLabel(pod, GENERATION_LABEL, generation),
      availableAtMs: podAvailableAtMs(pod, minReadySeconds),
    }),
  };
}
