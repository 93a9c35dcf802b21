import type { View } from "../../informers/view.ts";
import { statefulSets } from "../../model/generated/resources.ts";
import type { ControllerRevision, StatefulSet, StatefulSetStatus } from "../../model/generated/types.ts";
import { isDeleting } from "../../model/meta/object.ts";
import type { Step } from "../runner/actions.ts";
import { type Action, because, updateStatus } from "../runner/actions.ts";
import { type Decision, type Observation, objectController } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";
import { deleteOldest, historyOf, revisionOwnership, templateOf } from "../shared/history.ts";
import { countOf } from "../shared/lists.ts";
import { childTrigger } from "../shared/ownership.ts";
import { changesCountedState, nextAvailableAtMs } from "../shared/pods.ts";
import { applyRetention, claimChanges, createMissingClaims, mayApplyRetention, waitForStaleClaim } from "./claims.ts";
import { nextOperations, type PodOperations, rangeOf } from "./order.ts";
import { claimReplicas, ownership, type Replica } from "./replicas.ts";
import { createStatefulPod, deleteStatefulPod, restoreIdentity, type TemplateRevision } from "./stateful-pod.ts";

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

function decide(set: StatefulSet, observation: Observation): Decision {
  const { view, nowMs } = observation;
  const history = historyOf(ownedRevisions, set, view);
  const { owned, changes } = claimReplicas(
    set,
    history.state === "recorded" ? history.latest.metadata.name : undefined,
    view,
  );
  if (changes) return changes;
  if (history.state === "changing") return history.decision;

  const revisions = revisionsOf(set, history.revisions, history.latest, view);
  const report = (leaving: readonly Replica[]) =>
    updateStatus(statefulSets, set, statusOf(set, revisions, owned, leaving, observation));
  const reason = `StatefulSet has ${countOf(owned, isServing)} of ${counted(set.spec.replicas ?? 1, "pod")} ready`;
  if (isDeleting(set)) return { reason, steps: [report([])] };

  const byOrdinal = new Map<number, Replica>();
  for (const replica of owned) byOrdinal.set(replica.ordinal, replica);
  const operations = nextOperations(set.spec, byOrdinal, nowMs);
  const leaving = operations.remove.flatMap((ordinal) => byOrdinal.get(ordinal) ?? []);
  return {
    reason,
    steps: [
      syncExistingPods(set, owned, operations, view),
      ...creations(set, operations.create, revisions, view),
      leaving.map((replica) =>
        because(deletionReason(set, replica), deleteStatefulPod(set, replica.pod, view.release)),
      ),
      report(leaving),
      pruneHistory(set, history.revisions, revisions, owned),
    ],
    onFailure: (_, { type }) => (type === "updateStatus" ? [] : [report([])]),
    wakeAtMs: nextAvailableAtMs(owned, nowMs),
  };
}

function deletionReason(set: StatefulSet, { ordinal, isFinished }: Replica): string {
  const { start, end } = rangeOf(set.spec);
  if (ordinal < start || ordinal >= end)
    return `StatefulSet wants ${counted(end - start, "pod")}, and ordinal ${ordinal} is not among them`;
  if (isFinished) return "the pod has ended, and must be replaced";
  return "rolling update: this is the highest ordinal that still has an old template";
}

const isServing = (replica: Replica) => replica.isServing;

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
function syncExistingPods(
  set: StatefulSet,
  owned: readonly Replica[],
  operations: PodOperations,
  view: View,
): Action[] {
  const { start, end } = rangeOf(set.spec);
  const condemned = new Set(operations.condemned);
  const appliesRetention = mayApplyRetention(set, view);
  const actions: Action[] = [];
  for (const { pod, ordinal, isTerminating, isPending, hasNameLabel } of owned) {
    if (ordinal < start || ordinal >= end) {
      if (appliesRetention && condemned.has(ordinal)) actions.push(...applyRetention(set, ordinal, pod, true, view));
    } else if (!isTerminating) {
      if (isPending) actions.push(...createMissingClaims(set, ordinal, view));
      if (appliesRetention) actions.push(...applyRetention(set, ordinal, pod, false, view));
      if (!hasNameLabel) actions.push(restoreIdentity(set, ordinal, pod, view.release));
    }
  }
  return actions;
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
  owned: readonly Replica[],
  leaving: readonly Replica[],
  { view, nowMs }: Observation,
): StatefulSetStatus {
  const { replicas = 1, updateStrategy } = set.spec;
  const countAt = ({ name }: TemplateRevision) => {
    const isAt = ({ revisionName, isTerminating }: Replica) => revisionName === name && !isTerminating;
    return countOf(owned, isAt) - countOf(leaving, isAt);
  };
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
    availableReplicas: countOf(owned, ({ availableAtMs }) => availableAtMs <= nowMs),
  };
}

/** The limit counts only revisions that nothing uses. */
function pruneHistory(
  set: StatefulSet,
  all: readonly ControllerRevision[],
  revisions: Revisions,
  owned: readonly Replica[],
) {
  const { revisionHistoryLimit = all.length } = set.spec;
  if (revisionHistoryLimit < 0 || all.length <= revisionHistoryLimit) return [];
  const inUse = new Set([
    revisions.current.name,
    revisions.update.name,
    ...owned.map(({ revisionName }) => revisionName),
  ]);
  const unused = all.filter(({ metadata }) => !inUse.has(metadata.name));
  return deleteOldest(unused, unused.length - revisionHistoryLimit);
}
