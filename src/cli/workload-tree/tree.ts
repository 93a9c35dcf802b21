import type { View } from "../../informers/view.ts";
import {
  cronJobs,
  daemonSets,
  deployments,
  jobs,
  pods,
  replicaSets,
  replicationControllers,
  statefulSets,
} from "../../model/generated/resources.ts";
import type { Pod } from "../../model/generated/types.ts";
import { isPodReady } from "../../model/kinds/pods.ts";
import { findCondition, isConditionTrue } from "../../model/meta/conditions.ts";
import { isDeleting, type KubeObject } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { compareText } from "../../model/values/json.ts";

export interface Branch {
  readonly uid: string;
  /** `Deployment web`. */
  readonly title: string;
  readonly state: string;
  /** Whether it is as its author wanted. */
  readonly isSettled: boolean;
  readonly children: readonly Branch[];
}

type State = Pick<Branch, "state" | "isSettled">;

interface Shape<T extends KubeObject = KubeObject> {
  readonly resource: Resource<T>;
  readonly child?: Resource;
  describe(object: T): State;
}

const shape = <T extends KubeObject>(
  resource: Resource<T>,
  child: Resource | undefined,
  describe: (object: T) => State,
): Shape => ({
  resource,
  child,
  describe,
});

function readiness(ready = 0, wanted = 0, updated = wanted): State {
  const state = `${ready}/${wanted} ready${updated < wanted ? `, ${updated} up to date` : ""}`;
  return { state, isSettled: ready === wanted && updated >= wanted };
}

function podState(pod: Pod): State {
  const { phase, conditions, containerStatuses } = pod.status;
  if (isDeleting(pod)) return { state: "Terminating", isSettled: false };
  if (phase === "Succeeded") return { state: "Completed", isSettled: true };
  if (isPodReady(pod)) return { state: `Running on ${pod.spec.nodeName}`, isSettled: true };
  const unscheduled = findCondition(conditions, "PodScheduled")?.message?.split(". ")[0];
  const waiting = containerStatuses?.find(({ state }) => state.waiting)?.state.waiting?.reason;
  return {
    state: unscheduled ?? waiting ?? (phase === "Running" ? "Running, not ready" : (phase ?? "")),
    isSettled: false,
  };
}

export const shapes: readonly Shape[] = [
  shape(deployments, replicaSets, ({ spec, status }) =>
    readiness(status.readyReplicas, spec.replicas, status.updatedReplicas ?? 0),
  ),
  shape(replicaSets, pods, ({ spec, status }) => readiness(status.readyReplicas, spec.replicas)),
  shape(replicationControllers, pods, ({ spec, status }) => readiness(status.readyReplicas, spec.replicas)),
  shape(statefulSets, pods, ({ spec, status }) =>
    readiness(status.readyReplicas, spec.replicas, status.updatedReplicas ?? 0),
  ),
  shape(daemonSets, pods, ({ status }) =>
    readiness(status.numberReady, status.desiredNumberScheduled, status.updatedNumberScheduled ?? 0),
  ),
  shape(cronJobs, jobs, ({ spec }) => ({ state: spec.suspend ? "suspended" : spec.schedule, isSettled: true })),
  shape(jobs, pods, ({ spec, status }) => ({
    state: isConditionTrue(status.conditions, "Failed")
      ? "Failed"
      : `${status.succeeded ?? 0}/${spec.completions ?? 1} completed`,
    isSettled: isConditionTrue(status.conditions, "Complete"),
  })),
  shape(pods, undefined, podState),
];

/** The object as it is now, with all that it controls. Nothing, if it is gone or is no workload. */
export function branchOf(view: View, { apiVersion, kind, metadata }: KubeObject): Branch | undefined {
  const found = shapes.find(({ resource }) => resource.kind === kind && resource.apiVersion === apiVersion);
  const object = found && view.get(found.resource, metadata);
  if (!found || !object) return undefined;
  const children = (found.child ? view.controlledBy(found.child, object) : [])
    .sort(
      (a, b) =>
        compareText(a.metadata.creationTimestamp, b.metadata.creationTimestamp) ||
        compareText(a.metadata.name, b.metadata.name),
    )
    .flatMap((child) => branchOf(view, child) ?? []);
  return { uid: object.metadata.uid, title: `${kind} ${metadata.name}`, ...found.describe(object), children };
}
