import type { Pod } from "../../../model/generated/types.ts";
import { podSummaryOf } from "../../../workloads/pod-status.ts";
import type { ClusterReader } from "../../../workloads/reader.ts";
import type { Tile } from "../../protocol.ts";

export function tileOf(pod: Pod, reader: ClusterReader, group: string, revision = 0): Tile {
  const { namespace = "", name } = pod.metadata;
  return { namespace, name, group, revision, ...podSummaryOf(pod, reader) };
}
