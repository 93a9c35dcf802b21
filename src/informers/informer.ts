import type { Client, WatchEvent } from "../model/interfaces/client.ts";
import { backoffMs, sleep } from "../model/interfaces/clock.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { hasReason } from "../model/meta/errors.ts";
import { type KubeObject, keyOf, revisionOf } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import { IndexedObjects } from "./indexed-objects.ts";

export interface Change<T> {
  /** The object before the change, or undefined if it is new. */
  readonly previous: T | undefined;
  /** The object after the change, or undefined if it has gone. */
  readonly next: T | undefined;
  /** The same as `next`, or the last state of an object that has gone. */
  readonly object: T;
}

const RETRY_FIRST_MS = 100;
const RETRY_MAX_MS = 10_000;

/** A local copy of one resource, kept current by list and watch. It may lag the server. */
export class Informer<T extends KubeObject> {
  readonly objects = new IndexedObjects<T>();
  /** Resolves once the first list is in, or the informer has stopped. */
  readonly synced: Promise<void>;
  readonly #resource: Resource<T>;
  readonly #environment: Environment;
  readonly #listeners = new Set<(change: Change<T>) => void>();
  readonly #waiters = new Set<{ isMet(): boolean; resolve(): void }>();
  #revision: number | undefined;
  #hasFailed = false;
  #stopped = false;

  constructor(client: Pick<Client, "list" | "watch">, resource: Resource<T>, environment: Environment) {
    this.#resource = resource;
    this.#environment = environment;
    // A resource that the release lacks has no objects, and never will.
    this.#stopped = environment.release.lacks(resource);
    this.synced = this.until(() => this.#revision !== undefined);
    if (!this.#stopped) void this.#listAndWatch(client);
  }

  /** The revision up to which the copy is current. */
  get revision(): number {
    return this.#revision ?? 0;
  }

  /** Waits for the first attempt to list, and returns whether it succeeded. */
  async attempt(): Promise<boolean> {
    await this.until(() => this.#revision !== undefined || this.#hasFailed);
    return this.#revision !== undefined || this.#stopped;
  }

  /** Replays what is already known as additions, then reports each change after it is applied. */
  subscribe(listener: (change: Change<T>) => void): () => void {
    this.#listeners.add(listener);
    for (const object of this.objects.all()) listener({ previous: undefined, next: object, object });
    return () => this.#listeners.delete(listener);
  }

  /** Resolves when the condition holds, or the informer stops. */
  until(isMet: () => boolean): Promise<void> {
    if (this.#stopped || isMet()) return Promise.resolve();
    return new Promise((resolve) => this.#waiters.add({ isMet, resolve }));
  }

  async #listAndWatch(client: Pick<Client, "list" | "watch">): Promise<void> {
    const { clock, signal, reportError, retryMsMax = RETRY_MAX_MS } = this.#environment;
    let mustList = true;
    let failures = 0;
    while (!signal.aborted) {
      try {
        if (mustList) this.#replace(await client.list(this.#resource));
        mustList = false;
        const options = { resourceVersion: String(this.#revision), allowWatchBookmarks: true, signal };
        await client.watch(this.#resource, options, (event) => this.#apply(event));
        failures = 0;
      } catch (error) {
        // NotFound means that the resource itself has gone, as when its CRD is deleted, so none of its objects remain.
        if (hasReason(error, "NotFound")) this.#replace({ metadata: {}, items: [] });
        // A server that has failed may come back restored to an earlier revision, and a watch would not notice.
        mustList = true;
        if (!hasReason(error, "Expired", "Gone", "NotFound") && !signal.aborted && failures === 0)
          reportError(`watching ${this.#resource.id}`, error);
        this.#hasFailed = true;
        this.#resolveWaiters();
        const isRoutine = failures++ === 0 && hasReason(error, "Expired", "Gone");
        if (!isRoutine) await sleep(clock, backoffMs(failures, RETRY_FIRST_MS, retryMsMax), signal);
      }
    }
    this.#stopped = true;
    this.#resolveWaiters();
  }

  #replace({ metadata, items }: { metadata: { resourceVersion?: string }; items: readonly T[] }): void {
    const uids = new Set(items.map((object) => object.metadata.uid));
    const changes: Change<T>[] = [];
    for (const object of this.objects.all()) {
      if (uids.has(object.metadata.uid)) continue;
      this.objects.delete(keyOf(object.metadata));
      changes.push({ previous: object, next: undefined, object });
    }
    for (const object of items) {
      const known = this.objects.get(keyOf(object.metadata));
      if (known?.metadata.resourceVersion === object.metadata.resourceVersion) continue;
      changes.push({ previous: this.objects.set(object), next: object, object });
    }
    this.#revision = Number(metadata.resourceVersion ?? this.revision);
    for (const change of changes) this.#notify(change);
    this.#resolveWaiters();
  }

  #apply({ type, object }: WatchEvent<T>): void {
    this.#revision = revisionOf(object);
    if (type === "DELETED") {
      this.#notify({ previous: this.objects.delete(keyOf(object.metadata)), next: undefined, object });
    } else if (type !== "BOOKMARK") {
      this.#notify({ previous: this.objects.set(object), next: object, object });
    }
    this.#resolveWaiters();
  }

  #notify(change: Change<T>): void {
    for (const listener of this.#listeners) {
      try {
        listener(change);
      } catch (error) {
        this.#environment.reportError(`reacting to ${this.#resource.id} ${keyOf(change.object.metadata)}`, error);
      }
    }
  }

  #resolveWaiters(): void {
    for (const waiter of this.#waiters) {
      if (!this.#stopped && !waiter.isMet()) continue;
      this.#waiters.delete(waiter);
      waiter.resolve();
    }
  }
}
