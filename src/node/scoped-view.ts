// The cluster as a node may see it: its own pods, and the Secrets and ConfigMaps that they name.

import { once } from "node:events";
import { type Change, Informer } from "../informers/informer.ts";
import { Informers } from "../informers/view.ts";
import { configMaps, leases, pods, secrets } from "../model/generated/resources.ts";
import type { Pod } from "../model/generated/types.ts";
import type { Client, ListOptions, WatchEvent } from "../model/interfaces/client.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { configMapsOf, secretsOf } from "../model/kinds/pod-references.ts";
import { StatusError } from "../model/meta/errors.ts";
import { type KubeObject, keyOf } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";

type ListWatcher = Pick<Client, "list" | "watch">;

export interface NodeView {
  readonly client: Client;
  readonly informers: Informers;
  /** Resolves once the informers show the pod's Secrets and ConfigMaps. It is absent if they show the whole cluster. */
  fetchReferences?(pod: Pod): Promise<void>;
}

function narrowed(client: Client, scope: ListOptions): ListWatcher {
  return {
    list: (resource, options) => client.list(resource, { ...options, ...scope }),
    watch: (resource, options, onEvent) => client.watch(resource, { ...options, ...scope }, onEvent),
  };
}

/**
 * The objects of one resource that pods refer to. Each has its own watch, and `source` presents them as a single watch.
 */
class NamedObjects {
  readonly #resource: Resource;
  readonly #namesIn: (pod: Pod) => string[];
  readonly #client: Client;
  readonly #environment: Environment;
  readonly #watched = new Map<string, { informer: Informer<KubeObject>; users: Set<string>; stop: AbortController }>();
  #emit: (event: WatchEvent<KubeObject>) => void = () => {};

  readonly source: ListWatcher = {
    list: async () => ({ metadata: {}, items: [] }),
    watch: async (_resource, { signal }, onEvent) => {
      this.#emit = onEvent as (event: WatchEvent<KubeObject>) => void;
      if (!signal.aborted) await once(signal, "abort");
    },
  };

  constructor(resource: Resource, namesIn: (pod: Pod) => string[], client: Client, environment: Environment) {
    this.#resource = resource;
    this.#namesIn = namesIn;
    this.#client = client;
    this.#environment = environment;
    environment.signal.addEventListener("abort", () => {
      for (const { stop } of this.#watched.values()) stop.abort();
    });
  }

  async fetch(pod: Pod): Promise<void> {
    const { namespace, uid } = pod.metadata;
    const attempts = this.#namesIn(pod).map((name) => {
      const key = keyOf({ namespace, name });
      const watched = this.#watched.get(key) ?? this.#watch(namespace, name);
      this.#watched.set(key, watched);
      watched.users.add(uid);
      return watched.informer.attempt();
    });
    // The pod must wait, or an optional object that could not be read would be treated as missing.
    if ((await Promise.all(attempts)).includes(false)) {
      throw new StatusError(503, "ServiceUnavailable", `the pod's ${this.#resource.plural} cannot be read yet`);
    }
  }

  release({ metadata: { uid } }: Pod): void {
    for (const [key, { informer, users, stop }] of this.#watched) {
      if (!users.delete(uid) || users.size > 0) continue;
      stop.abort();
      this.#watched.delete(key);
      for (const object of informer.objects.all()) this.#emit({ type: "DELETED", object });
    }
  }

  #watch(namespace: string | undefined, name: string) {
    const stop = new AbortController();
    const fieldSelector = `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`;
    const source = narrowed(this.#client, { namespace, fieldSelector });
    const informer = new Informer(source, this.#resource, { ...this.#environment, signal: stop.signal });
    informer.subscribe(({ next, object }: Change<KubeObject>) => {
      if (!stop.signal.aborted) this.#emit({ type: next ? "MODIFIED" : "DELETED", object });
    });
    return { informer, users: new Set<string>(), stop };
  }
}

export function scopedView(client: Client, nodeName: string, environment: Environment): NodeView {
  const ownSecrets = new NamedObjects(secrets, secretsOf, client, environment);
  const ownConfigMaps = new NamedObjects(configMaps, configMapsOf, client, environment);
  const sources = new Map([
    [pods.id, narrowed(client, { fieldSelector: `spec.nodeName=${nodeName}` })],
    [leases.id, narrowed(client, { namespace: "kube-node-lease", fieldSelector: `metadata.name=${nodeName}` })],
    [secrets.id, ownSecrets.source],
    [configMaps.id, ownConfigMaps.source],
  ]);
  const sourceOf = ({ id }: Resource) => sources.get(id) ?? client;
  const informers = new Informers(
    {
      list: (resource, options) => sourceOf(resource).list(resource, options),
      watch: (resource, options, onEvent) => sourceOf(resource).watch(resource, options, onEvent),
    },
    environment,
  );
  informers.of(pods).subscribe(({ next, object }) => {
    if (!next) for (const named of [ownSecrets, ownConfigMaps]) named.release(object);
  });
  return {
    client,
    informers,
    fetchReferences: async (pod) => void (await Promise.all([ownSecrets.fetch(pod), ownConfigMaps.fetch(pod)])),
  };
}
