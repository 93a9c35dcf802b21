import { byNode } from "../../informers/indexes.ts";
import { nodes, pods } from "../../model/generated/resources.ts";
import type { Node, Pod, Taint } from "../../model/generated/types.ts";
import { tolerates } from "../../model/kinds/placement.ts";
import { disruptedStatus } from "../../model/kinds/pod-disruption.ts";
import { findCondition } from "../../model/meta/conditions.ts";
import { isDeleting, keyOf } from "../../model/meta/object.ts";
import { timeOf } from "../../model/values/time.ts";
import { normal } from "../../reconcile/event-recorder.ts";
import type { Action } from "../runner/actions.ts";
import { isolated, recordEvent, remove, updateStatus } from "../runner/actions.ts";
import { type Controller, objectController, trigger } from "../runner/controller.ts";

const evictingTaints = (node: Node | undefined) =>
  node?.spec.taints?.filter(({ effect }) => effect === "NoExecute") ?? [];

/** How long a pod tolerates a taint. The first toleration that matches decides. */
function toleratedMs({ spec }: Pod, taint: Taint): number {
  const toleration = spec.tolerations?.find((each) => tolerates(each, taint));
  return toleration ? Number(toleration.tolerationSeconds ?? Number.POSITIVE_INFINITY) * 1000 : 0;
}

function evictPod(pod: Pod, nowMs: number): Action {
  const status = disruptedStatus(
    pod,
    "DeletionByTaintManager",
    "Taint manager: deleting due to NoExecute taint",
    nowMs,
  );
  const onSuccess = () => normal(pod, "TaintManagerEviction", `Marking for deletion Pod ${keyOf(pod.metadata)}`);
  return isolated(pod, [updateStatus(pods, pod, status), remove(pods, pod, {}, { onSuccess })]);
}

/** Deletes pods from a node with a NoExecute taint, when their tolerations run out. */
export function taintEvictionController(): Controller {
  /**
   * When each taint with no `timeAdded` was first seen, by node and key. After a restart, its tolerations count anew.
   */
  const firstSeenMs = new Map<string, ReadonlyMap<string, number>>();
  /**
   * For each node, the uids of the pods that await eviction. Only the event for a cancelled eviction depends on this.
   */
  const pendingEvictions = new Map<string, ReadonlySet<string>>();
  return objectController({
    name: "taint-eviction",
    component: "taint-eviction-controller",
    resource: nodes,
    wakesOn: ({ previous, next }) => previous?.spec !== next?.spec,
    triggers: [
      trigger(pods, ({ previous, next }, view) => {
        const name = next?.spec.nodeName;
        return name && previous?.spec !== next.spec && evictingTaints(view.get(nodes, { name })).length > 0
          ? [name]
          : undefined;
      }),
    ],
    decide(node, { view, nowMs }) {
      const { name } = node.metadata;
      const taints = evictingTaints(node);
      const since = new Map(
        taints.map(({ key, timeAdded }) => [
          key,
          timeAdded ? timeOf(timeAdded) : (firstSeenMs.get(name)?.get(key) ?? nowMs),
        ]),
      );
      firstSeenMs.set(name, since);
      const wasPending = pendingEvictions.get(name);
      if (taints.length === 0 && !wasPending?.size) return {};
      const deadlines = view
        .lookup(pods, byNode, name)
        .filter((pod) => !isDeleting(pod))
        .map((pod) => {
          const arrivedMs = timeOf(
            findCondition(pod.status.conditions, "PodScheduled")?.lastTransitionTime ?? pod.metadata.creationTimestamp,
          );
          return {
            pod,
            atMs: Math.min(
              ...taints.map((taint) => Math.max(since.get(taint.key) ?? nowMs, arrivedMs) + toleratedMs(pod, taint)),
            ),
          };
        });
      const due = deadlines.filter(({ atMs }) => atMs <= nowMs).map(({ pod }) => pod);
      const waiting = deadlines.filter(({ atMs }) => atMs > nowMs && Number.isFinite(atMs));
      pendingEvictions.set(name, new Set(waiting.map(({ pod }) => pod.metadata.uid)));
      // A pending eviction is cancelled when its taint goes, or when a taint that is not tolerated at all replaces it.
      const cancellations = deadlines
        .filter(({ pod }) => wasPending?.has(pod.metadata.uid))
        .filter(({ pod, atMs }) => !Number.isFinite(atMs) || taints.some((taint) => toleratedMs(pod, taint) === 0))
        .map(({ pod }) =>
          recordEvent(normal(pod, "TaintManagerEviction", `Cancelling deletion of Pod ${keyOf(pod.metadata)}`)),
        );
      return {
        reason: `the pod does not tolerate a NoExecute taint of node ${name} any longer`,
        steps: [cancellations, due.map((pod) => evictPod(pod, nowMs))],
        wakeAtMs: Math.min(...waiting.map(({ atMs }) => atMs)),
      };
    },
    decideMissing({ name }) {
      firstSeenMs.delete(name);
      pendingEvictions.delete(name);
      return {};
    },
  });
}
