// ReplicaSets and ReplicationControllers differ only in the form of their selector.

import { byOwnerUid } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { pods, replicaSets, replicationControllers } from "../../model/generated/resources.ts";
import type { Pod, ReplicaSet, ReplicaSetStatus, ReplicationController } from "../../model/generated/types.ts";
import { isPodActive, isPodFinished, podAvailableAtMs } from "../../model/kinds/pods.ts";
import { findCondition, withCondition, withoutCondition } from "../../model/meta/conditions.ts";
import { hasLabels } from "../../model/meta/label-selector.ts";
import { controllerOf, isDeleting } from "../../model/meta/object.ts";
import { type Action, because, updateStatus } from "../runner/actions.ts";
import { type Controller, type Decision, type Observation, objectController } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";
import { type DeletionTraits, deletionTraitsOf, firstToScaleDown } from "../shared/deletion-order.ts";
import { countOf } from "../shared/lists.ts";
import { childTrigger, claimDescribed, type Ownership } from "../shared/ownership.ts";
import {
  BURST_MAX,
  changesCountedState,
  createPod,
  deletePod,
  nextAvailableAtMs,
  podFromTemplate,
} from "../shared/pods.ts";

type ReplicaOwner = ReplicaSet | ReplicationController;

export const replicaSetController = replicaController("replicaset", "replicaset-controller", {
  owners: replicaSets,
  children: pods,
  selectorOf: ({ spec }) => spec.selector,
  considers: isPodActive,
});

export const replicationController = replicaController("replicationcontroller", "replication-controller", {
  owners: replicationControllers,
  children: pods,
  selectorOf: ({ spec }) => ({ matchLabels: spec.selector }),
  considers: isPodActive,
});

function replicaController<T extends ReplicaOwner>(
  name: string,
  component: string,
  ownership: Ownership<T, Pod>,
): Controller {
  return objectController({
    name,
    component,
    resource: ownership.owners,
    triggers: [childTrigger(ownership, changesCountedState)],
    decide: (set, observation) => decide(ownership, set, observation),
  });
}

interface Replica {
  readonly traits: DeletionTraits;
  readonly isFullyLabeled: boolean;
  readonly availableAtMs: number;
}

function claimReplicas<T extends ReplicaOwner>(ownership: Ownership<T, Pod>, set: T, view: View) {
  const { template, minReadySeconds } = set.spec;
  const labels = template?.metadata.labels;
  const factsOf = (pod: Pod): Replica => ({
    traits: deletionTraitsOf(pod),
    isFullyLabeled: hasLabels(pod.metadata.labels, labels),
    availableAtMs: podAvailableAtMs(pod, minReadySeconds),
  });
  return claimDescribed(ownership, set, view, { basis: [labels, minReadySeconds], factsOf });
}

const traitsOf = ({ traits }: Replica) => traits;

function decide<T extends ReplicaOwner>(ownership: Ownership<T, Pod>, set: T, { view, nowMs }: Observation): Decision {
  const { owned, disregarded, changes } = claimReplicas(ownership, set, view);
  if (changes) return changes;
  const { replicas = 1, template } = set.spec;
  const shortfall = isDeleting(set) ? 0 : Math.max(-BURST_MAX, Math.min(replicas - owned.length, BURST_MAX));
  const surplus = new Set(
    shortfall < 0 ? firstToScaleDown(owned.map(traitsOf), relatedPodsOf(ownership, set, view), -shortfall, nowMs) : [],
  );
  const staying = surplus.size > 0 ? owned.filter(({ traits }) => !surplus.has(traits.pod)) : owned;
  const deletions = [...surplus].map((pod) => deletePod(set, pod));
  const creations =
    shortfall > 0 && template ? Array<Action>(shortfall).fill(createPod(set, podFromTemplate(set, template))) : [];
  const { kind } = ownership.owners;
  const terminating = ownership.owners.id === replicaSets.id ? countTerminating(disregarded, view) : undefined;
  const report = (status: ReplicaSetStatus) =>
    because(
      `${kind} has ${status.readyReplicas} of ${counted(replicas, "pod")} ready`,
      updateStatus<ReplicaOwner>(ownership.owners, set, status),
    );
  const { conditions } = set.status;

  return {
    reason:
      shortfall < 0
        ? `${kind} has ${counted(owned.length, "pod")} and wants ${replicas}`
        : `${kind} has ${owned.length} of ${counted(replicas, "pod")}`,
    steps: [
      creations,
      deletions,
      // Counting the pods as this pass leaves them saves the write that the next pass would make.
      report({
        ...countsOf(set, staying, creations.length, nowMs),
        terminatingReplicas: terminating === undefined ? undefined : terminating + deletions.length,
        conditions: withoutCondition(conditions, "ReplicaFailure"),
      }),
    ],
    onFailure({ message }, { type }) {
      if (type === "updateStatus") return [];
      const reason = type === "create" ? "FailedCreate" : "FailedDelete";
      // The first refusal's message is kept. Each names a different pod, so rewriting it would wake this ReplicaSet for
      // ever.
      const failure = findCondition(conditions, "ReplicaFailure") ?? {
        type: "ReplicaFailure",
        status: "True",
        reason,
        message,
      };
      return [
        report({
          ...countsOf(set, owned, 0, nowMs),
          terminatingReplicas: terminating,
          conditions: withCondition(conditions, failure, nowMs),
        }),
      ];
    },
    wakeAtMs: nextAvailableAtMs(owned, nowMs),
  };
}

function countTerminating(inactive: readonly Pod[], { release }: View): number | undefined {
  if (!release.isOn("DeploymentReplicaSetTerminatingReplicas")) return undefined;
  return countOf(inactive, (pod) => !isPodFinished(pod));
}

function countsOf({ metadata }: ReplicaOwner, active: readonly Replica[], created: number, nowMs: number) {
  return {
    replicas: active.length + created,
    fullyLabeledReplicas: countOf(active, ({ isFullyLabeled }) => isFullyLabeled) + created,
    readyReplicas: countOf(active, ({ traits }) => traits.isReady),
    availableReplicas: countOf(active, ({ availableAtMs }) => availableAtMs <= nowMs),
    observedGeneration: metadata.generation,
  };
}

/**
 * The pods of every ReplicaSet with the same owner. As upstream, a ReplicaSet with no owner has none, and so ignores
 * nodes when it scales down.
 */
function relatedPodsOf<T extends ReplicaOwner>(ownership: Ownership<T, Pod>, set: T, view: View): DeletionTraits[] {
  const parent = controllerOf(set);
  const related: DeletionTraits[] = [];
  for (const sibling of parent ? view.lookup(ownership.owners, byOwnerUid, parent.uid) : [])
    for (const { traits } of claimReplicas(ownership, sibling, view).owned) related.push(traits);
  return related;
}
