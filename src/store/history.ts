import { expired } from "../model/meta/errors.ts";
import { type KubeObject, revisionOf } from "../model/meta/object.ts";
import type { Backlog, ReplacedVersions, StoredChange } from "./memory/replaced-versions.ts";

const CHANGES_MAX = 8_192;
const SORTED_LISTS_MAX = 4;

/** The latest changes of one resource. Each has its own, so that a busy one does not expire the watches of a quiet one. */
export class ChangeHistory {
  readonly #backlog: Backlog;
  readonly #bytesMax: number;
  /** Lists as they were at a revision. They hold replaced versions, so they last no longer than the changes do. */
  readonly #sortedLists = new Map<string, readonly KubeObject[]>();
  /** The history holds every change after this revision. */
  #floor: number;

  constructor(firstRevision: number, replaced: ReplacedVersions, bytesMax: number) {
    this.#floor = firstRevision;
    this.#bytesMax = bytesMax;
    this.#backlog = replaced.openBacklog(() => this.#dropOlderHalf());
  }

  add(change: StoredChange): void {
    const backlog = this.#backlog;
    backlog.push(change);
    while (backlog.changes.length > CHANGES_MAX || backlog.bytes > this.#bytesMax) this.#dropOlderHalf();
  }

  /** The changes after a revision, in order. Throws `Expired` if some have been dropped. */
  after(revision: number): StoredChange[] {
    const { changes } = this.#backlog;
    if (revision < this.#floor) throw expired(`too old resource version: ${revision} (${this.#floor})`);
    return changes.slice(changes.findLastIndex(({ object }) => revisionOf(object) <= revision) + 1);
  }

  /** Remembers the last few lists, because the pages of one ask for the same snapshot again and again. */
  sortedList(key: string, make: () => readonly KubeObject[]): readonly KubeObject[] {
    const known = this.#sortedLists.get(key);
    if (known) return known;
    const sorted = make();
    const [oldest = ""] = this.#sortedLists.keys();
    if (this.#sortedLists.size >= SORTED_LISTS_MAX) this.#sortedLists.delete(oldest);
    if (sorted.length > 0) this.#sortedLists.set(key, sorted);
    return sorted;
  }

  clear(): void {
    this.#dropOldest(this.#backlog.changes.length);
  }

  #dropOlderHalf(): void {
    this.#dropOldest(Math.max(1, Math.floor(this.#backlog.changes.length / 2)));
  }

  #dropOldest(count: number): void {
    const last = this.#backlog.changes[count - 1];
    if (last) this.#floor = revisionOf(last.object);
    this.#backlog.dropOldest(count);
    this.#sortedLists.clear();
  }
}
