// ReplicaSets and ReplicationControllers differ only in the form of their selector.

import { byOwnerUid } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { pods, replicaSets, replicationControllers } from "../../model/generated/resources.ts";
import type { Pod, ReplicaSet, ReplicaSetStatus, ReplicationController } from "../../model/generated/types.ts";
import { isPodActive, isPodFinished, isPodReady, podAvailableAtMs } from "../../model/kinds/pods.ts";
import { findCondition, withCondition, withoutCondition } from "../../model/meta/conditions.ts";
import { hasLabels } from "../../model/meta/label-selector.ts";
import { controllerOf, isDeleting } from "../../model/meta/object.ts";
import { type Action, because, updateStatus } from "../runner/actions.ts";
import { type Controller, type Decision, type Observation, objectController } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";
import { scaleDownOrder } from "../shared/deletion-order.ts";
import { countOf } from "../shared/lists.ts";
import { childTrigger, claim, type Ownership } from "../shared/ownership.ts";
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

function decide<T extends ReplicaOwner>(ownership: Ownership<T, Pod>, set: T, { view, nowMs }: Observation): Decision {
  const { owned, changes } = claim(ownership, set, view);
  if (changes) return changes;
  const { replicas = 1, template, minReadySeconds } = set.spec;
  const shortfall = isDeleting(set) ? 0 : Math.max(-BURST_MAX, Math.min(replicas - owned.length, BURST_MAX));
  const ranked = shortfall < 0 ? scaleDownOrder(owned, relatedPodsOf(ownership, set, view), nowMs) : owned;
  const surplus = Math.max(-shortfall, 0);
  const deletions = ranked.slice(0, surplus).map((pod) => deletePod(set, pod));
  const creations =
    shortfall > 0 && template ? Array<Action>(shortfall).fill(createPod(set, podFromTemplate(set, template))) : [];
  const { kind } = ownership.owners;
  const terminating = ownership.owners.id === replicaSets.id ? terminatingPodsOf(set, view) : undefined;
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
        ...countsOf(set, ranked.slice(surplus), creations.length, nowMs),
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
    wakeAtMs: nextAvailableAtMs(owned, minReadySeconds, nowMs),
  };
}

function terminatingPodsOf(set: ReplicaOwner, view: View): number | undefined {
  if (!view.release.isOn("DeploymentReplicaSetTerminatingReplicas")) return undefined;
  return countOf(view.controlledBy(pods, set), (pod) => isDeleting(pod) && !isPodFinished(pod));
}

function countsOf({ metadata, spec }: ReplicaOwner, active: readonly Pod[], created: number, nowMs: number) {
  const labels = spec.template?.metadata.labels;
  return {
    replicas: active.length + created,
    fullyLabeledReplicas: countOf(active, (pod) => hasLabels(pod.metadata.labels, labels)) + created,
    readyReplicas: countOf(active, isPodReady),
    availableReplicas: countOf(active, (pod) => podAvailableAtMs(pod, spec.minReadySeconds) <= nowMs),
    observedGeneration: metadata.generation,
  };
}

/**
 * The pods of every ReplicaSet with the same owner. As upstream, a ReplicaSet with no owner has none, and so ignores
 * nodes when it scales down.
 */
function relatedPodsOf<T extends ReplicaOwner>({ owners }: Ownership<T, Pod>, set: T, view: View): Pod[] {
  const parent = controllerOf(set);
  const siblings = parent ? view.lookup(owners, byOwnerUid, parent.uid) : [];
  return siblings.flatMap((sibling) => view.controlledBy(pods, sibling).filter(isPodActive));
}
