// Stands in for the nodes that the start must have had.

import type { Cluster } from "../../cluster/cluster.ts";
import { pods } from "../../model/generated/resources.ts";
import type { Node, PersistentVolume, Pod, PodSpec } from "../../model/generated/types.ts";
import { matchesNodeSelector } from "../../model/kinds/placement.ts";
import { findCondition } from "../../model/meta/conditions.ts";
import { ignoring } from "../../model/meta/errors.ts";
import { controllerOf } from "../../model/meta/object.ts";
import type { NodeShape } from "../../model/simulation/controls.ts";
import type { SandboxHelper } from "../sandbox/sandbox.ts";
import { KnownDemands, labelsForTerm, needsOnlyRoom, nodesFilledBy, suits } from "./node-demands.ts";
import { hasDefaultScheduler, isUnplaced, type PlacementStandIns, refusals, workloadKeyOf } from "./placements.ts";

const HOSTNAME = "kubernetes.io/hostname";

const schedulingMessageOf = ({ status }: Pod) => findCondition(status.conditions, "PodScheduled")?.message;

/** No node helps a pod that waits for its claim. */
const isWaiting = (pod: Pod) =>
  isUnplaced(pod) &&
  hasDefaultScheduler(pod) &&
  !/persistentvolumeclaim/i.test(schedulingMessageOf(pod) ?? "persistentvolumeclaim");

export class NodeStandIns implements SandboxHelper {
  /** Whether the earlier manifests are being rolled out. */
  isStart = false;
  readonly added: Node[] = [];
  readonly #cluster: Cluster;
  readonly #usual: readonly Node[];
  readonly #demands: KnownDemands;
  readonly #placements: PlacementStandIns;
  readonly #waiting = new Map<string, Pod>();
  /** The node that was last added for each workload, until a pod goes there. */
  readonly #unused = new Map<string, Node>();
  /** Whether the start did not fit the usual nodes, so that nothing is known of how many there really are. */
  #lacksRoom = false;

  /** `running` are the pod specs of the start. */
  constructor(cluster: Cluster, usual: readonly Node[], running: readonly PodSpec[], placements: PlacementStandIns) {
    this.#cluster = cluster;
    this.#usual = usual;
    this.#demands = new KnownDemands(running, usual[0]);
    this.#placements = placements;
    cluster.informers.of(pods).subscribe(({ next, object }) => {
      if (next && isWaiting(next)) this.#waiting.set(object.metadata.uid, next);
      else this.#waiting.delete(object.metadata.uid);
      if (!object.spec.nodeName || controllerOf(object)?.kind === "DaemonSet") return;
      for (const [key, { metadata }] of this.#unused)
        if (metadata.name === object.spec.nodeName) this.#unused.delete(key);
    });
  }

  get hasWork(): boolean {
    return this.#waiting.size > 0;
  }

  /** Adds a node for each local volume, and `poolSize` nodes for each pod spec, that no node suits. */
  async addPools(specs: readonly PodSpec[], volumes: readonly PersistentVolume[], poolSize = 1): Promise<void> {
    for (const { spec } of volumes) {
      const selector = spec.nodeAffinity?.required;
      if (selector && !this.#all.some((node) => matchesNodeSelector(node, selector)))
        await this.#add({ labels: labelsForTerm(selector.nodeSelectorTerms?.[0]) });
    }
    for (const spec of specs) if (!this.#all.some((node) => suits(node, spec))) await this.#addPool(spec, poolSize);
  }

  /** Helps one pod, because a node that is added for it may take the others too. */
  async work(): Promise<void> {
    const [pod] = this.#waiting.values();
    if (!pod) return;
    this.#waiting.delete(pod.metadata.uid);
    await this.#makeRoom(pod);
  }

  get #all(): Node[] {
    return [...this.#usual, ...this.added];
  }

  async #makeRoom(pod: Pod): Promise<void> {
    // A DaemonSet's pod is tied to its node, so another node would only give it another pod.
    if (controllerOf(pod)?.kind === "DaemonSet") return;
    // The scheduler is about to try the pod again, on the nodes that have been added since.
    if (Number(/^0\/(\d+) nodes/.exec(schedulingMessageOf(pod) ?? "")?.[1]) < this.#all.length) return;
    const key = workloadKeyOf(pod);
    const unused = this.#unused.get(key);
    if (unused && this.isStart) this.#placements.placedByHand.add(key);
    if (this.#placements.placedByHand.has(key)) return this.#placements.place(pod);
    const isUsual = this.#usual.some((node) => suits(node, pod.spec));
    this.#lacksRoom ||= this.isStart && isUsual;
    const node = !unused && (!isUsual || this.#lacksRoom) ? await this.#addFor(pod.spec) : undefined;
    if (!node) return;
    this.#unused.set(key, node);
    if (isUsual) await this.#addRoomForOthers(node);
  }

  /** Each new node makes the scheduler try every waiting pod again, so those that are sure to be filled come together. */
  async #addRoomForOthers(first: Node): Promise<void> {
    const specs = [...this.#waiting.values()]
      .map(({ spec }) => spec)
      .filter(needsOnlyRoom)
      .filter((spec) => suits(first, spec));
    const [spec] = specs;
    if (!spec) return;
    for (let count = Math.floor(nodesFilledBy(specs, first)); count > 1; count--) await this.#addFor(spec);
  }

  /** The nodes take turns at the values that the spec allows, such as its zones. No host is added twice. */
  async #addPool(spec: PodSpec, size: number): Promise<void> {
    for (let turn = 0; turn < size; turn++) {
      const shape = this.#demands.shapeFor(spec, this.#nextName, turn);
      const host = shape?.labels?.[HOSTNAME];
      const isTaken = host !== undefined && this.added.some(({ metadata }) => metadata.labels?.[HOSTNAME] === host);
      if (shape && !(turn > 0 && isTaken)) await this.#add(shape, spec.nodeName);
    }
  }

  #addFor(spec: PodSpec): Promise<Node | undefined> | undefined {
    const shape = this.#demands.shapeFor(spec, this.#nextName);
    return shape && this.#add(shape, spec.nodeName);
  }

  get #nextName(): string {
    return `stand-in-${this.added.length}`;
  }

  async #add(shape: NodeShape, name = this.#nextName): Promise<Node | undefined> {
    const node = await this.#cluster.simulation.addNode(name, shape).catch(ignoring(...refusals));
    if (node) this.added.push(node);
    return node;
  }
}
