import type { LabelSelector } from "../../model/generated/types.ts";
import type { StringMap } from "../../model/meta/object.ts";

const ANY = "";

/** A pod that the selector matches has one of these labels. */
function anchorsOf({ matchLabels = {}, matchExpressions }: LabelSelector): string[] {
  // Of several, the last is the likeliest to be rare: `app.kubernetes.io/name`, `pod-template-hash`.
  const [key, value] = Object.entries(matchLabels).at(-1) ?? [];
  if (key !== undefined) return [`${key}=${value}`];
  const choice = matchExpressions?.find(({ operator }) => operator === "In");
  return choice?.values?.map((each) => `${choice.key}=${each}`) ?? [ANY];
}

/** Finds, among many things that each hold a selector, the few that may match a pod. */
export class SelectorIndex<T> {
  readonly #byAnchor = new Map<string, Set<T>>();

  /** An absent selector matches nothing. */
  add(selector: LabelSelector | undefined, item: T): void {
    for (const anchor of selector ? anchorsOf(selector) : []) {
      this.#byAnchor.set(anchor, (this.#byAnchor.get(anchor) ?? new Set<T>()).add(item));
    }
  }

  delete(selector: LabelSelector | undefined, item: T): void {
    for (const anchor of selector ? anchorsOf(selector) : []) {
      const items = this.#byAnchor.get(anchor);
      if (items?.delete(item) && items.size === 0) this.#byAnchor.delete(anchor);
    }
  }

  candidatesFor(labels: StringMap | undefined): T[] {
    if (this.#byAnchor.size === 0) return [];
    const found = [...(this.#byAnchor.get(ANY) ?? [])];
    for (const key in labels) for (const item of this.#byAnchor.get(`${key}=${labels[key]}`) ?? []) found.push(item);
    return found;
  }
}
