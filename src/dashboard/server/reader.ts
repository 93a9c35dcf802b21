import type { Cluster } from "../../cluster/cluster.ts";
import type { View } from "../../informers/view.ts";
import { type ClusterReader, readerOfView } from "../../workloads/reader.ts";

export type DashboardReader = ClusterReader & { readonly view: View };

/** Reads the cluster through the informers that its controllers share. */
export function readerOf({ informers, clock }: Cluster): DashboardReader {
  return { ...readerOfView(informers, clock.now()), view: informers };
}
