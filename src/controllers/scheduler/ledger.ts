import type { View } from "../../informers/view.ts";
import { pods } from "../../model/generated/resources.ts";
import type { ContainerPort, Node, Pod } from "../../model/generated/types.ts";
import { type Amounts, amountsOf, demandOf } from "./demand.ts";
import { isInGroup, type Leaning, leaningsOf, type PodGroup } from "./pod-groups.ts";
import { SelectorIndex } from "./selector-index.ts";

const labelsOf = ({ metadata }: Node) => new Map(Object.entries(metadata.labels ?? {}));

/** A node and what is on it. */
export class Host {
  node: Node;
  labels: ReadonlyMap<string, string>;
  allocatable: Amounts;
  readonly pods = new Map<string, Pod>();
  readonly requested = new Map<string, number>();
  hostPorts: readonly ContainerPort[] = [];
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

export type CountByHost = Map<Host, number>;

interface HeldLeaning extends Leaning {
  readonly namespace: string;
  readonly holders: CountByHost;
}

interface Tally {
  readonly group: PodGroup;
  readonly counts: CountByHost;
}

const TALLIES_MAX = 256;

function adjust<Key>(counts: Map<Key, number>, key: Key, change: number): void {
  const count = (counts.get(key) ?? 0) + change;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}

/**
 * Running totals of where pods are, so that placing one never scans them all. It follows the view, and within a
 * decision also holds the placements that the decision has made so far.
 */
export class Ledger {
  /** By pod uid, the node for which its volumes are being prepared. If this is lost, the node is chosen again. */
  readonly intended = new Map<string, string>();
  readonly #hosts = new Map<string, Host>();
  #order: Host[] | undefined;
  /** The affinity terms of placed pods. Replicas hold equal ones, so there are few. */
  readonly #leanings = new Map<string, HeldLeaning>();
  readonly #leaningIndex = new SelectorIndex<HeldLeaning>();
  /** The groups that were last asked about, least recent first. */
  readonly #tallies = new Map<string, Tally>();
  readonly #tallyIndex = new SelectorIndex<Tally>();
  readonly #assumed = new Map<Pod, Host>();

  get hosts(): readonly Host[] {
    this.#order ??= [...this.#hosts.values()];
    return this.#order;
  }

  /** The terms of placed pods that may be about this one. */
  leaningsNear(pod: Pod): HeldLeaning[] {
    return this.#leaningIndex.candidatesFor(pod.metadata.labels);
  }

  host(name: string | undefined): Host | undefined {
    return this.#hosts.get(name ?? "");
  }

  isPlaced(pod: Pod): boolean {
    return this.#assumed.has(pod) || (this.host(pod.spec.nodeName)?.pods.has(pod.metadata.uid) ?? false);
  }

  setNode(node: Node): Host {
    const known = this.#hosts.get(node.metadata.name);
    if (known)
      return Object.assign(known, { node, labels: labelsOf(node), allocatable: amountsOf(node.status.allocatable) });
    const host = new Host(node);
    this.#hosts.set(node.metadata.name, host);
    this.#order = undefined;
    return host;
  }

  removeNode({ metadata: { name } }: Node): void {
    const host = this.#hosts.get(name);
    for (const pod of host?.pods.values() ?? []) this.lift(pod, host as Host);
    this.#hosts.delete(name);
    this.#order = undefined;
  }

  /** Replaces any version of the pod that is there. */
  place(pod: Pod, host: Host): void {
    this.lift(pod, host);
    host.pods.set(pod.metadata.uid, pod);
    this.#count(pod, host, 1);
  }

  lift({ metadata: { uid } }: Pod, host: Host): void {
    const placed = host.pods.get(uid);
    if (host.pods.delete(uid) && placed) this.#count(placed, host, -1);
  }

  assume(pod: Pod, host: Host): void {
    this.#assumed.set(pod, host);
    this.place(pod, host);
  }

  /** The view will bring back those whose binding succeeds. */
  forgetAssumed(): void {
    for (const [pod, host] of this.#assumed) this.lift(pod, host);
    this.#assumed.clear();
  }

  /** How many pods of the group each host has. */
  tally(group: PodGroup, view: View): CountByHost {
    const key = JSON.stringify(group);
    const tally = this.#tallies.get(key) ?? { group, counts: this.#countAfresh(group, view) };
    this.#tallies.delete(key);
    for (const [oldestKey, oldest] of this.#tallies) {
      if (this.#tallies.size < TALLIES_MAX) break;
      this.#tallies.delete(oldestKey);
      this.#tallyIndex.delete(oldest.group.selector, oldest);
    }
    this.#tallies.set(key, tally);
    this.#tallyIndex.add(group.selector, tally);
    return tally.counts;
  }

  #countAfresh(group: PodGroup, view: View): CountByHost {
    const counts: CountByHost = new Map();
    for (const pod of group.namespaces.flatMap((namespace) => view.select(pods, namespace, group.selector))) {
      const host = this.host(pod.spec.nodeName) ?? this.#assumed.get(pod);
      if (host?.pods.has(pod.metadata.uid) && isInGroup(pod, group)) adjust(counts, host, 1);
    }
    return counts;
  }

  #count(pod: Pod, host: Host, sign: 1 | -1): void {
    const { requests, scoredCpu, scoredMemory, hostPorts } = demandOf(pod);
    for (const [name, amount] of requests) adjust(host.requested, name, sign * amount);
    host.scoredCpu += sign * scoredCpu;
    host.scoredMemory += sign * scoredMemory;
    if (hostPorts.length > 0) host.hostPorts = [...host.pods.values()].flatMap((each) => demandOf(each).hostPorts);
    for (const { group, counts } of this.#tallyIndex.candidatesFor(pod.metadata.labels)) {
      if (isInGroup(pod, group)) adjust(counts, host, sign);
    }
    for (const leaning of leaningsOf(pod)) {
      const { namespace = "" } = pod.metadata;
      const key = namespace + JSON.stringify(leaning);
      const held = this.#leanings.get(key) ?? { ...leaning, namespace, holders: new Map() };
      adjust(held.holders, host, sign);
      if (held.holders.size === 0) {
        this.#leanings.delete(key);
        this.#leaningIndex.delete(held.term.labelSelector, held);
      } else if (!this.#leanings.has(key)) {
        this.#leanings.set(key, held);
        this.#leaningIndex.add(held.term.labelSelector, held);
      }
    }
  }
}
