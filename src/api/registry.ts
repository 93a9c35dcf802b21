import type { Cancel } from "../model/interfaces/clock.ts";
import type { ResourceId } from "../model/meta/resource.ts";
import type { Release } from "../model/release/release.ts";
import type { Kind } from "./kind.ts";

type KindName = Readonly<Record<"group" | "version" | "plural", string>>;

/** The kinds that are served now: the built-in ones, and those that CRDs add and take away. */
export class Registry {
  readonly release: Release;
  readonly #kinds = new Set<Kind>();
  readonly #byPlural = new Map<string, readonly Kind[]>();
  readonly #removalListeners = new Map<Kind, Set<() => void>>();
  readonly #views = new Map<ResourceId, readonly Kind[]>();
  /**
   * The storage versions of the CRDs that serve no version. They are out of discovery and out of HTTP's reach, and exist
   * so that the objects of a deleted CRD can be listed and deleted.
   */
  readonly unserved = new Set<Kind>();
  #generation = 0;

  constructor(release: Release, kinds: readonly Kind[]) {
    this.release = release;
    for (const kind of kinds) this.add(kind);
  }

  /** A number that grows with every change, so that discovery and OpenAPI documents can be cached until then. */
  get generation(): number {
    return this.#generation;
  }

  find({ group, version, plural }: KindName): Kind | undefined {
    return this.#byPlural.get(plural)?.find(({ resource }) => resource.group === group && resource.version === version);
  }

  findUnserved({ group, version, plural }: KindName): Kind | undefined {
    return [...this.unserved].find(
      ({ resource }) => resource.group === group && resource.version === version && resource.plural === plural,
    );
  }

  serves(group: string, version: string): boolean {
    return this.all().some(({ resource }) => resource.group === group && resource.version === version);
  }

  all(): Kind[] {
    return [...this.#kinds];
  }

  /** The kinds that show the objects stored under a resource's id, such as the versions of a custom resource. */
  viewsOf(id: ResourceId): readonly Kind[] {
    const views = this.#views.get(id) ?? this.all().filter((kind) => (kind.storedAs ?? kind).resource.id === id);
    this.#views.set(id, views);
    return views;
  }

  add(kind: Kind): void {
    const replaced = this.find(kind.resource);
    if (replaced) this.remove(replaced);
    this.#kinds.add(kind);
    this.#byPlural.set(kind.resource.plural, [...(this.#byPlural.get(kind.resource.plural) ?? []), kind]);
    this.#views.clear();
    this.#generation++;
  }

  remove(kind: Kind): void {
    if (this.find(kind.resource) !== kind) return;
    this.#kinds.delete(kind);
    const { plural } = kind.resource;
    const namesakes = this.#byPlural.get(plural)?.filter((other) => other !== kind) ?? [];
    if (namesakes.length > 0) this.#byPlural.set(plural, namesakes);
    else this.#byPlural.delete(plural);
    this.#views.clear();
    this.#generation++;
    this.endWatches(kind);
  }

  /** Ends every watch on a kind, and returns how many there were. */
  endWatches(kind: Kind): number {
    const listeners = [...(this.#removalListeners.get(kind) ?? [])];
    this.#removalListeners.delete(kind);
    for (const listener of listeners) listener();
    return listeners.length;
  }

  /** A watch must end when its kind is removed or redefined. */
  onRemoval(kind: Kind, listener: () => void): Cancel {
    const listeners = this.#removalListeners.get(kind) ?? new Set();
    this.#removalListeners.set(kind, listeners.add(listener));
    return () => listeners.delete(listener);
  }
}
