import { byNode, indexOn } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { nodes, pods } from "../../model/generated/resources.ts";
import type { Node, Pod, PodStatus } from "../../model/generated/types.ts";
import { disruptedStatus } from "../../model/kinds/pod-disruption.ts";
import { isPodFinished } from "../../model/kinds/pods.ts";
import { isConditionTrue } from "../../model/meta/conditions.ts";
import { isDeleting } from "../../model/meta/object.ts";
import type { Action } from "../runner/actions.ts";
import { because, confirm, isolated, remove, sequence, updateStatus } from "../runner/actions.ts";
import type { Decision } from "../runner/controller.ts";
import { type Controller, trigger } from "../runner/controller.ts";
import { causedBy } from "../runner/reasons.ts";
import { compareCreation } from "../shared/lists.ts";

/** How long the pods of a missing node are kept, since the node may be about to register. */
const QUARANTINE_MS = 40_000;
const FINISHED_PODS_MAX = 12_500;
/** The key under which finished pods are collected. No node can have this name. */
const FINISHED = "/finished";

const finished = indexOn<Pod>((pod) => (isPodFinished(pod) ? "" : undefined));
const isOutOfService = (node: Node) =>
  !isConditionTrue(node.status.conditions, "Ready") &&
  node.spec.taints?.some(({ key }) => key === "node.kubernetes.io/out-of-service");

/** Fails the pods, so that their Jobs count them, and deletes them with no grace period. */
function collect(targets: readonly Pod[], statusOf = (pod: Pod): PodStatus => pod.status): Action[] {
  return targets.map((pod) =>
    isolated(pod, [
      ...(isPodFinished(pod) ? [] : [updateStatus(pods, pod, { ...statusOf(pod), phase: "Failed" })]),
      ...(pod.metadata.deletionGracePeriodSeconds === 0 ? [] : [remove(pods, pod, { gracePeriodSeconds: 0 })]),
    ]),
  );
}

/** Collects pods for a reason that involves no node, so that each pod is the subject of its own writes. */
function collectEach(targets: readonly Pod[], reason: string): Decision {
  return { reason, steps: [targets.map((pod) => because(causedBy(pods, pod, reason), sequence(collect([pod]))))] };
}

function keyFor(pod: Pod, view: View): string | undefined {
  const { nodeName: name } = pod.spec;
  if (isPodFinished(pod) && view.count(pods, finished, "") > FINISHED_PODS_MAX) return FINISHED;
  if (!name) return isDeleting(pod) ? "" : undefined;
  const node = view.get(nodes, { name });
  return !node || isOutOfService(node) ? name : undefined;
}

/**
 * Deletes the pods that no node agent will delete. Its keys are node names, and the empty key is for unscheduled pods.
 */
export function podCollector(): Controller {
  const missingSinceMs = new Map<string, number>();
  return {
    name: "pod-garbage-collector",
    component: "pod-garbage-collector",
    triggers: [
      trigger(pods, ({ next }, view) => [(next && keyFor(next, view)) ?? []].flat()),
      trigger(nodes, ({ object: { metadata } }) => [metadata.name]),
    ],
    decide(name, { view, nowMs }) {
      if (name === FINISHED) {
        const all = view.lookup(pods, finished, "").filter((pod) => !isDeleting(pod));
        const oldest = all.sort(compareCreation).slice(0, Math.max(all.length - FINISHED_PODS_MAX * 0.99, 0));
        return collectEach(oldest, `the cluster has more than ${FINISHED_PODS_MAX} finished pods`);
      }
      const subject = { resource: nodes, name };
      const node = view.get(nodes, { name });
      const podsOnNode = node && !isOutOfService(node) ? [] : view.lookup(pods, byNode, name);
      if (node || !name || podsOnNode.length === 0) {
        missingSinceMs.delete(name);
        const deleted = podsOnNode.filter(isDeleting);
        if (!name) return collectEach(deleted, "the pod was deleted before it had a node");
        return {
          reason: `the pod is being deleted, and node ${name} is out of service`,
          subject,
          steps: [collect(deleted)],
        };
      }
      const sinceMs = missingSinceMs.get(name) ?? nowMs;
      missingSinceMs.set(name, sinceMs);
      if (nowMs < sinceMs + QUARANTINE_MS) return { wakeAtMs: sinceMs + QUARANTINE_MS };
      // Replacements wait in their turn. Otherwise a workload that names the node would be remade without pause.
      missingSinceMs.delete(name);
      const orphaned = (pod: Pod) => disruptedStatus(pod, "DeletionByPodGC", "PodGC: node no longer exists", nowMs);
      return {
        reason: `node ${name} no longer exists`,
        subject,
        steps: [confirm(nodes, { name }, (live) => !live), collect(podsOnNode, orphaned)],
      };
    },
  };
}
