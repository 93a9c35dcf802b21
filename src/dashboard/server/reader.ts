import type { Cluster } from "../../cluster/cluster.ts";
import type { View } from "../../informers/view.ts";
import { type ClusterReader, readerOfView } from "../../workloads/reader.ts";

export type Observation = ClusterReader & { readonly view: View };

/** Reads the cluster through the informers that its controllers share. */
export function observe({ informers, clock }: Cluster): Observation {
  return { ...readerOfView(informers, clock.now()), view: informers };
}
