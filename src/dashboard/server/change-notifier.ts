import type { Cluster } from "../../cluster/cluster.ts";
import {
  controllerRevisions,
  events,
  horizontalPodAutoscalers,
  leases,
  nodes,
} from "../../model/generated/resources.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { workloadResources } from "../../workloads/workload.ts";
import { CauseChains } from "./cause-chains.ts";
import { readerOf } from "./reader.ts";
import { Timelines } from "./timelines.ts";

const shownResources: readonly Resource[] = [
  ...workloadResources,
  controllerRevisions,
  events,
  horizontalPodAutoscalers,
  nodes,
];
/** A write to any other resource may be to a custom object, or to what one owns. Leases change all the time. */
const ignoredWrites = new Set([...shownResources, leases].map(({ id }) => id));

/** Tells the open pages that the cluster has changed. While no page is open, it watches nothing and keeps nothing. */
export class ChangeNotifier {
  readonly timelines = new Timelines();
  readonly chains: CauseChains;
  readonly #cluster: Cluster;
  readonly #listeners = new Set<() => void>();
  #unsubscribes: (() => void)[] = [];

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.chains = new CauseChains(cluster);
  }

  synced(): Promise<void> {
    return this.#cluster.informers.synced(shownResources);
  }

  subscribe(listener: () => void): () => void {
    if (this.#listeners.size === 0) this.#start();
    this.#listeners.add(listener);
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size > 0) return;
      for (const unsubscribe of this.#unsubscribes) unsubscribe();
      this.timelines.clear();
      this.chains.clear();
    };
  }

  #start(): void {
    let isReplaying = true;
    this.#unsubscribes = shownResources.map((resource) =>
      this.#cluster.informers.of(resource).subscribe(({ object, next }) => {
        if (isReplaying) return;
        if (!next) this.timelines.forget(object);
        this.timelines.recordChange(object, readerOf(this.#cluster));
        this.#notify();
      }),
    );
    isReplaying = false;
    this.#unsubscribes.push(
      this.#cluster.records.subscribeToWrites((write) => {
        this.chains.invalidate(write);
        if (!ignoredWrites.has(write.resource)) this.#notify();
      }),
    );
    this.timelines.sampleAll(readerOf(this.#cluster));
  }

  #notify(): void {
    for (const listener of this.#listeners) listener();
  }
}
