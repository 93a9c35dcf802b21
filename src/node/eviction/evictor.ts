import type { Pod } from "../../model/generated/types.ts";
import { sleep } from "../../model/interfaces/clock.ts";
import type { Environment } from "../../model/interfaces/environment.ts";
import { isPodFinished } from "../../model/kinds/pods.ts";
import { keyOf } from "../../model/meta/object.ts";
import { repeat } from "../repeat.ts";
import type { Shortage } from "./signals.ts";
import {
  chooseVictim,
  type Eviction,
  evictionFor,
  evictionOverLimit,
  hasStorageLimit,
  type Pressure,
  pressureOf,
  type Usage,
} from "./verdicts.ts";

export interface EvictorOptions extends Environment {
  ownPods(): Pod[];
  findShortages(): Promise<Shortage[]>;
  /** What the pods use of the resource that is short, or else of all disks. */
  measure(pods: readonly Pod[], shortage?: Shortage): Promise<Usage[]>;
  /** Removes a pod's containers and files. */
  removePod(pod: Pod): Promise<void>;
  removeUnusedImages(): Promise<void>;
  wake(podKey: string): void;
  onPressureChange(): void;
}

/** A kubelet looks every 10 s, in which a pod could fill the disk that also holds the cluster's state. */
const WATCH_MS = 1_000;
/** containerd measures writable layers this often. Evicting any sooner could pick the wrong pod twice. */
const MEASURE_MS = 10_000;
/** A pressure is reported for this long after its last sign, so that the node's taint does not flap. */
const PRESSURE_HOLD_MS = 300_000;
const STOP_TIMEOUT_MS = 5_000;
const STOP_POLL_MS = 100;

/** Evicts pods when the host runs short of memory or disk, and when they pass their limits on storage. */
export class Evictor {
  pressures: readonly Pressure[] = [];
  readonly #options: EvictorOptions;
  readonly #lastSeenMs = new Map<Pressure, number>();
  /** The evictions of the node's pods, by uid. */
  readonly #evictions = new Map<string, Eviction>();
  #nextReliefMs = 0;

  constructor(options: EvictorOptions) {
    this.#options = options;
  }

  start(): void {
    repeat(this.#options, "watching memory and disk", WATCH_MS, () => this.#watch());
    repeat(this.#options, "checking limits on storage", MEASURE_MS, () => this.#enforceLimits());
  }

  evictionOf({ metadata }: Pod): Eviction | undefined {
    return this.#evictions.get(metadata.uid);
  }

  #candidates(): Pod[] {
    return this.#options.ownPods().filter((pod) => !isPodFinished(pod) && !this.evictionOf(pod));
  }

  async #watch(): Promise<void> {
    const { clock, findShortages, onPressureChange } = this.#options;
    const shortages = await findShortages();
    for (const shortage of shortages) this.#lastSeenMs.set(pressureOf(shortage), clock.now());
    const pressures = [...this.#lastSeenMs].flatMap(([name, atMs]) =>
      clock.now() < atMs + PRESSURE_HOLD_MS ? name : [],
    );
    const hasChanged = pressures.join() !== this.pressures.join();
    this.pressures = pressures;
    if (hasChanged) onPressureChange();
    if (shortages[0] && clock.now() >= this.#nextReliefMs) await this.#relieve(shortages[0]);
  }

  /** Frees what nothing uses and, if that is not enough, evicts one pod. */
  async #relieve(first: Shortage): Promise<void> {
    const { clock, signal, ownPods, removePod, removeUnusedImages, findShortages, measure, reportError } =
      this.#options;
    this.#nextReliefMs = clock.now() + MEASURE_MS;
    if (pressureOf(first) === "DiskPressure") {
      await Promise.all(ownPods().filter(isPodFinished).map(removePod))
        .then(removeUnusedImages)
        .catch((error) => signal.aborted || reportError("freeing disk space", error));
    }
    const [shortage] = await findShortages();
    const victim = shortage && chooseVictim(shortage, await measure(this.#candidates(), shortage));
    if (shortage && victim) await this.#evict(victim.pod, evictionFor(shortage, victim));
  }

  async #enforceLimits(): Promise<void> {
    const { ownPods, measure } = this.#options;
    const uids = new Set(ownPods().map(({ metadata }) => metadata.uid));
    for (const uid of this.#evictions.keys()) if (!uids.has(uid)) this.#evictions.delete(uid);
    const limited = this.#candidates().filter(hasStorageLimit);
    if (limited.length === 0) return;
    const evicting = (await measure(limited)).map((usage) => {
      const eviction = evictionOverLimit(usage);
      return eviction && this.#evict(usage.pod, eviction);
    });
    await Promise.all(evicting);
  }

  /** The pod's files go even if its status cannot be written, as when the full disk is the store's. */
  async #evict(pod: Pod, eviction: Eviction): Promise<void> {
    const { clock, signal, ownPods, wake, removePod } = this.#options;
    const { uid } = pod.metadata;
    // While it was measured, the pod may have finished, or have been evicted for another reason.
    if (!this.#candidates().some(({ metadata }) => metadata.uid === uid)) return;
    this.#evictions.set(uid, eviction);
    wake(keyOf(pod.metadata));
    const deadlineMs = clock.now() + STOP_TIMEOUT_MS;
    const isRunning = () => ownPods().some((each) => each.metadata.uid === uid && !isPodFinished(each));
    while (isRunning() && clock.now() < deadlineMs && !signal.aborted) await sleep(clock, STOP_POLL_MS, signal);
    await removePod(pod);
  }
}
