import type { LabelSelector } from "../../model/generated/types.ts";
import type { StringMap } from "../../model/meta/object.ts";

const ANY = "";

/** The labels under which to index a selector. Any pod that the selector matches has one of them. */
function indexKeysOf({ matchLabels = {}, matchExpressions }: LabelSelector): string[] {
  // The selector's last label is the likeliest to be rare, such as `app.kubernetes.io/name` or `pod-template-hash`.
  const [key, value] = Object.entries(matchLabels).at(-1) ?? [];
  if (key !== undefined) return [`${key}=${value}`];
  const choice = matchExpressions?.find(({ operator }) => operator === "In");
  return choice?.values?.map((each) => `${choice.key}=${each}`) ?? [ANY];
}

/** Indexes items by their label selectors, to find the few that may match a pod. */
export class SelectorIndex<T> {
  readonly #byIndexKey = new Map<string, Set<T>>();

  /** Adds an item. One with no selector matches no pod, and so is not indexed. */
  add(selector: LabelSelector | undefined, item: T): void {
    for (const indexKey of selector ? indexKeysOf(selector) : []) {
      this.#byIndexKey.set(indexKey, (this.#byIndexKey.get(indexKey) ?? new Set<T>()).add(item));
    }
  }

  delete(selector: LabelSelector | undefined, item: T): void {
    for (const indexKey of selector ? indexKeysOf(selector) : []) {
      const items = this.#byIndexKey.get(indexKey);
      if (items?.delete(item) && items.size === 0) this.#byIndexKey.delete(indexKey);
    }
  }

  candidatesFor(labels: StringMap | undefined): T[] {
    if (this.#byIndexKey.size === 0) return [];
    const found = [...(this.#byIndexKey.get(ANY) ?? [])];
    for (const key in labels) for (const item of this.#byIndexKey.get(`${key}=${labels[key]}`) ?? []) found.push(item);
    return found;
  }
}
