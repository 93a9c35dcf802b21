// Follows each workload's ready pods through a trial.

import type { Pod } from "../model/generated/types.ts";
import { isPodActive, isPodReady } from "../model/kinds/pods.ts";
import { idOf } from "../plan/outages/outage.ts";
import { podWritesByWorkload } from "../plan/rollout.ts";
import type { SandboxWrite } from "../plan/sandbox/recording.ts";
import type { SandboxState } from "../plan/sandbox/state.ts";
import { findBlocker } from "../workloads/blockers.ts";
import { podsOf, runsToCompletion, topLevelWorkloads, type Workload } from "../workloads/workload.ts";
import type { TrialResult } from "./trial.ts";

export interface Availability {
  readonly workload: Workload;
  readonly zone: string | undefined;
  readonly atStart: number;
  readonly lowest: number;
  readonly atEnd: number;
  /** The node of the pod whose loss first left the fewest. Undefined if no pod was lost. */
  readonly node: string | undefined;
  /** Whether the ready pods were last together on that node. */
  readonly wasOnOneNode: boolean;
  /** Why fewer are ready at the end than at the start. */
  readonly blocker: string | undefined;
}

/** Services and budgets count a pod once it is ready, whatever its `minReadySeconds`. */
const isServing = (pod: Pod) => isPodActive(pod) && isPodReady(pod);

function follow(initial: readonly Pod[], writes: readonly SandboxWrite[]) {
  const serving = new Set(initial.filter(isServing).map(({ metadata }) => metadata.uid));
  const atStart = serving.size;
  let worst = { lowest: atStart, node: undefined as string | undefined, wasOnOneNode: false };
  /** The nodes of the pods that were lost since the workload was last whole. */
  const lostFrom = new Set<string | undefined>();
  for (const { object, deleted } of writes) {
    const pod = object as Pod;
    if (!deleted && isServing(pod)) serving.add(pod.metadata.uid);
    else if (serving.delete(pod.metadata.uid)) lostFrom.add(pod.spec.nodeName);
    if (serving.size >= atStart) lostFrom.clear();
    if (serving.size < worst.lowest)
      worst = { lowest: serving.size, node: pod.spec.nodeName, wasOnOneNode: lostFrom.size === 1 };
  }
  return { ...worst, atStart, atEnd: serving.size };
}

function blockerOf(workload: Workload, { zone, end }: TrialResult): string | undefined {
  if (workload.kind === "Pod") return "No controller replaces it.";
  const blocker = findBlocker(workload, end);
  if (zone !== undefined && workload.kind === "StatefulSet" && blocker?.type === "terminating")
    return `A StatefulSet replaces ${blocker.pod?.metadata.name} only once its node is back or has been deleted.`;
  return blocker?.message;
}

/** Jobs are left out, because they serve nothing. */
export function availabilitiesIn(start: SandboxState, trial: TrialResult): Availability[] {
  const writes = podWritesByWorkload(start, trial.writes);
  return topLevelWorkloads(start)
    .filter((workload) => !runsToCompletion(workload))
    .map((workload) => {
      const counts = follow(podsOf(workload, start), writes.get(idOf(workload)) ?? []);
      // A DaemonSet has nothing to bring back to a node that is lost.
      const isShort = counts.atEnd < counts.atStart && workload.kind !== "DaemonSet";
      return { ...counts, workload, zone: trial.zone, blocker: isShort ? blockerOf(workload, trial) : undefined };
    });
}
