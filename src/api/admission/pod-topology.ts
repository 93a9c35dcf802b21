import { nodes, pods } from "../../model/generated/resources.ts";
import type { Binding, Pod } from "../../model/generated/types.ts";
import { type KubeObject, withMetadata } from "../../model/meta/object.ts";
import type { AdmissionPlugin } from "./plugin.ts";

const copied = ["topology.kubernetes.io/region", "topology.kubernetes.io/zone"];

function nodeNameIn(object: KubeObject): string | undefined {
  if (object.kind === pods.kind) return (object as Pod).spec.nodeName;
  const { target } = object as Binding;
  return target.kind === nodes.kind ? target.name : undefined;
}

/** Gives a pod the region and the zone of its node. A Binding carries them to a pod that exists already. */
export const podTopologyLabels: AdmissionPlugin = {
  concerns: ({ id }, subresource) => id === pods.id && (!subresource || subresource === "binding"),
  mutate({ operation, object }, { storage, release }) {
    if (operation !== "CREATE" || !object || !release.isOn("PodTopologyLabelsAdmission")) return undefined;
    const name = nodeNameIn(object);
    const ofNode = name ? storage.get(nodes, { name })?.metadata.labels : undefined;
    const labels = copied.flatMap((key) => (ofNode?.[key] === undefined ? [] : [[key, ofNode[key]] as const]));
    if (labels.length === 0) return undefined;
    return withMetadata(object, { labels: { ...object.metadata.labels, ...Object.fromEntries(labels) } });
  },
};
