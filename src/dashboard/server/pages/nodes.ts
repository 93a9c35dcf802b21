import { byNode } from "../../../informers/indexes.ts";
import { nodes, pods } from "../../../model/generated/resources.ts";
import type { Node, Pod, PodSpec } from "../../../model/generated/types.ts";
import { podResources } from "../../../model/kinds/pod-resources.ts";
import { isPodFinished } from "../../../model/kinds/pods.ts";
import { isConditionTrue } from "../../../model/meta/conditions.ts";
import { isSimulatedNode, NODE_DOWN_ANNOTATION } from "../../../model/simulation/annotations.ts";
import { milliOf, unitsOf } from "../../../model/values/quantity.ts";
import type { NodeRow } from "../../protocol.ts";
import type { DashboardReader } from "../reader.ts";
import type { PageContent } from "../update-tracker.ts";
import { tileOf } from "./tiles.ts";

type Requests = Readonly<Record<"milliCpu" | "memoryBytes", number>>;

const knownRequests = new WeakMap<PodSpec, Requests>();
const naturalOrder = new Intl.Collator("en", { numeric: true });

function requestsOf({ spec }: Pod): Requests {
  let requests = knownRequests.get(spec);
  if (!requests) {
    const { cpu, memory } = podResources(spec, "requests");
    requests = { milliCpu: milliOf(cpu), memoryBytes: unitsOf(memory) };
    knownRequests.set(spec, requests);
  }
  return requests;
}

function rowOf(node: Node, podsOnNode: readonly Pod[]): NodeRow {
  const { metadata, spec, status } = node;
  const { allocatable = {} } = status;
  const total = (what: keyof Requests) => podsOnNode.reduce((sum, pod) => sum + requestsOf(pod)[what], 0);
  return {
    name: metadata.name,
    zone: metadata.labels?.["topology.kubernetes.io/zone"],
    isReady: isConditionTrue(status.conditions, "Ready"),
    isCordoned: spec.unschedulable === true,
    isSimulated: isSimulatedNode(node),
    isDown: metadata.annotations?.[NODE_DOWN_ANNOTATION] === "true",
    milliCpu: { requested: total("milliCpu"), allocatable: milliOf(allocatable.cpu) },
    memoryBytes: { requested: total("memoryBytes"), allocatable: unitsOf(allocatable.memory) },
    pods: { requested: podsOnNode.length, allocatable: unitsOf(allocatable.pods) },
  };
}

export function buildNodesPage(reader: DashboardReader): PageContent {
  const { view } = reader;
  const podsOn = (name: string) => view.lookup(pods, byNode, name).filter((pod) => !isPodFinished(pod));
  const rows = view
    .all(nodes)
    .map((node) => rowOf(node, podsOn(node.metadata.name)))
    .sort((a, b) => naturalOrder.compare(a.name, b.name));
  const groups = ["", ...rows.map(({ name }) => name)];
  const tiles = groups.flatMap((name) => podsOn(name).map((pod) => tileOf(pod, reader, name)));
  return { page: { view: "nodes", nodes: rows }, tiles };
}
