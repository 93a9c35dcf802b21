// A Deployment's ReplicaSets as versions of its template: which is current, and what each records about itself.

import type { Deployment, PodTemplateSpec, ReplicaSet } from "../../model/generated/types.ts";
import { controllerReferenceTo, type StringMap } from "../../model/meta/object.ts";
import { parseInt64 } from "../../model/values/integers.ts";
import { deepEqual, own, without } from "../../model/values/json.ts";
import { compareCreation, compareNames } from "../shared/lists.ts";
import { withLabels } from "../shared/pods.ts";
import { templateHash } from "../shared/template-hash.ts";
import type { DeploymentRolloutLimits } from "./sizes.ts";

export const REVISION = "deployment.kubernetes.io/revision";
export const DESIRED_REPLICAS = "deployment.kubernetes.io/desired-replicas";
export const MAX_REPLICAS = "deployment.kubernetes.io/max-replicas";
export const ROLLBACK_TO = "deprecated.deployment.rollback.to";
const REVISION_HISTORY = "deployment.kubernetes.io/revision-history";
const HASH_LABEL = "pod-template-hash";

/** Annotations that describe one object, and so never pass between a Deployment and its sets. */
export const privateAnnotations = [
  "kubectl.kubernetes.io/last-applied-configuration",
  REVISION,
  REVISION_HISTORY,
  DESIRED_REPLICAS,
  MAX_REPLICAS,
  ROLLBACK_TO,
];

const REVISION_HISTORY_LENGTH_MAX = 2_000;
const NAME_LENGTH_MAX = 253;

export interface Versions {
  /** The set that has the Deployment's template, if there is one yet. */
  readonly current: ReplicaSet | undefined;
  /** The other ReplicaSets, oldest first. */
  readonly old: readonly ReplicaSet[];
}

export function numberIn({ metadata }: ReplicaSet | Deployment, annotation: string): number | undefined {
  const text = own(metadata.annotations, annotation) ?? "";
  return /^\d+$/.test(text) ? Number(text) : undefined;
}

const exactRevisionOf = ({ metadata }: ReplicaSet) => parseInt64(own(metadata.annotations, REVISION) ?? "");

export const revisionNumber = (set: ReplicaSet) => numberIn(set, REVISION) ?? 0;
export const sizeOf = (set: ReplicaSet) => set.spec.replicas ?? 1;

/** Orders ReplicaSets by age. Several may be created within one second, and then their first revisions decide. */
export function compareAge(a: ReplicaSet, b: ReplicaSet): number {
  const firstRevision = (set: ReplicaSet) =>
    Number.parseInt(own(set.metadata.annotations, REVISION_HISTORY) ?? "", 10) || revisionNumber(set);
  return compareCreation(a, b) || firstRevision(a) - firstRevision(b) || compareNames(a, b);
}

export function withoutHash(template: PodTemplateSpec): PodTemplateSpec {
  return { ...template, metadata: { ...template.metadata, labels: without(template.metadata.labels, HASH_LABEL) } };
}

export function isSameVersion(a: PodTemplateSpec, b: PodTemplateSpec): boolean {
  return deepEqual(a.spec, b.spec) && deepEqual(withoutHash(a).metadata, withoutHash(b).metadata);
}

export function versionsOf({ spec }: Deployment, sets: readonly ReplicaSet[]): Versions {
  const oldestFirst = sets.toSorted(compareAge);
  const current = oldestFirst.find((set) => isSameVersion(set.spec.template, spec.template));
  return { current, old: oldestFirst.filter((set) => set !== current) };
}

/** The current ReplicaSet with the Deployment's annotations and `minReadySeconds`, and the highest revision. */
export function asNewestRevision(deployment: Deployment, set: ReplicaSet, old: readonly ReplicaSet[]): ReplicaSet {
  const annotations = {
    ...set.metadata.annotations,
    ...without(deployment.metadata.annotations, ...privateAnnotations),
  };
  const previous = exactRevisionOf(set);
  const [highest = 0n] = old.map((each) => exactRevisionOf(each) ?? 0n).sort((a, b) => Number(b - a));
  const next = highest + 1n;
  if ((previous ?? 0n) < next) {
    annotations[REVISION] = String(next);
    if (previous !== undefined)
      annotations[REVISION_HISTORY] = extendedHistory(annotations[REVISION_HISTORY], previous);
  }
  const { minReadySeconds } = deployment.spec;
  if (deepEqual(annotations, set.metadata.annotations) && minReadySeconds === set.spec.minReadySeconds) return set;
  return { ...set, metadata: { ...set.metadata, annotations }, spec: { ...set.spec, minReadySeconds } };
}

function extendedHistory(history: string | undefined, revision: bigint): string {
  let text = history ? `${history},${revision}` : String(revision);
  while (text.length > REVISION_HISTORY_LENGTH_MAX && text.includes(",")) text = text.slice(text.indexOf(",") + 1);
  return text;
}

/**
 * Resizes a ReplicaSet. Annotations record the Deployment's size, so that a later change of scale can be detected and
 * shared out.
 */
export function resized(set: ReplicaSet, replicas: number, limits: DeploymentRolloutLimits): ReplicaSet {
  const annotations: StringMap = {
    ...set.metadata.annotations,
    [DESIRED_REPLICAS]: String(limits.replicas),
    [MAX_REPLICAS]: String(limits.replicas + limits.maxSurge),
  };
  if (replicas === sizeOf(set) && deepEqual(annotations, set.metadata.annotations)) return set;
  return { ...set, metadata: { ...set.metadata, annotations }, spec: { ...set.spec, replicas } };
}

/** An empty set for the Deployment's template. The fields that the server fills in are blank. */
export function newVersion(deployment: Deployment): ReplicaSet {
  const { metadata, spec, status } = deployment;
  const hash = templateHash(spec.template, status.collisionCount);
  const template = withLabels(spec.template, { [HASH_LABEL]: hash });
  return {
    apiVersion: "apps/v1",
    kind: "ReplicaSet",
    metadata: {
      name: `${metadata.name.slice(0, NAME_LENGTH_MAX - hash.length - 1)}-${hash}`,
      namespace: metadata.namespace,
      uid: "",
      resourceVersion: "",
      creationTimestamp: "",
      labels: template.metadata.labels,
      ownerReferences: [controllerReferenceTo(deployment)],
    },
    spec: {
      replicas: 0,
      selector: { ...spec.selector, matchLabels: { ...spec.selector.matchLabels, [HASH_LABEL]: hash } },
      template,
    },
    status: { replicas: 0 },
  };
}
