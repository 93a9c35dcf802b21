// Usage comes from each node: a real one measures it, and a simulated one says what its pods' behaviours state.
import { nodes, pods } from "../../../model/generated/resources.ts";
import type { Pod } from "../../../model/generated/types.ts";
import { type NodeMetrics, nodeMetrics, type PodMetrics, podMetrics } from "../../../model/kinds/metrics.ts";
import { addResources } from "../../../model/kinds/pod-resources.ts";
import { type KubeObject, keyOf, type ResourceList } from "../../../model/meta/object.ts";
import type { Resource } from "../../../model/meta/resource.ts";
import { compareText } from "../../../model/values/json.ts";
import { formatTime } from "../../../model/values/time.ts";
import { nameColumn } from "../../columns.ts";
import { type Column, defineKind, type KindDefinition, type KindSource } from "../../kind.ts";

const idle: ResourceList = { cpu: "0", memory: "0" };
const isRunning = ({ status }: Pod) => status.phase === "Running";
const byKey = (a: KubeObject, b: KubeObject) => compareText(keyOf(a.metadata), keyOf(b.metadata));

function sampleOf(
  { kind, apiVersion }: Resource,
  { metadata: { name, namespace, labels } }: KubeObject,
  nowMs: number,
) {
  const timestamp = formatTime(nowMs);
  const metadata = { name, namespace, creationTimestamp: timestamp, labels } as KubeObject["metadata"];
  return { kind, apiVersion, metadata, timestamp, window: "15s" };
}

function metricsKind<T extends NodeMetrics | PodMetrics>(
  resource: Resource<T>,
  total: (sample: T) => ResourceList,
  computeAll: KindDefinition<T>["computeAll"],
): KindSource {
  const amountColumn = (name: string): Column<T> => ({
    name,
    format: "quantity",
    cell: (sample) => total(sample)[name] ?? "0",
  });
  const type = { group: resource.group, version: resource.version, kind: resource.kind };
  const id = `io.k8s.metrics.pkg.apis.metrics.v1beta1.${resource.kind}`;
  return defineKind<T>({
    resource,
    schema: { type: "struct", name: resource.kind, fields: new Map(), atomic: false },
    computeAll,
    columns: [
      nameColumn,
      amountColumn("cpu"),
      amountColumn("memory"),
      { name: "Window", format: "duration", cell: ({ window }) => window },
    ],
    publish(definitions) {
      const object = definitions.add(id, { type: "object", "x-kubernetes-group-version-kind": [type] });
      return {
        object,
        list: definitions.add(`${id}List`, { type: "object", properties: { items: { type: "array", items: object } } }),
      };
    },
  });
}

export const metricsKinds: readonly KindSource[] = [
  metricsKind(
    nodeMetrics,
    ({ usage }) => usage,
    ({ storage, clock, nodes: gatewayOf }) =>
      [...storage.list(nodes)].sort(byKey).map((node) => ({
        ...sampleOf(nodeMetrics, node, clock.now()),
        usage: gatewayOf(node.metadata.name).nodeUsage?.() ?? idle,
      })),
  ),
  metricsKind(
    podMetrics,
    ({ containers }) => containers.reduce((sum, { usage }) => addResources(sum, usage), idle),
    ({ storage, clock, request, nodes: gatewayOf }) =>
      [...storage.list(pods, request.namespace)]
        .filter(isRunning)
        .sort(byKey)
        .map((pod) => ({
          ...sampleOf(podMetrics, pod, clock.now()),
          containers: pod.spec.containers.map(({ name }) => ({
            name,
            usage: gatewayOf(pod.spec.nodeName).containerUsage?.(pod, name) ?? idle,
          })),
        })),
  ),
];
