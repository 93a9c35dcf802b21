// The objects that one declaration looks up in another: chart repositories, values and variables.

import { customResourceDefinitions } from "../../model/generated/resources.ts";
import type { ApiType } from "../../model/release/api-versions.ts";
import { findApiVersion } from "../../model/release/api-versions.ts";
import { deepEqual } from "../../model/values/json.ts";
import { groupOf, isOfResource } from "../../workloads/group-kind.ts";
import { nameOf, namespaceOf, type RootManifest } from "../deployers/root.ts";
import { objectsAt, textAt } from "../fields.ts";

/** The entry point through which an object was found. */
export interface Place {
  readonly key: string;
  /** The environment that its path names, such as `staging`. */
  readonly label: string | undefined;
}

interface Listing {
  readonly manifest: RootManifest;
  readonly place: Place;
}

const keyOf = (kind: string, namespace: string | undefined, name: string) => `${kind}/${namespace}/${name}`;

function kindsIn({ object }: RootManifest): ApiType[] {
  if (!isOfResource(object, customResourceDefinitions)) return groupOf(object).includes(".") ? [object] : [];
  const kind = textAt(object, "spec", "names", "kind") ?? "";
  const group = textAt(object, "spec", "group");
  return objectsAt(object, "spec", "versions").map(({ name }) => ({ apiVersion: `${group}/${name}`, kind }));
}

export class Catalog {
  readonly #listings = new Map<string, Listing[]>();
  readonly #kinds = new Map<string, ApiType>();
  readonly #questions: { ask(catalog: Catalog): unknown; answer: unknown }[] = [];

  add(manifests: readonly RootManifest[], place: Place): void {
    for (const manifest of manifests) {
      const { kind } = manifest.object;
      for (const key of [kind, keyOf(kind, namespaceOf(manifest), nameOf(manifest))]) {
        if (!this.#listings.get(key)?.push({ manifest, place })) this.#listings.set(key, [{ manifest, place }]);
      }
      for (const each of kindsIn(manifest)) this.#kinds.set(`${each.apiVersion}/${each.kind}`, each);
    }
  }

  /** The custom kinds that are defined or used, which a cluster that runs the repository must serve. */
  get customKinds(): ApiType[] {
    const isWellFormed = ({ apiVersion, kind }: ApiType) => /^[\w./-]+$/.test(apiVersion + kind);
    return [...this.#kinds.values()].filter((each) => isWellFormed(each) && !findApiVersion(each));
  }

  find(place: Place, kind: string, namespace: string | undefined, name: string): RootManifest | undefined {
    return this.#asked((catalog) => catalog.#visibleFrom(place, keyOf(kind, namespace, name)).slice(-1))[0];
  }

  all(place: Place, kind: string): RootManifest[] {
    return this.#asked((catalog) => catalog.#visibleFrom(place, kind));
  }

  /** Whether another catalog would have given a different answer to any question that this one was asked. */
  differsFrom(other: Catalog): boolean {
    return this.#questions.some(({ ask, answer }) => !deepEqual(ask(other), answer));
  }

  #asked(lookUp: (catalog: Catalog) => RootManifest[]): RootManifest[] {
    const ask = (catalog: Catalog) => lookUp(catalog).map(({ object }) => object);
    this.#questions.push({ ask, answer: ask(this) });
    return lookUp(this);
  }

  /** The objects of the same entry point or, if it has none, of those that are not another environment's. */
  #visibleFrom({ key, label }: Place, listingKey: string): RootManifest[] {
    const listings = this.#listings.get(listingKey) ?? [];
    const ofEntry = listings.filter(({ place }) => place.key === key);
    const isShared = ({ place }: Listing) => place.label === undefined || label === undefined || place.label === label;
    return (ofEntry.length > 0 ? ofEntry : listings.filter(isShared)).map(({ manifest }) => manifest);
  }
}
