// What ends a blocker that its controller does not end by itself.

import type { Pod } from "../model/generated/types.ts";
import type { Blocker } from "./blockers.ts";
import { nodeFailureOf } from "./lost-nodes.ts";
import type { ClusterReader } from "./reader.ts";
import { isBelowPartition, upToDatePredicate } from "./revisions.ts";
import type { Workload } from "./workload.ts";

export interface Remedy {
  readonly advice: string;
  /** The pod whose deletion lets the rollout go on. */
  readonly podToDelete?: Pod;
}

/** As upstream, a StatefulSet does not replace a broken pod of an older revision, even after a rollback. */
export function deletionThatUnblocks(
  workload: Workload,
  { type, pod }: Blocker,
  reader: ClusterReader,
): Remedy | undefined {
  if (workload.kind !== "StatefulSet" || !pod || type === "terminating" || type === "node") return undefined;
  if (upToDatePredicate(workload, reader)(pod) || isBelowPartition(workload, pod)) return undefined;
  const advice = `Delete pod ${pod.metadata.name}: a StatefulSet waits for a broken pod, even once its template is mended.`;
  return { advice, podToDelete: pod };
}

export function remedyFor(workload: Workload, blocker: Blocker, reader: ClusterReader): Remedy | undefined {
  const { type, pod } = blocker;
  if (workload.kind === "StatefulSet" && type === "terminating" && pod && nodeFailureOf(pod, reader))
    return { advice: "A StatefulSet replaces it only once that node is back or has been deleted." };
  return deletionThatUnblocks(workload, blocker, reader);
}
