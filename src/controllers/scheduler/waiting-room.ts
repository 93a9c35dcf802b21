import type { Pod } from "../../model/generated/types.ts";
import { priorityOf } from "./preemption.ts";

const dependsOnOtherPods = ({ spec }: Pod) => Boolean(spec.affinity?.podAffinity ?? spec.topologySpreadConstraints);

/** Pods that have no node. One that fitted nowhere is parked until something changes that could help it. */
export class WaitingRoom {
  /** By priority, which a pod never changes, and then by uid in order of arrival. */
  readonly #ready = new Map<number, Map<string, Pod>>();
  readonly #parked = new Map<string, Pod>();
  /** The parked pods that another pod's arrival could help. */
  readonly #companyWanted = new Set<string>();
  /** Pods with a nomination come along even when parked, because they hold room against lesser pods. */
  readonly #nominated = new Map<string, Pod>();

  get hasReady(): boolean {
    return this.#ready.size > 0;
  }

  admit(pod: Pod, hasChanged: boolean): void {
    const { uid } = pod.metadata;
    if (hasChanged) this.#unpark(uid);
    if (this.#parked.has(uid)) this.#parked.set(uid, pod);
    else this.#enqueue(pod);
    if (pod.status.nominatedNodeName) this.#nominated.set(uid, pod);
    else this.#nominated.delete(uid);
  }

  dismiss(pod: Pod): void {
    const { uid } = pod.metadata;
    this.#unpark(uid);
    this.#dequeue(pod);
    this.#nominated.delete(uid);
  }

  /** Only once its status says why it waits, in case writing that fails. */
  park(pod: Pod): void {
    const { uid } = pod.metadata;
    this.#dequeue(pod);
    this.#parked.set(uid, pod);
    if (dependsOnOtherPods(pod)) this.#companyWanted.add(uid);
  }

  unparkAll(): void {
    for (const uid of this.#parked.keys()) this.#unpark(uid);
  }

  unparkThoseWantingCompany(): void {
    for (const uid of this.#companyWanted) this.#unpark(uid);
  }

  /** By priority, and then in order of arrival. */
  next(countMax: number): Pod[] {
    const wanted = countMax + this.#nominated.size;
    const chosen = new Set(this.#nominated.values());
    for (const [, queue] of [...this.#ready].sort(([a], [b]) => b - a)) {
      for (const pod of queue.values()) {
        if (chosen.size >= wanted) break;
        chosen.add(pod);
      }
    }
    return [...chosen].sort((a, b) => priorityOf(b) - priorityOf(a));
  }

  #enqueue(pod: Pod): void {
    const priority = priorityOf(pod);
    this.#ready.set(priority, (this.#ready.get(priority) ?? new Map<string, Pod>()).set(pod.metadata.uid, pod));
  }

  #dequeue(pod: Pod): void {
    const queue = this.#ready.get(priorityOf(pod));
    if (queue?.delete(pod.metadata.uid) && queue.size === 0) this.#ready.delete(priorityOf(pod));
  }

  #unpark(uid: string): void {
    const pod = this.#parked.get(uid);
    if (!pod) return;
    this.#parked.delete(uid);
    this.#companyWanted.delete(uid);
    this.#enqueue(pod);
  }
}
