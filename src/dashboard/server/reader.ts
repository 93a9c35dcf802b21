import type { Registry } from "../../api/registry.ts";
import type { Cluster } from "../../cluster/cluster.ts";
import type { View } from "../../informers/view.ts";
import { type ClusterReader, readerOfView } from "../../workloads/reader.ts";

export interface DashboardReader extends ClusterReader {
  readonly view: View;
  /** The API's own copy, for the kinds that have no informer. */
  readonly storage: Cluster["storage"];
  readonly registry: Registry;
}

/** Reads the cluster through the informers that its controllers share. */
export function readerOf({ informers, clock, storage, api }: Cluster): DashboardReader {
  return { ...readerOfView(informers, clock.now()), view: informers, storage, registry: api.registry };
}
