import type { View } from "../../informers/view.ts";
import { pods } from "../../model/generated/resources.ts";
import type { Node, Pod } from "../../model/generated/types.ts";
import { type Amounts, amountsOf, requestsOf } from "../../model/kinds/pod-requests.ts";
import { type AffinityTerm, affinityTermsOf, isInGroup, type PodSelection } from "./pod-groups.ts";
import { SelectorIndex } from "./selector-index.ts";

const labelsOf = ({ metadata }: Node) => new Map(Object.entries(metadata.labels ?? {}));

/** A node, its pods and the sum of their requests. */
export class NodeInfo {
  node: Node;
  labels: ReadonlyMap<string, string>;
  allocatable: Amounts;
  readonly pods = new Map<string, Pod>();
  readonly requested = new Map<string, number>();
  podsWithHostPorts: readonly Pod[] = [];
  scoredCpu = 0;
  scoredMemory = 0;

  constructor(node: Node) {
    this.node = node;
    this.labels = labelsOf(node);
    this.allocatable = amountsOf(node.status.allocatable);
  }

  free(resource: string): number {
    return (this.allocatable.get(resource) ?? 0) - (this.requested.get(resource) ?? 0);
  }
}

export type CountByNode = Map<NodeInfo, number>;

interface PlacedAffinityTerm extends AffinityTerm {
  readonly namespace: string;
  readonly podCounts: CountByNode;
}

interface GroupCount {
  readonly group: PodSelection;
  readonly counts: CountByNode;
}

const GROUP_COUNTS_MAX = 256;

function adjust<Key>(counts: Map<Key, number>, key: Key, change: number): void {
  const count = (counts.get(key) ?? 0) + change;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}

/**
 * Running totals of where pods are, so that scheduling one never scans them all. The cache follows the view. During a
 * batch it also holds the pods that the batch has assumed onto nodes.
 */
export class SchedulerCache {
  /** For each pod uid, the node on which its volumes are being prepared. If this is lost, the node is chosen again. */
  readonly pendingVolumeNodes = new Map<string, string>();
  readonly #nodeInfos = new Map<string, NodeInfo>();
  #order: NodeInfo[] | undefined;
  /** The distinct affinity terms of scheduled pods. Replicas have equal terms, so there are few. */
  readonly #affinityTerms = new Map<string, PlacedAffinityTerm>();
  readonly #affinityTermIndex = new SelectorIndex<PlacedAffinityTerm>();
  /** The pod counts of the groups that were last asked about, least recently used first. */
  readonly #groupCounts = new Map<string, GroupCount>();
  readonly #groupCountIndex = new SelectorIndex<GroupCount>();
  readonly #assumed = new Map<Pod, NodeInfo>();

  get nodeInfos(): readonly NodeInfo[] {
    this.#order ??= [...this.#nodeInfos.values()];
    return this.#order;
  }

  /** The affinity terms of scheduled pods that may match this pod. */
  affinityTermsFor(pod: Pod): PlacedAffinityTerm[] {
    return this.#affinityTermIndex.candidatesFor(pod.metadata.labels);
  }

  nodeInfo(name: string | undefined): NodeInfo | undefined {
    return this.#nodeInfos.get(name ?? "");
  }

  isPlaced(pod: Pod): boolean {
    return this.#assumed.has(pod) || (this.nodeInfo(pod.spec.nodeName)?.pods.has(pod.metadata.uid) ?? false);
  }

  setNode(node: Node): NodeInfo {
    const known = this.#nodeInfos.get(node.metadata.name);
    if (known)
      return Object.assign(known, { node, labels: labelsOf(node), allocatable: amountsOf(node.status.allocatable) });
    const nodeInfo = new NodeInfo(node);
    this.#nodeInfos.set(node.metadata.name, nodeInfo);
    this.#order = undefined;
    return nodeInfo;
  }

  removeNode({ metadata: { name } }: Node): void {
    const nodeInfo = this.#nodeInfos.get(name);
    for (const pod of nodeInfo?.pods.values() ?? []) this.removePod(pod, nodeInfo as NodeInfo);
    this.#nodeInfos.delete(name);
    this.#order = undefined;
  }

  /** Adds a pod to a node, replacing any earlier version of the pod. */
  addPod(pod: Pod, nodeInfo: NodeInfo): void {
    this.removePod(pod, nodeInfo);
    nodeInfo.pods.set(pod.metadata.uid, pod);
    this.#count(pod, nodeInfo, 1);
  }

  removePod({ metadata: { uid } }: Pod, nodeInfo: NodeInfo): void {
    const placed = nodeInfo.pods.get(uid);
    if (nodeInfo.pods.delete(uid) && placed) this.#count(placed, nodeInfo, -1);
  }

  assume(pod: Pod, nodeInfo: NodeInfo): void {
    this.#assumed.set(pod, nodeInfo);
    this.addPod(pod, nodeInfo);
  }

  /** Removes the assumed pods. Those whose binding succeeds come back through the view. */
  forgetAssumed(): void {
    for (const [pod, nodeInfo] of this.#assumed) this.removePod(pod, nodeInfo);
    this.#assumed.clear();
  }

  /** How many pods of the group each node has. */
  groupCount(group: PodSelection, view: View): CountByNode {
    const key = JSON.stringify(group);
    const groupCount = this.#groupCounts.get(key) ?? { group, counts: this.#countFromView(group, view) };
    this.#groupCounts.delete(key);
    for (const [oldestKey, oldest] of this.#groupCounts) {
      if (this.#groupCounts.size < GROUP_COUNTS_MAX) break;
      this.#groupCounts.delete(oldestKey);
      this.#groupCountIndex.delete(oldest.group.selector, oldest);
    }
    this.#groupCounts.set(key, groupCount);
    this.#groupCountIndex.add(group.selector, groupCount);
    return groupCount.counts;
  }

  #countFromView(group: PodSelection, view: View): CountByNode {
    const counts: CountByNode = new Map();
    for (const pod of group.namespaces.flatMap((namespace) => view.select(pods, namespace, group.selector))) {
      const nodeInfo = this.nodeInfo(pod.spec.nodeName) ?? this.#assumed.get(pod);
      if (nodeInfo?.pods.has(pod.metadata.uid) && isInGroup(pod, group)) adjust(counts, nodeInfo, 1);
    }
    return counts;
  }

  #count(pod: Pod, nodeInfo: NodeInfo, sign: 1 | -1): void {
    const { requests, scoredCpu, scoredMemory, hostPorts } = requestsOf(pod);
    for (const [name, amount] of requests) adjust(nodeInfo.requested, name, sign * amount);
    nodeInfo.scoredCpu += sign * scoredCpu;
    nodeInfo.scoredMemory += sign * scoredMemory;
    if (hostPorts.length > 0)
      nodeInfo.podsWithHostPorts = [...nodeInfo.pods.values()].filter((each) => requestsOf(each).hostPorts.length > 0);
    for (const { group, counts } of this.#groupCountIndex.candidatesFor(pod.metadata.labels)) {
      if (isInGroup(pod, group)) adjust(counts, nodeInfo, sign);
    }
    for (const affinityTerm of affinityTermsOf(pod)) {
      const { namespace = "" } = pod.metadata;
      const key = namespace + JSON.stringify(affinityTerm);
      const placedTerm = this.#affinityTerms.get(key) ?? { ...affinityTerm, namespace, podCounts: new Map() };
      adjust(placedTerm.podCounts, nodeInfo, sign);
      if (placedTerm.podCounts.size === 0) {
        this.#affinityTerms.delete(key);
        this.#affinityTermIndex.delete(placedTerm.term.labelSelector, placedTerm);
      } else if (!this.#affinityTerms.has(key)) {
        this.#affinityTerms.set(key, placedTerm);
        this.#affinityTermIndex.add(placedTerm.term.labelSelector, placedTerm);
      }
    }
  }
}
