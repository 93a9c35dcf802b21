import { nodes, pods } from "../../model/generated/resources.ts";
import type { Node } from "../../model/generated/types.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { ServerLimits } from "../../model/settings/settings.ts";
import { unitsOf } from "../../model/values/quantity.ts";
import type { Cache } from "../../store/cache.ts";
import { type AdmissionPlugin, isCreationOf, only, refusal } from "./plugin.ts";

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
  cache.watch(pods, cache.revision, ({ previous, deleted }) => {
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
      arriving++;
      onDone(arrived);
    },
  };
}
