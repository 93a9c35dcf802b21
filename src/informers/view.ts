import type { LabelSelector } from "../model/generated/types.ts";
import type { Client } from "../model/interfaces/client.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { matchesSelector } from "../model/meta/label-selector.ts";
import { isControlledBy, type KubeObject, keyOf, type ObjectName } from "../model/meta/object.ts";
import type { Resource, ResourceId } from "../model/meta/resource.ts";
import type { Summary, SummaryType } from "../model/meta/summaries.ts";
import type { Release } from "../model/release/release.ts";
import type { IndexedObjects } from "./indexed-objects.ts";
import { byLabel, byNamespace, byOwnerUid, type Index, labelIndexValue } from "./indexes.ts";
import { Informer } from "./informer.ts";

/** Synchronous reads of the cluster as it was last seen. Lists are fresh arrays, in no promised order. */
export abstract class View {
  abstract readonly release: Release;

  protected abstract objectsOf<T extends KubeObject>(resource: Resource<T>): IndexedObjects<T>;

  get<T extends KubeObject>(resource: Resource<T>, name: ObjectName): T | undefined {
    return this.objectsOf(resource).get(keyOf(name));
  }

  all<T extends KubeObject>(resource: Resource<T>): T[] {
    return this.objectsOf(resource).all();
  }

  size(resource: Resource): number {
    return this.objectsOf(resource).size;
  }

  lookup<T extends KubeObject>(resource: Resource<T>, index: Index<NoInfer<T>>, value: string, limit?: number): T[] {
    return this.objectsOf(resource).lookup(index, value, limit);
  }

  /** See `IndexedObjects.describe`. */
  describe<T extends KubeObject, D>(
    resource: Resource<T>,
    index: Index<NoInfer<T>>,
    value: string,
    basis: readonly unknown[],
    describe: (object: T) => D,
  ): D[] {
    return this.objectsOf(resource).describe(index, value, basis, describe);
  }

  count<T extends KubeObject>(resource: Resource<T>, index: Index<NoInfer<T>>, value: string): number {
    return this.objectsOf(resource).count(index, value);
  }

  inNamespace<T extends KubeObject>(resource: Resource<T>, namespace: string | undefined): T[] {
    return this.lookup(resource, byNamespace, namespace ?? "");
  }

  summary<T extends KubeObject, S extends Summary<T>>(
    resource: Resource<T>,
    namespace: string,
    type: SummaryType<T, S>,
  ): S {
    return this.objectsOf(resource).summaries.of(type, resource, namespace, () =>
      this.inNamespace(resource, namespace),
    );
  }

  controlledBy<T extends KubeObject>(resource: Resource<T>, owner: KubeObject): T[] {
    return this.lookup(resource, byOwnerUid, owner.metadata.uid).filter((object) => isControlledBy(object, owner));
  }

  /** The objects that match a selector. The search starts from the selector's rarest label. */
  select<T extends KubeObject>(
    resource: Resource<T>,
    namespace: string | undefined,
    selector: LabelSelector | null | undefined,
  ): T[] {
    if (!selector) return [];
    const [rarest] = Object.entries(selector.matchLabels ?? {})
      .map(([key, value]) => labelIndexValue(namespace, key, value))
      .sort((a, b) => this.count(resource, byLabel, a) - this.count(resource, byLabel, b));
    const candidates = rarest ? this.lookup(resource, byLabel, rarest) : this.inNamespace(resource, namespace);
    return candidates.filter(({ metadata }) => matchesSelector(metadata.labels, selector));
  }
}

/** One informer per resource, started on first use and shared by all who read it. */
export class Informers extends View {
  readonly release: Release;
  readonly #client: Pick<Client, "list" | "watch">;
  readonly #environment: Environment;
  readonly #running = new Map<ResourceId, { informer: Informer<KubeObject>; stop: AbortController }>();

  constructor(client: Pick<Client, "list" | "watch">, environment: Environment) {
    super();
    this.release = environment.release;
    this.#client = client;
    this.#environment = environment;
    environment.signal.addEventListener("abort", () => {
      for (const { stop } of this.#running.values()) stop.abort();
    });
  }

  of<T extends KubeObject>(resource: Resource<T>): Informer<T> {
    let running = this.#running.get(resource.id);
    if (!running) {
      const stop = new AbortController();
      if (this.#environment.signal.aborted) stop.abort();
      const informer = new Informer<KubeObject>(this.#client, resource, { ...this.#environment, signal: stop.signal });
      running = { informer, stop };
      this.#running.set(resource.id, running);
    }
    return running.informer as unknown as Informer<T>;
  }

  /** Starts the informers of these resources, and waits for their first lists. */
  async synced(resources: readonly Resource[]): Promise<void> {
    await Promise.all(resources.map((resource) => this.of(resource).synced));
  }

  /** The resource's informer, only if someone has started it. */
  running(resource: Resource): Informer<KubeObject> | undefined {
    return this.#running.get(resource.id)?.informer;
  }

  /** Stops the informer of a resource that the server no longer has. */
  forget(resource: Resource): void {
    this.#running.get(resource.id)?.stop.abort();
    this.#running.delete(resource.id);
  }

  protected override objectsOf<T extends KubeObject>(resource: Resource<T>): IndexedObjects<T> {
    return this.of(resource).objects;
  }
}
