// Usage of simulated pods comes from their annotations, and a node's is the sum of its pods'. A real node measures.
import { nodes, pods } from "../../../model/generated/resources.ts";
import type { Pod } from "../../../model/generated/types.ts";
import { compareText } from "../../../model/json.ts";
import { type NodeMetrics, nodeMetrics, type PodMetrics, podMetrics } from "../../../model/metrics.ts";
import { type KubeObject, keyOf, type ResourceList } from "../../../model/object.ts";
import { addResources } from "../../../model/pod-resources.ts";
import { canonicalQuantity } from "../../../model/quantity.ts";
import type { Resource } from "../../../model/resource.ts";
import { settingOf } from "../../../model/simulation.ts";
import { formatTime } from "../../../model/time.ts";
import { nameColumn } from "../../columns.ts";
import { type Column, defineKind, type Kind, type KindDefinition } from "../../kind.ts";

const idle: ResourceList = { cpu: "0", memory: "0" };
const isRunning = ({ status }: Pod) => status.phase === "Running";
const byKey = (a: KubeObject, b: KubeObject) => compareText(keyOf(a.metadata), keyOf(b.metadata));

function usageOf(pod: Pod): ResourceList {
  const amount = (name: "cpu" | "memory") => canonicalQuantity(settingOf(pod, name) ?? "0") ?? "0";
  return { cpu: amount("cpu"), memory: amount("memory") };
}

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
): Kind {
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

export const metricsKinds: readonly Kind[] = [
  metricsKind(
    nodeMetrics,
    ({ usage }) => usage,
    ({ storage, clock, nodes: gatewayOf }) => {
      const totals = new Map<string | undefined, ResourceList>();
      for (const pod of storage.list(pods)) {
        if (isRunning(pod))
          totals.set(pod.spec.nodeName, addResources(totals.get(pod.spec.nodeName) ?? idle, usageOf(pod)));
      }
      return [...storage.list(nodes)].sort(byKey).map((node) => ({
        ...sampleOf(nodeMetrics, node, clock.now()),
        usage: gatewayOf(node.metadata.name).nodeUsage?.() ?? totals.get(node.metadata.name) ?? idle,
      }));
    },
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
          // The annotations speak for the whole pod, so its first container has it all.
          containers: pod.spec.containers.map(({ name }, index) => ({
            name,
            usage: gatewayOf(pod.spec.nodeName).containerUsage?.(pod, name) ?? (index === 0 ? usageOf(pod) : idle),
          })),
        })),
  ),
];
