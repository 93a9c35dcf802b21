import { nodes, pods } from "../../model/generated/resources.ts";
import type { Node } from "../../model/generated/types.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { unitsOf } from "../../model/values/quantity.ts";
import type { Cache } from "../../store/cache.ts";
import { type AdmissionPlugin, isCreationOf, only, refusal } from "./plugin.ts";

/** For pods that wait or have finished. It exceeds the 12,500 finished ones that are kept, or long Jobs would stall. */
const PODS_BEYOND_ROOM = 15_000;
/** Upstream's largest supported cluster has 150,000, and a rollout needs more for a while. */
const PODS_MAX = 200_000;

function roomOf(node: KubeObject | undefined): number {
  return Math.max(0, Math.min(unitsOf((node as Node | undefined)?.status.allocatable?.pods), PODS_MAX));
}

/** Every object is in this process's memory, which `replicas: 2000000000` would exhaust. Upstream has no such limit. */
export function podLimit(cache: Cache): AdmissionPlugin {
  let room = [...cache.list(nodes)].reduce((sum, node) => sum + roomOf(node), 0);
  let count = [...cache.list(pods)].length;
  /** Admitted and not yet answered: a burst of them would otherwise all see the same count. */
  let arriving = 0;
  cache.watch(nodes, cache.revision, ({ object, previous, deleted }) => {
    room += (deleted ? 0 : roomOf(object)) - roomOf(previous);
  });
  cache.watch(pods, cache.revision, ({ previous, deleted }) => {
    count += Number(!deleted) - Number(previous !== undefined);
  });
  const arrived = () => void arriving--;

  return {
    concerns: only(pods),
    validate(admission, { onDone }) {
      if (!isCreationOf(pods, admission)) return;
      const limit = Math.min(room + PODS_BEYOND_ROOM, PODS_MAX);
      if (count + arriving >= limit) {
        const why = limit === PODS_MAX ? "the most for any cluster" : `${PODS_BEYOND_ROOM} more than its nodes can run`;
        throw refusal(admission, `exceeded the pod limit: Wherry holds at most ${limit} pods, ${why}`);
      }
      arriving++;
      onDone(arrived);
    },
  };
}
