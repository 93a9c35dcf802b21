import { nodes, pods } from "../../model/generated/resources.ts";
import type { Node, Pod } from "../../model/generated/types.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { controllerOf } from "../../model/meta/object.ts";
import type { ServerLimits } from "../../model/settings/settings.ts";
import { unitsOf } from "../../model/values/quantity.ts";
import type { Cache } from "../../store/cache.ts";
import { type AdmissionPlugin, isCreationOf, only, refusal } from "./plugin.ts";

/** A workload with fewer pods waiting is not held to a share of memory, which saves weighing each of its pods twice. */
const WAITING_UNWEIGHED_MAX = 100;

/** Every object is in this process's memory, which `replicas: 2000000000` would exhaust. Upstream has no such limit. */
export function podLimit(cache: Cache, limits: ServerLimits): AdmissionPlugin {
  const capacityOf = (node: KubeObject | undefined) =>
    Math.max(0, Math.min(unitsOf((node as Node | undefined)?.status.allocatable?.pods), limits.pods));
  let capacity = [...cache.list(nodes)].reduce((sum, node) => sum + capacityOf(node), 0);
  let count = [...cache.list(pods)].length;
  /** Pods that were admitted and are not yet stored count too, or a burst of them would all see the same count. */
  let arriving = 0;
  cache.watch(nodes, cache.revision, ({ object, previous, deleted }) => {
    capacity += (deleted ? 0 : capacityOf(object)) - capacityOf(previous);
  });
  /** How many pods wait for a node, by the uid of their controller. */
  const waiting = new Map<string, number>();
  function countWaiting(pod: KubeObject | undefined, change: number): void {
    const owner = pod && !(pod as Pod).spec.nodeName && controllerOf(pod)?.uid;
    if (!owner) return;
    const total = (waiting.get(owner) ?? 0) + change;
    if (total > 0) waiting.set(owner, total);
    else waiting.delete(owner);
  }
  for (const pod of cache.list(pods)) countWaiting(pod, 1);
  cache.watch(pods, cache.revision, ({ object, previous, deleted }) => {
    countWaiting(previous, -1);
    if (!deleted) countWaiting(object, 1);
    count += Number(!deleted) - Number(previous !== undefined);
  });
  const arrived = () => void arriving--;

  return {
    concerns: only(pods),
    validate(admission, { onDone }) {
      if (!isCreationOf(pods, admission)) return;
      const limit = Math.min(capacity + limits.podsBeyondCapacity, limits.pods);
      if (count + arriving >= limit) {
        const why =
          limit === limits.pods
            ? "the most for any cluster"
            : `${limits.podsBeyondCapacity} more than its nodes can run`;
        throw refusal(admission, `exceeded the pod limit: Wherry holds at most ${limit} pods, ${why}`);
      }
      // One workload gets at most half of the room that is left, so its mistake never shuts the others out.
      const ownWaiting = waiting.get(controllerOf(admission.object)?.uid ?? "") ?? 0;
      if (ownWaiting >= limit - count - arriving) {
        const why = `${ownWaiting} pods of this workload wait for a node, and the rest of Wherry's ${limit} are kept for others`;
        throw refusal(admission, `exceeded the pod limit: ${why}`);
      }
      if (ownWaiting >= WAITING_UNWEIGHED_MAX && ownWaiting >= cache.memory.roomFor(pods, admission.object)) {
        const why = `${ownWaiting} pods of this workload wait for a node, and the rest of Wherry's memory is kept for others`;
        throw refusal(admission, `exceeded the pod limit: ${why}`);
      }
      arriving++;
      onDone(arrived);
    },
  };
}
