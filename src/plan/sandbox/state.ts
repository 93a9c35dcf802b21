import { controllerOf, type KubeObject, keyOf, type ObjectName } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Snapshot } from "../../store/store.ts";

/** The cluster at one moment. Indexes are built when they are first used. */
export class State {
  readonly snapshot: Snapshot;
  readonly nowMs: number;
  readonly #indexes = new Map<string, Map<string, KubeObject[]>>();

  constructor(snapshot: Snapshot, nowMs: number) {
    this.snapshot = snapshot;
    this.nowMs = nowMs;
  }

  all<T extends KubeObject>({ id }: Resource<T>): readonly T[] {
    return (this.snapshot.objects.get(id) ?? []) as readonly T[];
  }

  get<T extends KubeObject>(resource: Resource<T>, name: ObjectName): T | undefined {
    return this.#lookup(resource, "key", ({ metadata }) => keyOf(metadata), keyOf(name))[0];
  }

  inNamespace<T extends KubeObject>(resource: Resource<T>, namespace = ""): readonly T[] {
    return this.#lookup(resource, "namespace", ({ metadata }) => metadata.namespace ?? "", namespace);
  }

  controlledBy<T extends KubeObject>(resource: Resource<T>, owner: KubeObject): readonly T[] {
    return this.#lookup(resource, "controller", (object) => controllerOf(object)?.uid ?? "", owner.metadata.uid);
  }

  #lookup<T extends KubeObject>(
    resource: Resource<T>,
    by: string,
    valueFor: (object: T) => string,
    value: string,
  ): T[] {
    let index = this.#indexes.get(`${resource.id} ${by}`);
    if (!index) {
      index = new Map();
      for (const object of this.all(resource)) {
        const key = valueFor(object);
        if (!index.get(key)?.push(object)) index.set(key, [object]);
      }
      this.#indexes.set(`${resource.id} ${by}`, index);
    }
    return (index.get(value) ?? []) as T[];
  }
}
