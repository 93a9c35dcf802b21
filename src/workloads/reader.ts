import { indexOn } from "../informers/indexes.ts";
import type { View } from "../informers/view.ts";
import { events } from "../model/generated/resources.ts";
import type { Event } from "../model/generated/types.ts";
import { controllerOf, type KubeObject, keyOf, type ObjectName } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";

/** Reads a cluster's objects at one moment. It is all that this folder knows of a cluster. */
export interface ClusterReader {
  /** The time by the cluster's clock, which may be virtual. */
  readonly nowMs: number;
  all<T extends KubeObject>(resource: Resource<T>): readonly T[];
  get<T extends KubeObject>(resource: Resource<T>, name: ObjectName): T | undefined;
  controlledBy<T extends KubeObject>(resource: Resource<T>, owner: KubeObject): readonly T[];
  eventsAbout(object: KubeObject): readonly Event[];
}

const involvedUidOf = ({ involvedObject }: Event) => involvedObject.uid;
const byInvolvedUid = indexOn(involvedUidOf);

/** Reads through informers, whose indexes stay current. */
export function readerOfView(view: View, nowMs: number): ClusterReader {
  return {
    nowMs,
    all: (resource) => view.all(resource),
    get: (resource, name) => view.get(resource, name),
    controlledBy: (resource, owner) => view.controlledBy(resource, owner),
    eventsAbout: ({ metadata }) => view.lookup(events, byInvolvedUid, metadata.uid),
  };
}

/** Reads plain lists, such as a snapshot's or the store's. Each index is built on first use, and is never updated. */
export class ListReader implements ClusterReader {
  readonly nowMs: number;
  readonly #list: (resource: Resource) => Iterable<KubeObject>;
  readonly #indexes = new Map<string, Map<string | undefined, KubeObject[]>>();

  constructor(list: (resource: Resource) => Iterable<KubeObject>, nowMs: number) {
    this.#list = list;
    this.nowMs = nowMs;
  }

  all<T extends KubeObject>(resource: Resource<T>): readonly T[] {
    return this.#lookup(resource, "all", () => "", "");
  }

  get<T extends KubeObject>(resource: Resource<T>, name: ObjectName): T | undefined {
    return this.#lookup(resource, "key", ({ metadata }) => keyOf(metadata), keyOf(name))[0];
  }

  inNamespace<T extends KubeObject>(resource: Resource<T>, namespace = ""): readonly T[] {
    return this.#lookup(resource, "namespace", ({ metadata }) => metadata.namespace ?? "", namespace);
  }

  controlledBy<T extends KubeObject>(resource: Resource<T>, owner: KubeObject): readonly T[] {
    return this.#lookup(resource, "controller", (object) => controllerOf(object)?.uid, owner.metadata.uid);
  }

  eventsAbout({ metadata }: KubeObject): readonly Event[] {
    return this.#lookup(events, "involvedObject", involvedUidOf, metadata.uid);
  }

  #lookup<T extends KubeObject>(
    resource: Resource<T>,
    indexName: string,
    valueFor: (object: T) => string | undefined,
    value: string,
  ): readonly T[] {
    const indexKey = `${resource.id} ${indexName}`;
    let index = this.#indexes.get(indexKey);
    if (!index) {
      index = new Map();
      for (const object of this.#list(resource)) {
        const key = valueFor(object as T);
        if (!index.get(key)?.push(object)) index.set(key, [object]);
      }
      this.#indexes.set(indexKey, index);
    }
    return (index.get(value) ?? []) as T[];
  }
}
