// Stands in for the nodes that the start must have had, and for the programs that place its pods or pass their gates.

import type { Cluster } from "../../cluster/cluster.ts";
import { nodes, pods } from "../../model/generated/resources.ts";
import type { Node, PersistentVolume, Pod, PodSpec } from "../../model/generated/types.ts";
import { matchesNodeSelector } from "../../model/kinds/placement.ts";
import { isPodActive } from "../../model/kinds/pods.ts";
import { findCondition } from "../../model/meta/conditions.ts";
import { ignoring } from "../../model/meta/errors.ts";
import { controllerOf } from "../../model/meta/object.ts";
import type { NodeShape } from "../../model/simulation/controls.ts";
import type { SandboxHelper } from "../sandbox/sandbox.ts";
import { KnownDemands, labelsForTerm, suits } from "./node-demands.ts";

const DEFAULT_SCHEDULER = "default-scheduler";
const refusals = ["NotFound", "Conflict", "Invalid", "AlreadyExists", "Forbidden"];

const schedulingMessageOf = ({ status }: Pod) => findCondition(status.conditions, "PodScheduled")?.message;

function openGatesOf({ spec, status }: Pod): string[] {
  const gates = (spec.readinessGates ?? []).map(({ conditionType }) => conditionType);
  return gates.filter((type) => !findCondition(status.conditions, type));
}

function isWaiting(pod: Pod): boolean {
  if (!isPodActive(pod) || pod.spec.schedulingGates) return false;
  if (pod.spec.nodeName) return openGatesOf(pod).length > 0;
  if (pod.spec.schedulerName !== DEFAULT_SCHEDULER) return true;
  // No node helps a pod that waits for its claim.
  return !/persistentvolumeclaim/i.test(schedulingMessageOf(pod) ?? "persistentvolumeclaim");
}

/** Is the same for the pods of all revisions of a workload. */
function workloadKeyOf(pod: Pod): string {
  const { namespace, name, labels } = pod.metadata;
  const owner = controllerOf(pod)?.name ?? name;
  return `${namespace}/${owner.replace(`-${labels?.["pod-template-hash"]}`, "")}`;
}

export class NodeStandIns implements SandboxHelper {
  /** Whether the earlier manifests are being rolled out. */
  isStart = false;
  readonly added: Node[] = [];
  readonly #cluster: Cluster;
  readonly #usual: readonly Node[];
  readonly #demands: KnownDemands;
  readonly #schedulers: ReadonlySet<string | undefined>;
  readonly #gates: ReadonlySet<string>;
  readonly #waiting = new Map<string, Pod>();
  /** The node that was last added for each workload, until a pod goes there. */
  readonly #unused = new Map<string, Node>();
  /** The workloads that no added node was enough for at the start, as when they must run beside an unknown pod. */
  readonly #placedByHand = new Set<string>();
  /** Whether the start did not fit the usual nodes, so that nothing is known of how many there really are. */
  #lacksRoom = false;

  /** `running` are the pod specs of the start. */
  constructor(cluster: Cluster, usual: readonly Node[], running: readonly PodSpec[]) {
    this.#cluster = cluster;
    this.#usual = usual;
    this.#demands = new KnownDemands(running, usual[0]);
    this.#schedulers = new Set(running.map(({ schedulerName }) => schedulerName));
    this.#gates = new Set(running.flatMap((spec) => spec.readinessGates ?? []).map((gate) => gate.conditionType));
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

  /** Adds a node for each pod spec and each local volume that no node suits. */
  async addPools(specs: readonly PodSpec[], volumes: readonly PersistentVolume[]): Promise<void> {
    for (const { spec } of volumes) {
      const selector = spec.nodeAffinity?.required;
      if (selector && !this.#all.some((node) => matchesNodeSelector(node, selector)))
        await this.#add({ labels: labelsForTerm(selector.nodeSelectorTerms?.[0]) });
    }
    for (const spec of specs) if (!this.#all.some((node) => suits(node, spec))) await this.#addFor(spec);
  }

  /** Helps one pod, because a node that is added for it may take the others too. */
  async work(): Promise<void> {
    const [pod] = this.#waiting.values();
    if (!pod) return;
    this.#waiting.delete(pod.metadata.uid);
    if (pod.spec.nodeName) await this.#passGates(pod);
    else if (pod.spec.schedulerName === DEFAULT_SCHEDULER) await this.#makeRoom(pod);
    else if (this.#schedulers.has(pod.spec.schedulerName))
      await this.#bind(
        pod,
        this.#all.find((node) => suits(node, pod.spec)),
      );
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
    if (unused && this.isStart) this.#placedByHand.add(key);
    if (this.#placedByHand.has(key))
      return this.#bind(pod, unused ?? this.#all.findLast((node) => suits(node, pod.spec)));
    const isUsual = this.#usual.some((node) => suits(node, pod.spec));
    this.#lacksRoom ||= this.isStart && isUsual;
    const node = !unused && (!isUsual || this.#lacksRoom) ? await this.#addFor(pod.spec) : undefined;
    if (node) this.#unused.set(key, node);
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

  async #bind({ metadata: { name, namespace } }: Pod, node: Node | undefined): Promise<void> {
    if (!node) return;
    const binding = { metadata: { name }, target: { kind: nodes.kind, name: node.metadata.name } };
    await this.#cluster.client
      .subresource("create", pods, { name, namespace, subresource: "binding" }, binding)
      .catch(ignoring(...refusals));
  }

  async #passGates(pod: Pod): Promise<void> {
    const conditions = openGatesOf(pod).flatMap((type) => (this.#gates.has(type) ? { type, status: "True" } : []));
    if (conditions.length === 0) return;
    const patch = { type: "strategic", body: { status: { conditions } } } as const;
    await this.#cluster.client.patch(pods, pod.metadata, patch, { subresource: "status" }).catch(ignoring(...refusals));
  }
}
