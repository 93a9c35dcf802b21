import type { Index } from "../../../informers/indexes.ts";
import { type Change, Informer } from "../../../informers/informer.ts";
import type { Informers } from "../../../informers/view.ts";
import { customResourceDefinitions, namespaces } from "../../../model/generated/resources.ts";
import type { CustomResourceDefinition, Pod } from "../../../model/generated/types.ts";
import type { Client } from "../../../model/interfaces/client.ts";
import type { Environment } from "../../../model/interfaces/environment.ts";
import { isEstablished } from "../../../model/kinds/custom-resources.ts";
import { controllerOf, type KubeObject, keyOf } from "../../../model/meta/object.ts";
import { defineResource, type Resource } from "../../../model/meta/resource.ts";
import { type ConfigName, configNamedBy, creatorAnnotations } from "../../../model/simulation/generated-config.ts";
import type { JsonObject } from "../../../model/values/json.ts";
import type { Creators } from "../../references.ts";
import { noteFinishedJob } from "./finished-jobs.ts";

const JOBS_REMEMBERED_MAX = 1_000;

const indexValue = (namespace: string | undefined, { kind, name }: ConfigName) => `${namespace ?? ""} ${kind} ${name}`;

const byNamedConfig: Index<KubeObject> = {
  dependsOn: (object) => (object as JsonObject).spec,
  valuesOf: (object) => [
    ...new Set(configNamedBy(object as JsonObject).map((each) => indexValue(object.metadata.namespace, each))),
  ],
};

/** The storage version is preferred, because reading it needs no conversion webhook. */
function resourceOf(definition: CustomResourceDefinition): Resource | undefined {
  const { group, names, scope, versions } = definition.spec;
  const served = isEstablished(definition) ? versions.filter((each) => each.served) : [];
  const version = (served.find(({ storage }) => storage) ?? served[0])?.name;
  if (!version) return undefined;
  return defineResource({ singular: "", ...names, group, version, namespaced: scope === "Namespaced" });
}

/** Finds the simulated Job or the custom object that stands for a missing object. It watches nothing until asked. */
export class SimulatedCreators implements Creators {
  readonly #client: Client;
  readonly #informers: Informers;
  readonly #environment: Environment;
  readonly #custom = new Map<string, { version: string; informer: Informer<KubeObject>; stop: AbortController }>();
  /** The uids of Jobs, so that one with many pods is looked into once. */
  readonly #notedJobs = new Set<string>();
  #onChange: (change: Change<KubeObject>, namespace: string | undefined) => void = () => {};
  #watching: Promise<void> | undefined;

  constructor(client: Client, informers: Informers, environment: Environment) {
    this.#client = client;
    this.#informers = informers;
    this.#environment = environment;
  }

  subscribe(listener: (change: Change<KubeObject>, namespace: string | undefined) => void): void {
    this.#onChange = listener;
  }

  async noteSuccess(pod: Pod): Promise<void> {
    const owner = controllerOf(pod);
    if (owner?.kind !== "Job" || this.#notedJobs.has(owner.uid)) return;
    await noteFinishedJob(this.#client, pod, owner.name);
    if (this.#notedJobs.size >= JOBS_REMEMBERED_MAX) this.#notedJobs.clear();
    this.#notedJobs.add(owner.uid);
  }

  async creatorOf(namespace: string, config: ConfigName): Promise<string | undefined> {
    this.#watching ??= this.#watch();
    await this.#watching;
    await Promise.all([...this.#custom.values()].map(({ informer }) => informer.attempt()));
    for (const { informer } of this.#custom.values()) {
      const [object] = [namespace, undefined].flatMap((scope) =>
        informer.objects.lookup(byNamedConfig, indexValue(scope, config), 1),
      );
      if (object) return `${object.kind} ${keyOf(object.metadata)}`;
    }
    return this.#informers.get(namespaces, { name: namespace })?.metadata.annotations?.[
      creatorAnnotations[config.kind]
    ];
  }

  async #watch(): Promise<void> {
    const definitions = this.#informers.of(customResourceDefinitions);
    const allNamespaces = this.#informers.of(namespaces);
    await Promise.all([definitions.attempt(), allNamespaces.attempt()]);
    allNamespaces.subscribe((change) => this.#onChange(change, change.object.metadata.name));
    definitions.subscribe(({ next, object }) => this.#follow(object.metadata.name, next && resourceOf(next)));
    this.#environment.signal.addEventListener("abort", () => {
      for (const { stop } of this.#custom.values()) stop.abort();
    });
  }

  /** These informers are not the shared ones, which the garbage collector stops and replaces as definitions change. */
  #follow(name: string, resource: Resource | undefined): void {
    const current = this.#custom.get(name);
    if (current?.version === resource?.version) return;
    current?.stop.abort();
    this.#custom.delete(name);
    if (!resource || this.#environment.signal.aborted) return;
    const stop = new AbortController();
    const informer = new Informer(this.#client, resource, { ...this.#environment, signal: stop.signal });
    this.#custom.set(name, { version: resource.version, informer, stop });
    informer.subscribe((change) => {
      const { next } = change;
      if (next && byNamedConfig.valuesOf(next).length > 0) this.#onChange(change, next.metadata.namespace);
    });
  }
}
