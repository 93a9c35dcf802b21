import type { Change } from "../informers/informer.ts";
import type { Node, Pod, PodSpec } from "../model/generated/types.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { mayAwaitResize, reportedSpecOf, withResources } from "../model/kinds/pod-resize.ts";
import { isPodFinished } from "../model/kinds/pods.ts";
import { controllerOf, isDeleting, keyOf } from "../model/meta/object.ts";
import type { NodeRules } from "../model/settings/node-rules.ts";
import { deepEqual } from "../model/values/json.ts";
import { NodeLoad, type Refusal, rejectionOf, resizeRefusalOf, sysctlRefusalOf } from "./admission.ts";

export interface Admitted {
  readonly type: "admitted";
  /** The spec that the pod runs with. It has the former resources while a resize is refused. */
  readonly spec: PodSpec;
  readonly resizeRefusal?: Refusal;
}

export type Allocation =
  | Admitted
  | { readonly type: "rejected"; readonly refusal: Refusal }
  | { readonly type: "undecided"; readonly untilMs: number };

interface NodeAllocations {
  readonly load: NodeLoad;
  /** The keys of the pods whose resize was refused. */
  readonly awaitingRoom: Set<string>;
  pausedUntilMs: number;
}

const containersOf = ({ initContainers = [], containers }: PodSpec) => [...initContainers, ...containers];

function hasSameResources(a: PodSpec, b: PodSpec): boolean {
  if (a.containers === b.containers && a.initContainers === b.initContainers) return true;
  const resourcesOf = (spec: PodSpec) => containersOf(spec).map(({ resources }) => resources);
  return deepEqual(resourcesOf(a), resourcesOf(b));
}

/** What each node has granted to its pods. After a restart, it is read back from the pods' statuses. */
export class Allocations {
  readonly #byNode = new Map<string, NodeAllocations>();
  readonly #wake: (podKey: string) => void;
  readonly #refusalOf: (pod: Pod) => Refusal | undefined;

  /** `wake` is called for a pod whose resize may now fit. `refusalOf` has a node's further reasons to reject a pod. */
  constructor(wake: (podKey: string) => void, refusalOf: (pod: Pod) => Refusal | undefined) {
    this.#wake = wake;
    this.#refusalOf = refusalOf;
  }

  onPodChange({ next, object }: Change<Pod>): void {
    const { metadata, spec, status } = object;
    const nodeName = spec.nodeName ?? "";
    const { load } = this.#of(nodeName);
    if (!next || isPodFinished(next)) {
      if (load.delete(metadata.uid)) this.#retryResizes(nodeName);
    } else if (status.startTime && !load.specs.has(metadata.uid)) {
      load.set(metadata.uid, mayAwaitResize(next) ? reportedSpecOf(next) : spec);
    }
  }

  onNodeChange({ previous, next, object: { metadata } }: Change<Node>): void {
    if (!next && this.#byNode.get(metadata.name)?.load.specs.size === 0) this.#byNode.delete(metadata.name);
    if (!deepEqual(previous?.status.allocatable, next?.status.allocatable)) this.#retryResizes(metadata.name);
  }

  allocate(pod: Pod, node: Node, { clock, release }: Environment, rules: NodeRules): Allocation {
    const { metadata, spec } = pod;
    const allocations = this.#of(node.metadata.name);
    const granted = allocations.load.specs.get(metadata.uid);
    if (granted) return hasSameResources(spec, granted) ? { type: "admitted", spec } : this.#resize(pod, granted, node);
    // A pod that is deleted before it has started takes no room.
    if (isDeleting(pod)) return { type: "admitted", spec };
    const refusal =
      this.#refusalOf(pod) ??
      sysctlRefusalOf(spec, release, rules) ??
      rejectionOf(spec, node, allocations.load, release);
    if (!refusal) {
      allocations.load.set(metadata.uid, spec);
      return { type: "admitted", spec };
    }
    if (controllerOf(pod)) {
      const nowMs = clock.now();
      if (nowMs < allocations.pausedUntilMs) return { type: "undecided", untilMs: allocations.pausedUntilMs };
      allocations.pausedUntilMs = nowMs + rules.rejectionPauseMs;
    }
    return { type: "rejected", refusal };
  }

  #resize({ metadata, spec }: Pod, granted: PodSpec, node: Node): Allocation {
    const { load, awaitingRoom } = this.#of(node.metadata.name);
    const resizeRefusal = resizeRefusalOf(spec, granted, node, load);
    if (!resizeRefusal) {
      load.set(metadata.uid, spec);
      this.#retryResizes(node.metadata.name);
      return { type: "admitted", spec };
    }
    awaitingRoom.add(keyOf(metadata));
    const resourcesOf = (name: string) => containersOf(granted).find((each) => each.name === name)?.resources;
    return { type: "admitted", spec: withResources(spec, resourcesOf), resizeRefusal };
  }

  #retryResizes(nodeName: string): void {
    const awaitingRoom = this.#byNode.get(nodeName)?.awaitingRoom;
    for (const key of awaitingRoom ?? []) this.#wake(key);
    awaitingRoom?.clear();
  }

  #of(nodeName: string): NodeAllocations {
    let allocations = this.#byNode.get(nodeName);
    if (!allocations) {
      allocations = { load: new NodeLoad(), awaitingRoom: new Set(), pausedUntilMs: 0 };
      this.#byNode.set(nodeName, allocations);
    }
    return allocations;
  }
}
