// The resource metrics API, `metrics.k8s.io`, which upstream leaves to an add-on.
import type { KubeObject, ResourceList } from "../meta/object.ts";
import { defineResource } from "../meta/resource.ts";

type Sample = KubeObject & { readonly timestamp: string; readonly window: string };
export type NodeMetrics = Sample & { readonly usage: ResourceList };
export type PodMetrics = Sample & {
  readonly containers: readonly { readonly name: string; readonly usage: ResourceList }[];
};

const shared = { group: "metrics.k8s.io", version: "v1beta1", singular: "", verbs: ["get", "list"] } as const;
export const nodeMetrics = defineResource<NodeMetrics>({
  ...shared,
  kind: "NodeMetrics",
  plural: "nodes",
  namespaced: false,
});
export const podMetrics = defineResource<PodMetrics>({
  ...shared,
  kind: "PodMetrics",
  plural: "pods",
  namespaced: true,
});
