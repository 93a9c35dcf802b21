import type { Pod } from "../../model/generated/types.ts";
import { revisionOf } from "../../model/meta/object.ts";
import { priorityOf } from "./preemption.ts";

const dependsOnOtherPods = ({ spec }: Pod) => Boolean(spec.affinity?.podAffinity ?? spec.topologySpreadConstraints);

/**
 * The pods that have no node. As upstream, each is in one of three states. An active pod is tried in the next pass. An
 * unschedulable pod waits for a change that could make it fit. A pod whose write was refused waits out its back-off.
 */
export class SchedulingQueue {
  /** Keyed by priority, which a pod never changes, and then by uid in order of arrival. */
  readonly #active = new Map<number, Map<string, Pod>>();
  readonly #unschedulable = new Map<string, Pod>();
  readonly #backingOff = new Map<string, { pod: Pod; retryAtMs: number }>();
  /** The uids of the unschedulable pods that the placement of another pod could help. */
  readonly #awaitingOtherPods = new Set<string>();
  /** Nominated pods join every pass even when unschedulable, because they hold room against lower priorities. */
  readonly #nominated = new Map<string, Pod>();
  /** For each uid, the revision of the write that made an unschedulable pod active again. */
  readonly #activatedBy = new Map<string, number>();

  get hasActive(): boolean {
    return this.#active.size > 0;
  }

  /** When the first back-off ends, or infinity. */
  get nextRetryAtMs(): number {
    let firstMs = Number.POSITIVE_INFINITY;
    for (const { retryAtMs } of this.#backingOff.values()) firstMs = Math.min(firstMs, retryAtMs);
    return firstMs;
  }

  /** The revision of the write that led to this attempt to schedule the pod. */
  triggerOf(pod: Pod): number {
    return this.#activatedBy.get(pod.metadata.uid) ?? revisionOf(pod);
  }

  /** Adds a pod or takes its new version. `hasChanged` says that its spec or labels did, so that it may fit now. */
  set(pod: Pod, hasChanged: boolean): void {
    const { uid } = pod.metadata;
    const backoff = this.#backingOff.get(uid);
    if (backoff) {
      backoff.pod = pod;
      return;
    }
    if (hasChanged) this.#activate(uid, revisionOf(pod));
    if (this.#unschedulable.has(uid)) this.#unschedulable.set(uid, pod);
    else this.#enqueue(pod);
    if (pod.status.nominatedNodeName) this.#nominated.set(uid, pod);
    else this.#nominated.delete(uid);
  }

  delete(pod: Pod): void {
    const { uid } = pod.metadata;
    this.#dequeue(pod);
    this.#unschedulable.delete(uid);
    this.#backingOff.delete(uid);
    this.#awaitingOtherPods.delete(uid);
    this.#nominated.delete(uid);
    this.#activatedBy.delete(uid);
  }

  /** Call this only once the pod's status says why it waits, since that write may fail and need another pass. */
  markUnschedulable(pod: Pod): void {
    const { uid } = pod.metadata;
    this.#dequeue(pod);
    this.#unschedulable.set(uid, pod);
    if (dependsOnOtherPods(pod)) this.#awaitingOtherPods.add(uid);
  }

  backOff(pod: Pod, retryAtMs: number): void {
    this.delete(pod);
    this.#backingOff.set(pod.metadata.uid, { pod, retryAtMs });
  }

  activateBackedOff(nowMs: number): void {
    for (const [uid, { pod, retryAtMs }] of this.#backingOff) {
      if (retryAtMs > nowMs) continue;
      this.#backingOff.delete(uid);
      this.set(pod, false);
    }
  }

  activateUnschedulable(trigger?: number): void {
    for (const uid of this.#unschedulable.keys()) this.#activate(uid, trigger);
  }

  activateThoseAwaitingOtherPods(trigger: number): void {
    for (const uid of this.#awaitingOtherPods) this.#activate(uid, trigger);
  }

  /** The pods for the next pass, by priority and then in order of arrival. */
  next(countMax: number): Pod[] {
    const wanted = countMax + this.#nominated.size;
    const chosen = new Set(this.#nominated.values());
    for (const [, queue] of [...this.#active].sort(([a], [b]) => b - a)) {
      for (const pod of queue.values()) {
        if (chosen.size >= wanted) break;
        chosen.add(pod);
      }
    }
    return [...chosen].sort((a, b) => priorityOf(b) - priorityOf(a));
  }

  #enqueue(pod: Pod): void {
    const priority = priorityOf(pod);
    this.#active.set(priority, (this.#active.get(priority) ?? new Map<string, Pod>()).set(pod.metadata.uid, pod));
  }

  #dequeue(pod: Pod): void {
    const queue = this.#active.get(priorityOf(pod));
    if (queue?.delete(pod.metadata.uid) && queue.size === 0) this.#active.delete(priorityOf(pod));
  }

  #activate(uid: string, trigger: number | undefined): void {
    const pod = this.#unschedulable.get(uid);
    if (!pod) return;
    this.#unschedulable.delete(uid);
    this.#awaitingOtherPods.delete(uid);
    if (trigger !== undefined) this.#activatedBy.set(uid, trigger);
    this.#enqueue(pod);
  }
}
