import type { View } from "../../informers/view.ts";
import { pods, statefulSets } from "../../model/generated/resources.ts";
import type { ControllerRevision, Pod, StatefulSet, StatefulSetStatus } from "../../model/generated/types.ts";
import { isPodFinished, isPodReady, podAvailableAtMs } from "../../model/kinds/pods.ts";
import { isDeleting } from "../../model/meta/object.ts";
import type { Step } from "../runner/actions.ts";
import { type Action, because, updateStatus } from "../runner/actions.ts";
import { type Decision, type Observation, objectController } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";
import { forgetOldest, historyKeeping, historyOf, templateOf } from "../shared/history.ts";
import { countOf } from "../shared/lists.ts";
import { childTrigger, claim, type Ownership } from "../shared/ownership.ts";
import { changesStanding, nextAvailableAtMs } from "../shared/pods.ts";
import { applyRetention, claimChanges, createMissingClaims, waitForDoomedClaim } from "./claims.ts";
import { createMember, deleteMember, ordinalIn, type Revision, restoreIdentity, revisionNameOf } from "./members.ts";
import { type Member, type Moves, nextMoves, rangeOf } from "./order.ts";

const ownership: Ownership<StatefulSet, Pod> = {
  owners: statefulSets,
  children: pods,
  selectorOf: ({ spec }) => spec.selector,
  admits: (set, pod) => ordinalIn(set, pod.metadata.name) !== undefined,
};
const keeping = historyKeeping(statefulSets, "controller.kubernetes.io/hash");

export const statefulSetController = objectController({
  name: "statefulset",
  component: "statefulset-controller",
  resource: statefulSets,
  triggers: [childTrigger(ownership, changesStanding), childTrigger(keeping), claimChanges],
  decide,
});

interface Revisions {
  /** What the set last rolled out in full. */
  readonly current: Revision;
  readonly update: Revision;
}

type Members = ReadonlyMap<number, Member & { readonly pod: Pod }>;

function decide(set: StatefulSet, { view, nowMs }: Observation): Decision {
  const { owned, changes } = claim(ownership, set, view);
  if (changes) return changes;
  const history = historyOf(keeping, set, view);
  if (history.state === "changing") return history.decision;

  const revisions = revisionsOf(set, history.revisions, history.latest);
  const report = (leaving: readonly Pod[]) =>
    updateStatus(statefulSets, set, statusOf(set, revisions, owned, new Set(leaving), nowMs));
  const reason = `StatefulSet has ${countOf(owned, isServing)} of ${counted(set.spec.replicas ?? 1, "pod")} ready`;
  if (isDeleting(set)) return { reason, steps: [report([])] };

  const members: Members = new Map(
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
  const moves = nextMoves(set.spec, members);
  const leaving = moves.remove.flatMap((ordinal) => members.get(ordinal)?.pod ?? []);
  return {
    reason,
    steps: [
      upkeep(set, members, moves, view),
      ...creations(set, moves.create, revisions, view),
      leaving.map((pod) => because(deletionReason(set, pod), deleteMember(set, pod))),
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

function revisionsOf(set: StatefulSet, all: readonly ControllerRevision[], latest: ControllerRevision): Revisions {
  const update = { name: latest.metadata.name, template: set.spec.template };
  const current = all.find(({ metadata }) => metadata.name === set.status.currentRevision);
  const template = current && current !== latest && templateOf(current);
  return { update, current: template ? { name: current.metadata.name, template } : update };
}

/** Keeps the claims and labels of existing members right. A condemned member's claims must be, before it goes. */
function upkeep(set: StatefulSet, members: Members, moves: Moves, view: View): Action[] {
  const { start, end } = rangeOf(set.spec);
  const condemned = new Set(moves.condemned);
  return [...members].flatMap(([ordinal, { pod, isTerminating }]) => {
    if (condemned.has(ordinal)) return applyRetention(set, ordinal, pod, true, view);
    if (ordinal < start || ordinal >= end || isTerminating) return [];
    return [
      ...(pod.status.phase === "Pending" ? createMissingClaims(set, ordinal, view) : []),
      ...applyRetention(set, ordinal, pod, false, view),
      ...restoreIdentity(set, ordinal, pod),
    ];
  });
}

function creations(set: StatefulSet, ordinals: readonly number[], revisions: Revisions, view: View): Step[] {
  const { type, rollingUpdate } = set.spec.updateStrategy;
  // Members below the partition come back as they were. With none given, so do those that the update has not reached.
  const heldBack = rollingUpdate?.partition ?? (type === "OnDelete" ? 0 : (set.status.currentReplicas ?? 0));
  const actions = ordinals.flatMap((ordinal) => {
    const revision = ordinal < rangeOf(set.spec).start + heldBack ? revisions.current : revisions.update;
    return (
      waitForDoomedClaim(set, ordinal, view) ?? [
        ...createMissingClaims(set, ordinal, view),
        createMember(set, ordinal, revision),
      ]
    );
  });
  // A pod must follow its claims. Pods that have none can be made side by side.
  return set.spec.volumeClaimTemplates ? actions : [actions];
}

function statusOf(
  set: StatefulSet,
  revisions: Revisions,
  owned: readonly Pod[],
  leaving: ReadonlySet<Pod>,
  nowMs: number,
): StatefulSetStatus {
  const { replicas = 1, updateStrategy } = set.spec;
  const countAt = ({ name }: Revision) =>
    countOf(owned, (pod) => revisionNameOf(pod) === name && !isDeleting(pod) && !leaving.has(pod));
  const readyReplicas = countOf(owned, isServing);
  const updatedReplicas = countAt(revisions.update);
  // Under OnDelete the current revision never moves on, as upstream.
  const isRolledOut = updateStrategy.type !== "OnDelete" && updatedReplicas >= replicas && readyReplicas >= replicas;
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
  return forgetOldest(unused, unused.length - revisionHistoryLimit);
}
