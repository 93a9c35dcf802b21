import type { LabelSelector, ObjectMeta } from "../../model/generated/types.ts";
import { matchesSelector } from "../../model/meta/label-selector.ts";
import type { KubeObject } from "../../model/meta/object.ts";

/** Finds what a selector matches among objects that do not change, starting from the selector's rarest label. */
export class LabelIndex<T extends KubeObject> {
  readonly #labelsOf: (object: T) => ObjectMeta["labels"];
  /** Each object is listed under its namespace, and under each of its labels there. */
  readonly #lists = new Map<string, T[]>();

  constructor(objects: readonly T[], labelsOf: (object: T) => ObjectMeta["labels"]) {
    this.#labelsOf = labelsOf;
    for (const object of objects) {
      for (const key of keysOf(object.metadata.namespace, labelsOf(object)))
        if (!this.#lists.get(key)?.push(object)) this.#lists.set(key, [object]);
    }
  }

  select(namespace: string | undefined, selector: LabelSelector | undefined): T[] {
    return keysOf(namespace, selector?.matchLabels)
      .map((key) => this.#lists.get(key) ?? [])
      .reduce((shortest, list) => (list.length < shortest.length ? list : shortest))
      .filter((object) => matchesSelector(this.#labelsOf(object), selector));
  }
}

function keysOf(namespace = "", labels: ObjectMeta["labels"] = {}): string[] {
  return [namespace, ...Object.entries(labels).map(([key, value]) => `${namespace} ${key}=${value}`)];
}
