import type { View } from "../../informers/view.ts";
import { pods, statefulSets } from "../../model/generated/resources.ts";
import type { ControllerRevision, Pod, StatefulSet, StatefulSetStatus } from "../../model/generated/types.ts";
import { isPodFinished, isPodReady, podAvailableAtMs } from "../../model/kinds/pods.ts";
import { isDeleting } from "../../model/meta/object.ts";
import type { Step } from "../runner/actions.ts";
import { type Action, because, updateStatus } from "../runner/actions.ts";
import { type Decision, type Observation, objectController } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";
import { deleteOldest, historyOf, revisionOwnership, templateOf } from "../shared/history.ts";
import { countOf } from "../shared/lists.ts";
import { childTrigger, claim, type Ownership } from "../shared/ownership.ts";
import { changesCountedState, nextAvailableAtMs } from "../shared/pods.ts";
import { applyRetention, claimChanges, createMissingClaims, waitForStaleClaim } from "./claims.ts";
import { nextOperations, type PodOperations, type ReplicaState, rangeOf } from "./order.ts";
import {
  createStatefulPod,
  deleteStatefulPod,
  ordinalIn,
  restoreIdentity,
  revisionNameOf,
  type TemplateRevision,
} from "./stateful-pod.ts";

const ownership: Ownership<StatefulSet, Pod> = {
  owners: statefulSets,
  children: pods,
  selectorOf: ({ spec }) => spec.selector,
  admits: (set, pod) => ordinalIn(set, pod.metadata.name) !== undefined,
};
const ownedRevisions = revisionOwnership(statefulSets, "controller.kubernetes.io/hash");

export const statefulSetController = objectController({
  name: "statefulset",
  component: "statefulset-controller",
  resource: statefulSets,
  triggers: [childTrigger(ownership, changesCountedState), childTrigger(ownedRevisions), claimChanges],
  decide,
});

interface Revisions {
  /** The revision that the StatefulSet last rolled out in full. */
  readonly current: TemplateRevision;
  readonly update: TemplateRevision;
}

type PodsByOrdinal = ReadonlyMap<number, ReplicaState & { readonly pod: Pod }>;

function decide(set: StatefulSet, observation: Observation): Decision {
  const { view, nowMs } = observation;
  const { owned, changes } = claim(ownership, set, view);
  if (changes) return changes;
  const history = historyOf(ownedRevisions, set, view);
  if (history.state === "changing") return history.decision;

  const revisions = revisionsOf(set, history.revisions, history.latest, view);
  const report = (leaving: readonly Pod[]) =>
    updateStatus(statefulSets, set, statusOf(set, revisions, owned, new Set(leaving), observation));
  const reason = `StatefulSet has ${countOf(owned, isServing)} of ${counted(set.spec.replicas ?? 1, "pod")} ready`;
  if (isDeleting(set)) return { reason, steps: [report([])] };

  const byOrdinal: PodsByOrdinal = new Map(
    owned.map((pod) => [
      ordinalIn(set, pod.metadata.name) ?? 0,
      {
        pod,
        isFinished: isPodFinished(pod),
        isTerminating: isDeleting(pod),
        isAvailable: !isDeleting(pod) && isAvailable(set, pod, nowMs),
        isUpdated: revisionNameOf(pod) === revisions.update.name,
      },
    ]),
  );
  const operations = nextOperations(set.spec, byOrdinal);
  const leaving = operations.remove.flatMap((ordinal) => byOrdinal.get(ordinal)?.pod ?? []);
  return {
    reason,
    steps: [
      syncExistingPods(set, byOrdinal, operations, view),
      ...creations(set, operations.create, revisions, view),
      leaving.map((pod) => because(deletionReason(set, pod), deleteStatefulPod(set, pod, view.release))),
      report(leaving),
      pruneHistory(set, history.revisions, revisions, owned),
    ],
    onFailure: (_, { type }) => (type === "updateStatus" ? [] : [report([])]),
    wakeAtMs: nextAvailableAtMs(owned, set.spec.minReadySeconds, nowMs),
  };
}

function deletionReason(set: StatefulSet, pod: Pod): string {
  const { start, end } = rangeOf(set.spec);
  const ordinal = ordinalIn(set, pod.metadata.name) ?? 0;
  if (ordinal < start || ordinal >= end)
    return `StatefulSet wants ${counted(end - start, "pod")}, and ordinal ${ordinal} is not among them`;
  if (isPodFinished(pod)) return "the pod has ended, and must be replaced";
  return "rolling update: this is the highest ordinal that still has an old template";
}

const isServing = (pod: Pod) => pod.status.phase === "Running" && isPodReady(pod);

function isAvailable({ spec }: StatefulSet, pod: Pod, nowMs: number): boolean {
  return isServing(pod) && podAvailableAtMs(pod, spec.minReadySeconds) <= nowMs;
}

function revisionsOf(
  set: StatefulSet,
  all: readonly ControllerRevision[],
  latest: ControllerRevision,
  view: View,
): Revisions {
  const update = { name: latest.metadata.name, template: set.spec.template };
  const current = all.find(({ metadata }) => metadata.name === set.status.currentRevision);
  const template = current && current !== latest && templateOf(current, view.release);
  return { update, current: template ? { name: current.metadata.name, template } : update };
}

/**
 * Repairs the claims and labels of existing pods. A condemned pod's claims need their owners before the pod is deleted.
 */
function syncExistingPods(set: StatefulSet, byOrdinal: PodsByOrdinal, operations: PodOperations, view: View): Action[] {
  const { start, end } = rangeOf(set.spec);
  const condemned = new Set(operations.condemned);
  return [...byOrdinal].flatMap(([ordinal, { pod, isTerminating }]) => {
    if (condemned.has(ordinal)) return applyRetention(set, ordinal, pod, true, view);
    if (ordinal < start || ordinal >= end || isTerminating) return [];
    return [
      ...(pod.status.phase === "Pending" ? createMissingClaims(set, ordinal, view) : []),
      ...applyRetention(set, ordinal, pod, false, view),
      ...restoreIdentity(set, ordinal, pod, view.release),
    ];
  });
}

function creations(set: StatefulSet, ordinals: readonly number[], revisions: Revisions, view: View): Step[] {
  const { type, rollingUpdate } = set.spec.updateStrategy;
  // Pods below the partition are recreated at the current revision. With no partition, so are those that the update has
  // not reached.
  const partition = rollingUpdate?.partition ?? (type === "OnDelete" ? 0 : (set.status.currentReplicas ?? 0));
  const actions = ordinals.flatMap((ordinal) => {
    const revision = ordinal < rangeOf(set.spec).start + partition ? revisions.current : revisions.update;
    return (
      waitForStaleClaim(set, ordinal, view) ?? [
        ...createMissingClaims(set, ordinal, view),
        createStatefulPod(set, ordinal, revision, view.release),
      ]
    );
  });
  // A pod must be created after its claims, so only pods with no claims are created side by side.
  return set.spec.volumeClaimTemplates ? actions : [actions];
}

function statusOf(
  set: StatefulSet,
  revisions: Revisions,
  owned: readonly Pod[],
  leaving: ReadonlySet<Pod>,
  { view, nowMs }: Observation,
): StatefulSetStatus {
  const { replicas = 1, updateStrategy } = set.spec;
  const countAt = ({ name }: TemplateRevision) =>
    countOf(owned, (pod) => revisionNameOf(pod) === name && !isDeleting(pod) && !leaving.has(pod));
  const readyReplicas = countOf(owned, isServing);
  const updatedReplicas = countAt(revisions.update);
  // Under OnDelete the current revision never moves on before 1.37, as upstream.
  const mayMoveOn = updateStrategy.type !== "OnDelete" || view.release.minor >= 37;
  const isRolledOut = mayMoveOn && updatedReplicas >= replicas && readyReplicas >= replicas;
  const current = isRolledOut ? revisions.update : revisions.current;
  return {
    observedGeneration: set.metadata.generation,
    replicas: owned.length,
    readyReplicas,
    currentReplicas: countAt(current),
    updatedReplicas,
    currentRevision: current.name,
    updateRevision: revisions.update.name,
    collisionCount: set.status.collisionCount ?? 0,
    conditions: set.status.conditions,
    availableReplicas: countOf(owned, (pod) => isAvailable(set, pod, nowMs)),
  };
}

/** The limit counts only revisions that nothing uses. */
function pruneHistory(
  set: StatefulSet,
  all: readonly ControllerRevision[],
  revisions: Revisions,
  owned: readonly Pod[],
) {
  const { revisionHistoryLimit = all.length } = set.spec;
  if (revisionHistoryLimit < 0 || all.length <= revisionHistoryLimit) return [];
  const inUse = new Set([revisions.current.name, revisions.update.name, ...owned.map(revisionNameOf)]);
  const unused = all.filter(({ metadata }) => !inUse.has(metadata.name));
  return deleteOldest(unused, unused.length - revisionHistoryLimit);
}
