// Stands in for the programs that place a start's pods, or pass their readiness gates.

import type { Cluster } from "../../cluster/cluster.ts";
import { nodes, pods } from "../../model/generated/resources.ts";
import type { Node, Pod, PodSpec } from "../../model/generated/types.ts";
import { isPodActive } from "../../model/kinds/pods.ts";
import { findCondition, isConditionTrue } from "../../model/meta/conditions.ts";
import { ignoring } from "../../model/meta/errors.ts";
import { controllerOf } from "../../model/meta/object.ts";
import type { SandboxHelper } from "../sandbox/sandbox.ts";
import { suits } from "./node-demands.ts";

export const refusals = ["NotFound", "Conflict", "Invalid", "AlreadyExists", "Forbidden"];

export const isUnplaced = (pod: Pod) => isPodActive(pod) && !pod.spec.schedulingGates && !pod.spec.nodeName;
export const hasDefaultScheduler = ({ spec }: Pod) => spec.schedulerName === "default-scheduler";

/** Is the same for the pods of all revisions of a workload. */
export function workloadKeyOf(pod: Pod): string {
  const { namespace, name, labels } = pod.metadata;
  const owner = controllerOf(pod)?.name ?? name;
  return `${namespace}/${owner.replace(`-${labels?.["pod-template-hash"]}`, "")}`;
}

const takesPods = ({ spec, status }: Node) => !spec.unschedulable && isConditionTrue(status.conditions, "Ready");

export class PlacementStandIns implements SandboxHelper {
  /** The keys of the workloads that no node was enough for at the start, as when they must run beside an unknown pod. */
  readonly placedByHand: Set<string>;
  readonly #cluster: Cluster;
  readonly #schedulers: ReadonlySet<string | undefined>;
  readonly #gates: ReadonlySet<string>;
  readonly #waiting = new Map<string, Pod>();

  /** `running` are the pod specs of the start. */
  constructor(cluster: Cluster, running: readonly PodSpec[], placedByHand: Iterable<string> = []) {
    this.#cluster = cluster;
    this.#schedulers = new Set(running.map(({ schedulerName }) => schedulerName));
    this.#gates = new Set(running.flatMap((spec) => spec.readinessGates ?? []).map((gate) => gate.conditionType));
    this.placedByHand = new Set(placedByHand);
    cluster.informers.of(pods).subscribe(({ next, object }) => {
      if (next && this.#needsHelp(next)) this.#waiting.set(object.metadata.uid, next);
      else this.#waiting.delete(object.metadata.uid);
    });
  }

  get hasWork(): boolean {
    return this.#waiting.size > 0;
  }

  /** Helps one pod, so that the next is placed with that one in view. */
  async work(): Promise<void> {
    const [pod] = this.#waiting.values();
    if (!pod) return;
    this.#waiting.delete(pod.metadata.uid);
    await (pod.spec.nodeName ? this.#passGates(pod) : this.place(pod));
  }

  /** Binds a pod to the node that has the fewest pods of its workload. */
  async place(pod: Pod): Promise<void> {
    const { informers, client } = this.#cluster;
    const key = workloadKeyOf(pod);
    const siblings = informers.all(pods).filter((each) => isPodActive(each) && workloadKeyOf(each) === key);
    const loadOf = ({ metadata }: Node) => siblings.filter(({ spec }) => spec.nodeName === metadata.name).length;
    const [node] = informers
      .all(nodes)
      .filter((each) => takesPods(each) && suits(each, pod.spec))
      .sort((a, b) => loadOf(a) - loadOf(b));
    if (!node) return;
    const { name, namespace } = pod.metadata;
    const binding = { metadata: { name }, target: { kind: nodes.kind, name: node.metadata.name } };
    await client
      .subresource("create", pods, { name, namespace, subresource: "binding" }, binding)
      .catch(ignoring(...refusals));
  }

  #needsHelp(pod: Pod): boolean {
    if (!isUnplaced(pod)) return Boolean(pod.spec.nodeName) && isPodActive(pod) && this.#openGatesOf(pod).length > 0;
    return hasDefaultScheduler(pod)
      ? this.placedByHand.has(workloadKeyOf(pod)) && findCondition(pod.status.conditions, "PodScheduled") !== undefined
      : this.#schedulers.has(pod.spec.schedulerName);
  }

  #openGatesOf({ spec, status }: Pod): string[] {
    const gates = (spec.readinessGates ?? []).map(({ conditionType }) => conditionType);
    return gates.filter((type) => this.#gates.has(type) && !findCondition(status.conditions, type));
  }

  async #passGates(pod: Pod): Promise<void> {
    const conditions = this.#openGatesOf(pod).map((type) => ({ type, status: "True" }));
    const patch = { type: "strategic", body: { status: { conditions } } } as const;
    await this.#cluster.client.patch(pods, pod.metadata, patch, { subresource: "status" }).catch(ignoring(...refusals));
  }
}
