// A StatefulSet's pods, as its decisions see them.

import type { View } from "../../informers/view.ts";
import { pods, statefulSets } from "../../model/generated/resources.ts";
import type { Pod, StatefulSet } from "../../model/generated/types.ts";
import { isPodFinished, isPodReady, podAvailableAtMs } from "../../model/kinds/pods.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { own } from "../../model/values/json.ts";
import { REVISION_LABEL } from "../shared/history.ts";
import { claimDescribed, type Ownership } from "../shared/ownership.ts";
import type { ReplicaState } from "./order.ts";
import { hasNameLabel, ordinalIn } from "./stateful-pod.ts";

export const ownership: Ownership<StatefulSet, Pod> = {
  owners: statefulSets,
  children: pods,
  selectorOf: ({ spec }) => spec.selector,
  admits: (set, pod) => ordinalIn(set, pod.metadata.name) !== undefined,
};

export interface Replica extends ReplicaState {
  readonly pod: Pod;
  readonly ordinal: number;
  readonly revisionName: string | undefined;
  readonly hasNameLabel: boolean;
  readonly isPending: boolean;
  readonly isServing: boolean;
}

export function claimReplicas(set: StatefulSet, updateRevisionName: string | undefined, view: View) {
  const { minReadySeconds } = set.spec;
  function factsOf(pod: Pod): Replica {
    const revisionName = own(pod.metadata.labels, REVISION_LABEL);
    const isServing = pod.status.phase === "Running" && isPodReady(pod);
    return {
      pod,
      ordinal: ordinalIn(set, pod.metadata.name) ?? 0,
      revisionName,
      hasNameLabel: hasNameLabel(pod),
      isPending: pod.status.phase === "Pending",
      isServing,
      isFinished: isPodFinished(pod),
      isTerminating: isDeleting(pod),
      isUpdated: revisionName === updateRevisionName,
      availableAtMs: isServing ? podAvailableAtMs(pod, minReadySeconds) : Number.POSITIVE_INFINITY,
    };
  }
  return claimDescribed(ownership, set, view, { basis: [updateRevisionName, minReadySeconds], factsOf });
}
