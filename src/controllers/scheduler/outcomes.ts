// The writes that follow from a placement, or from the lack of one.

import { pods } from "../../model/generated/resources.ts";
import type { Pod } from "../../model/generated/types.ts";
import { findCondition, withCondition } from "../../model/meta/conditions.ts";
import { isDeleting, keyOf } from "../../model/meta/object.ts";
import { normal, warning } from "../../reconcile/event-recorder.ts";
import { type Action, post, remove, updateStatus } from "../runner/actions.ts";
import type { Step } from "../runner/controller.ts";
import { disruptedStatus } from "../shared/disruption.ts";
import { PREEMPTION_REASON } from "./preemption.ts";

const failure = (pod: Pod, message: string) => ({ ...warning(pod, "FailedScheduling", message), action: "Scheduling" });

export function bind(pod: Pod, nodeName: string): Action {
  const { name, namespace, uid } = pod.metadata;
  const binding = {
    kind: "Binding",
    apiVersion: "v1",
    metadata: { name, namespace, uid },
    target: { kind: "Node", name: nodeName },
  };
  return post(pods, pod, "binding", binding, {
    onSuccess: () => ({
      ...normal(pod, "Scheduled", `Successfully assigned ${keyOf(pod.metadata)} to ${nodeName}`),
      action: "Binding",
    }),
    onFailure: (error) => failure(pod, `running Bind plugin "DefaultBinder": ${error.message}`),
  });
}

/** Nothing, if the pod's status says so already. */
export function reportUnschedulable(
  pod: Pod,
  message: string,
  nominatedNodeName: string | undefined,
  nowMs: number,
): Action | undefined {
  const known = findCondition(pod.status.conditions, "PodScheduled");
  if (known?.message === message && pod.status.nominatedNodeName === nominatedNodeName) return undefined;
  const condition = {
    type: "PodScheduled",
    observedGeneration: pod.metadata.generation,
    status: "False",
    reason: "Unschedulable",
    message,
  };
  const status = {
    ...pod.status,
    conditions: withCondition(pod.status.conditions, condition, nowMs),
    nominatedNodeName,
  };
  return updateStatus(pods, pod, status, { onSuccess: () => failure(pod, message) });
}

export function evict(victims: readonly Pod[], preemptor: Pod, nowMs: number): Step[] {
  const message = `${preemptor.spec.schedulerName}: preempting to accommodate a higher priority pod`;
  const marks = victims.map((victim) =>
    updateStatus(pods, victim, disruptedStatus(victim, PREEMPTION_REASON, message, nowMs)),
  );
  const deletions = victims
    .filter((victim) => !isDeleting(victim))
    .map((victim) => {
      const text = `Preempted by pod ${preemptor.metadata.uid} on node ${victim.spec.nodeName}`;
      return remove(
        pods,
        victim,
        {},
        { onSuccess: () => ({ ...normal(victim, "Preempted", text), action: "Preempting", related: preemptor }) },
      );
    });
  return [marks, deletions];
}
