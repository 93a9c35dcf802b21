import assert from "node:assert/strict";
import type { View } from "../../src/informers/view.ts";
import { daemonSets, deployments, jobs, nodes, pods, statefulSets } from "../../src/model/generated/resources.ts";
import type { DaemonSet, Deployment, Pod, StatefulSet } from "../../src/model/generated/types.ts";
import { isPodFinished, isPodReady } from "../../src/model/kinds/pods.ts";
import { hasLabels } from "../../src/model/meta/label-selector.ts";
import type { KubeObject } from "../../src/model/meta/object.ts";
import { controllerOf, isDeleting } from "../../src/model/meta/object.ts";
import type { Resource } from "../../src/model/meta/resource.ts";

/** Throws unless every workload has the pods that it asks for, and a status that says so. */
export function checkConverged(view: View, includes: (object: KubeObject) => boolean = () => true): void {
  const all = <T extends KubeObject>(resource: Resource<T>) => view.all(resource).filter(includes);
  function checkPods(
    { metadata, spec, status }: Deployment | StatefulSet | DaemonSet,
    wanted: number,
    counts: (number | undefined)[],
  ) {
    // Pods of an old version that were orphaned on purpose belong to no one.
    const live = view
      .select(pods, metadata.namespace, spec.selector)
      .filter((pod) => controllerOf(pod) && !isPodFinished(pod));
    const isCurrent = (pod: Pod) => hasLabels(pod.metadata.annotations, spec.template.metadata.annotations);
    const settled = live.filter((pod) => isCurrent(pod) && isPodReady(pod) && !isDeleting(pod));
    assert(
      live.length === wanted && settled.length === wanted,
      `${metadata.name} wants ${wanted} pods and has ${live.length}, of which ${settled.length} have settled`,
    );
    const isReported =
      status.observedGeneration === metadata.generation && counts.every((count = 0) => count === wanted);
    assert(isReported, `${metadata.name} has ${wanted} pods, and the status ${JSON.stringify(status)}`);
  }

  for (const set of [...all(deployments), ...all(statefulSets)]) {
    const { replicas, updatedReplicas, availableReplicas } = set.status;
    checkPods(set, set.spec.replicas ?? 1, [replicas, updatedReplicas, availableReplicas]);
  }
  for (const set of all(daemonSets)) {
    checkPods(set, view.size(nodes), [set.status.updatedNumberScheduled, set.status.numberAvailable]);
  }
  for (const { metadata, spec, status } of all(jobs)) {
    const ending = status.conditions?.at(-1)?.type;
    assert(
      ending === "Complete" || ending === "Failed",
      `${metadata.name} has not finished: ${JSON.stringify(status)}`,
    );
    // A Job may have one success too many, as upstream, because a pod whose creation seemed to fail still runs.
    const hasEnoughSuccesses = ending === "Failed" || (status.succeeded ?? 0) >= (spec.completions ?? 1);
    assert(hasEnoughSuccesses, `${metadata.name} is complete with too few successes`);
  }
  const held = all(pods).find(({ metadata }) => metadata.finalizers);
  assert(!held, `${held?.metadata.name} still has a finalizer`);
}
