import type { Informers } from "../../informers/view.ts";
import { customResourceDefinitions, eventsV1Events } from "../../model/generated/resources.ts";
import type { Client } from "../../model/interfaces/client.ts";
import type { Environment } from "../../model/interfaces/environment.ts";
import type { Resource, ResourceId, Verb } from "../../model/meta/resource.ts";
import { parseResourceId } from "../../model/meta/resource.ts";
import { WorkQueue } from "../../reconcile/work-queue.ts";

const neededVerbs: readonly Verb[] = ["list", "watch", "delete"];
const REDISCOVER_AFTER_MS = 1_000;

/** The stored resources that the server has, one version of each, as CRDs come and go. */
export class ResourceSet {
  current: readonly Resource[] = [];
  readonly #client: Client;
  readonly #informers: Informers;
  readonly #environment: Environment;
  readonly #listeners: ((resource: Resource) => void)[] = [];
  #unlisted: readonly Resource[] = [];
  #started: Promise<void> | undefined;

  constructor(client: Client, informers: Informers, environment: Environment) {
    this.#client = client;
    this.#informers = informers;
    this.#environment = environment;
  }

  /** Calls the listener with each present and future resource, once that resource's objects have been listed. */
  async subscribe(listener: (resource: Resource) => void): Promise<void> {
    this.#started ??= this.#start();
    await this.#started;
    this.#listeners.push(listener);
    for (const resource of this.current) listener(resource);
  }

  async #start(): Promise<void> {
    const definitions = this.#informers.of(customResourceDefinitions);
    await definitions.synced;
    await this.#refresh();
    const queue = new WorkQueue("discovery", this.#environment, async () => {
      await this.#refresh();
      // Discovery may lag behind the CRDs, as when another server established them, so it is repeated until it has them
      // all.
      const isBehind = definitions.objects
        .all()
        .some(
          ({ metadata, spec, status }) =>
            spec.versions.some(({ served }) => served) &&
            status.conditions?.some((each) => each.type === "Established" && each.status === "True") &&
            !this.current.some(({ id }) => id === parseResourceId(metadata.name)),
        );
      return { wakeAtMs: isBehind ? this.#environment.clock.now() + REDISCOVER_AFTER_MS : undefined };
    });
    definitions.subscribe(() => queue.add(""));
    queue.start();
  }

  /** The storage version is preferred, so that a CRD can be deleted when its conversion webhook has gone. */
  #isStorageVersion({ id, version, schemaName }: Resource): boolean {
    const definition = schemaName ? undefined : this.#informers.get(customResourceDefinitions, { name: String(id) });
    return definition?.spec.versions.find(({ storage }) => storage)?.name === version;
  }

  async #refresh(): Promise<void> {
    const found = new Map<ResourceId, Resource>();
    for (const resource of await this.#client.discover()) {
      const isUsable = neededVerbs.every((verb) => resource.verbs.includes(verb)) && resource.id !== eventsV1Events.id;
      if (isUsable && (!found.has(resource.id) || this.#isStorageVersion(resource))) found.set(resource.id, resource);
    }
    const remains = ({ id, version }: Resource) => found.get(id)?.version === version;
    const kept = this.current.filter(remains);
    for (const resource of [...this.current, ...this.#unlisted])
      if (!remains(resource)) this.#informers.forget(resource);
    this.current = kept;
    const fresh = [...found.values()].filter(({ id }) => !kept.some((resource) => resource.id === id));
    await this.#informers.synced(fresh.filter(({ schemaName }) => schemaName));
    // A custom resource whose conversion webhook is down must not hold up the rest, so it is added only once it can be
    // listed.
    const areListed = await Promise.all(fresh.map((resource) => this.#informers.of(resource).attempt()));
    const added = fresh.filter((_, index) => areListed[index]);
    this.#unlisted = fresh.filter((_, index) => !areListed[index]);
    this.current = [...kept, ...added];
    for (const resource of added) for (const listener of this.#listeners) listener(resource);
  }
}
