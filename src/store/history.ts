import { expired } from "../model/meta/errors.ts";
import { type KubeObject, revisionOf } from "../model/meta/object.ts";

/** The latest changes, in order of revision. When it exceeds `sizeMax`, the older half is dropped. */
export class ChangeHistory<Change extends { readonly object: KubeObject }> {
  readonly #sizeMax: number;
  #changes: Change[] = [];
  /** The history holds every change after this revision. */
  #floor: number;

  constructor(floor: number, sizeMax: number) {
    this.#floor = floor;
    this.#sizeMax = sizeMax;
  }

  add(change: Change): void {
    if (this.#changes.push(change) <= this.#sizeMax) return;
    const forgotten = this.#changes.splice(0, this.#sizeMax / 2).at(-1) ?? change;
    this.#floor = revisionOf(forgotten.object);
  }

  after(revision: number): Change[] {
    if (revision < this.#floor) throw expired(`too old resource version: ${revision} (${this.#floor})`);
    return this.#changes.slice(this.#changes.findLastIndex(({ object }) => revisionOf(object) <= revision) + 1);
  }
}
