import type { Pod } from "../../model/generated/types.ts";
import { priorityOf } from "./preemption.ts";

const dependsOnOtherPods = ({ spec }: Pod) => Boolean(spec.affinity?.podAffinity ?? spec.topologySpreadConstraints);

/** Pods that have no node. One that fitted nowhere is parked until something changes that could help it. */
export class WaitingRoom {
  readonly #ready = new Map<string, Pod>();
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
    (this.#parked.has(uid) ? this.#parked : this.#ready).set(uid, pod);
    if (pod.status.nominatedNodeName) this.#nominated.set(uid, pod);
    else this.#nominated.delete(uid);
  }

  dismiss({ metadata: { uid } }: Pod): void {
    this.#unpark(uid);
    this.#ready.delete(uid);
    this.#nominated.delete(uid);
  }

  /** Only once its status says why it waits, in case writing that fails. */
  park(pod: Pod): void {
    const { uid } = pod.metadata;
    this.#ready.delete(uid);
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
    const all = [...new Set([...this.#nominated.values(), ...this.#ready.values()])];
    return all.sort((a, b) => priorityOf(b) - priorityOf(a)).slice(0, countMax + this.#nominated.size);
  }

  #unpark(uid: string): void {
    const pod = this.#parked.get(uid);
    if (!pod) return;
    this.#parked.delete(uid);
    this.#companyWanted.delete(uid);
    this.#ready.set(uid, pod);
  }
}
