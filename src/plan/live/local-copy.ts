import type { Cluster } from "../../cluster/cluster.ts";
import { nodes, pods } from "../../model/generated/resources.ts";
import type { Node, Pod } from "../../model/generated/types.ts";
import { runtimeOf } from "../../model/kinds/joining.ts";
import type { ClusterCopy } from "../plan-request.ts";
import { simulatedNode, withFixedBehavior } from "./simulated.ts";

/** Copies a cluster of this process, with its settings. Nodes that have an agent of their own become simulated ones. */
export async function copyLocalCluster({ store, clock, client, settings }: Cluster): Promise<ClusterCopy> {
  const served = await client.discover();
  const snapshot = await store.snapshot();
  const allNodes = (snapshot.objects.get(nodes.id) ?? []) as readonly Node[];
  const allPods = (snapshot.objects.get(pods.id) ?? []) as readonly Pod[];
  const replaced = new Set(allNodes.filter(runtimeOf).map(({ metadata }) => metadata.name));
  const objects = new Map([
    ...snapshot.objects,
    [nodes.id, allNodes.map((node) => (replaced.has(node.metadata.name) ? simulatedNode(node) : node))],
    [pods.id, allPods.map((pod) => (replaced.has(pod.spec.nodeName ?? "") ? withFixedBehavior(pod) : pod))],
  ]);
  const hasRealNodes = allNodes.some((node) => (runtimeOf(node) ?? "simulated") !== "simulated");
  return {
    snapshot: { ...snapshot, objects },
    nowMs: clock.now(),
    description: "a copy of this cluster",
    settings: { ...settings, realistic: settings.realistic || hasRealNodes },
    served,
    gaps: hasRealNodes ? ["Real nodes are simulated, so every image is taken to be healthy."] : [],
  };
}
