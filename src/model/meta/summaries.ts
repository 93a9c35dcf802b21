import type { KubeObject } from "./object.ts";
import type { Resource } from "./resource.ts";

/** Something that is known about all of a namespace's objects of one resource, and is kept current without a scan. */
export interface Summary<T> {
  add(object: T): void;
  remove(object: T): void;
}

export type SummaryType<T extends KubeObject, S extends Summary<T> = Summary<T>> = new (resource: Resource<T>) => S;

interface NamespaceSummaries<T extends KubeObject> {
  readonly byType: Map<SummaryType<T>, Summary<T>>;
  size: number;
}

/** The summaries of one resource. Each is made when it is first asked for, and goes with its namespace's last object. */
export class Summaries<T extends KubeObject> {
  readonly #byNamespace = new Map<string, NamespaceSummaries<T>>();

  of<S extends Summary<T>>(
    type: SummaryType<T, S>,
    resource: Resource<T>,
    namespace: string,
    list: () => Iterable<T>,
  ): S {
    const byType = this.#byNamespace.get(namespace)?.byType ?? new Map<SummaryType<T>, Summary<T>>();
    const known = byType.get(type);
    if (known) return known as S;
    const summary = new type(resource);
    const objects = [...list()];
    for (const object of objects) summary.add(object);
    if (objects.length > 0)
      this.#byNamespace.set(namespace, { byType: byType.set(type, summary), size: objects.length });
    return summary;
  }

  onChange(previous: T | undefined, next: T | undefined): void {
    const namespace = (next ?? previous)?.metadata.namespace ?? "";
    const summaries = this.#byNamespace.get(namespace);
    if (!summaries) return;
    for (const summary of summaries.byType.values()) {
      if (previous) summary.remove(previous);
      if (next) summary.add(next);
    }
    summaries.size += (next ? 1 : 0) - (previous ? 1 : 0);
    if (summaries.size === 0) this.#byNamespace.delete(namespace);
  }
}
