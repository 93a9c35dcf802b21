// The scheduler's writes: bindings, the statuses of pods that have no node, and preemptions.

import { pods } from "../../model/generated/resources.ts";
import type { Pod, PodStatus } from "../../model/generated/types.ts";
import { disruptedStatus } from "../../model/kinds/pod-disruption.ts";
import { findCondition, withCondition } from "../../model/meta/conditions.ts";
import type { StatusError } from "../../model/meta/errors.ts";
import { isDeleting, keyOf } from "../../model/meta/object.ts";
import type { Release } from "../../model/release/release.ts";
import { normal, warning } from "../../reconcile/event-recorder.ts";
import type { Step } from "../runner/actions.ts";
import { type Action, because, post, recordEvent, remove, sequence, updateStatus } from "../runner/actions.ts";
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
  });
}

/** Shows in the pod's status, and in an event, that its binding or the preparation of its volumes was refused. */
export function reportRefusal(pod: Pod, error: StatusError, action: Action, nowMs: number): Step[] {
  const plugin = action.type === "post" ? 'Bind plugin "DefaultBinder"' : 'PreBind plugin "VolumeBinding"';
  const message = `running ${plugin}: ${error.message}`;
  const status = unscheduledStatus(pod, "SchedulerError", message, undefined, nowMs);
  return [recordEvent(failure(pod, message)), because(message, updateStatus(pods, pod, status))];
}

function unscheduledStatus(
  { metadata, status }: Pod,
  reason: string,
  message: string,
  nominatedNodeName: string | undefined,
  nowMs: number,
): PodStatus {
  const condition = { type: "PodScheduled", observedGeneration: metadata.generation, status: "False", reason, message };
  return { ...status, conditions: withCondition(status.conditions, condition, nowMs), nominatedNodeName };
}

/** Marks a pod as unschedulable. It returns undefined if the pod's status already has this message. */
export function reportUnschedulable(
  pod: Pod,
  message: string,
  nominatedNodeName: string | undefined,
  nowMs: number,
): Action | undefined {
  const known = findCondition(pod.status.conditions, "PodScheduled");
  if (known?.message === message && pod.status.nominatedNodeName === nominatedNodeName) return undefined;
  const status = unscheduledStatus(pod, "Unschedulable", message, nominatedNodeName, nowMs);
  return updateStatus(pods, pod, status, { onSuccess: () => failure(pod, message) });
}

export function evict(victims: readonly Pod[], preemptor: Pod, release: Release, nowMs: number): Action {
  const related = release.minor < 36 ? preemptor : undefined;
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
        { onSuccess: () => ({ ...normal(victim, "Preempted", text), action: "Preempting", related }) },
      );
    });
  return because(
    `pod ${keyOf(preemptor.metadata)} has a higher priority, and needs the room`,
    sequence([marks, deletions]),
  );
}
