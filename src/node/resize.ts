// Giving running containers the resources that their node has granted.

import type { Container, Pod, PodCondition, ResourceRequirements } from "../model/generated/types.ts";
import { mayAwaitResize, RESIZE_IN_PROGRESS, RESIZE_PENDING } from "../model/kinds/pod-resize.ts";
import { containerStatusesOf } from "../model/kinds/pods.ts";
import { findCondition } from "../model/meta/conditions.ts";
import { deepEqual, own } from "../model/values/json.ts";
import { formatTime } from "../model/values/time.ts";
import type { Refusal } from "./admission.ts";
import { membersOf } from "./lifecycle.ts";
import type { PodState } from "./runtime.ts";

function needsRestart({ resources, resizePolicy = [] }: Container, from: ResourceRequirements): boolean {
  return resizePolicy.some(
    ({ resourceName, restartPolicy }) =>
      restartPolicy === "RestartContainer" &&
      (["requests", "limits"] as const).some(
        (side) => own(resources[side], resourceName) !== own(from[side], resourceName),
      ),
  );
}

/** Marks each run that was last reported with other resources than its container has now. Returns whether there is one. */
export function markResizedRuns(pod: Pod, { containers }: PodState): boolean {
  if (!mayAwaitResize(pod) && !findCondition(pod.status.conditions, RESIZE_IN_PROGRESS)) return false;
  let hasMarked = false;
  for (const { name, state, containerID, resources: from } of containerStatusesOf(pod)) {
    const runs = containers.get(name);
    const container = membersOf(pod.spec).find((member) => member.container.name === name)?.container;
    if (!state.running || !from || !container || !runs || runs.latest.id !== containerID) continue;
    if (deepEqual(from, container.resources)) continue;
    containers.set(name, {
      ...runs,
      latest: { ...runs.latest, resize: { from, needsRestart: needsRestart(container, from) } },
    });
    hasMarked = true;
  }
  return hasMarked;
}

export function unfinishedResizesOf({ containers }: PodState) {
  return [...containers.values()].flatMap(({ latest }) => (latest.resize && !latest.exit ? latest.resize : []));
}

export function completionMessageOf({ spec }: Pod): string {
  const summaryOf = ({ name, resources }: Container) => ({ name, resources });
  const summary = { initContainers: spec.initContainers?.map(summaryOf), containers: spec.containers.map(summaryOf) };
  return `Pod resize completed: ${JSON.stringify(summary)}`;
}

export function resizeConditionsOf(
  pod: Pod,
  state: PodState,
  refusal: Refusal | undefined,
  nowMs: number,
): PodCondition[] {
  function condition(type: string, { reason, message }: Partial<Refusal>): PodCondition {
    const known = findCondition(pod.status.conditions, type);
    const observedGeneration = pod.metadata.generation;
    const isSameReason = known !== undefined && known.reason === reason;
    if (isSameReason && known.message === message && known.observedGeneration === observedGeneration) return known;
    const now = formatTime(nowMs);
    const lastTransitionTime = isSameReason ? known.lastTransitionTime : now;
    return { type, observedGeneration, status: "True", lastProbeTime: now, lastTransitionTime, reason, message };
  }
  const unfinished = unfinishedResizesOf(state);
  const message = unfinished.find(({ error }) => error)?.error;
  return [
    ...(refusal ? [condition(RESIZE_PENDING, refusal)] : []),
    ...(unfinished.length > 0 ? [condition(RESIZE_IN_PROGRESS, message ? { reason: "Error", message } : {})] : []),
  ];
}
