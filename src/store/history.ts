import { getHeapStatistics } from "node:v8";
import { expired } from "../model/meta/errors.ts";
import { type KubeObject, revisionOf } from "../model/meta/object.ts";
import type { ResourceId } from "../model/meta/resource.ts";

/** A write together with the version that it replaced, which a watcher needs to see an object leave its selector. */
export interface StoredChange {
  readonly object: KubeObject;
  readonly previous: KubeObject | undefined;
  readonly deleted: boolean;
  /** An estimate of the memory that is freed when nobody holds `previous` any longer. */
  readonly replacedBytes: number;
}

/** The memory that replaced versions may take: in the history of all resources together, or in one watch's backlog. */
export const REPLACED_BYTES_MAX = getHeapStatistics().heap_size_limit / 8;
const CHANGES_PER_RESOURCE_MAX = 8_192;

interface ResourceHistory {
  readonly changes: StoredChange[];
  /** The history holds every change after this revision. */
  floor: number;
  bytes: number;
}

/** The latest changes, kept for each resource so that a busy one does not expire the watches of a quiet one. */
export class ChangeHistory {
  readonly #byResource = new Map<ResourceId, ResourceHistory>();
  readonly #firstRevision: number;
  readonly #bytesMax: number;
  #bytes = 0;

  constructor(firstRevision: number, bytesMax = REPLACED_BYTES_MAX) {
    this.#firstRevision = firstRevision;
    this.#bytesMax = bytesMax;
  }

  add(resource: ResourceId, change: StoredChange): void {
    const history = this.#of(resource);
    history.changes.push(change);
    history.bytes += change.replacedBytes;
    this.#bytes += change.replacedBytes;
    if (history.changes.length > CHANGES_PER_RESOURCE_MAX) this.#dropOlderHalf(history);
    while (this.#bytes > this.#bytesMax) {
      this.#dropOlderHalf([...this.#byResource.values()].reduce((a, b) => (b.bytes > a.bytes ? b : a)));
    }
  }

  /** The changes after a revision, in order. Throws `Expired` if some have been dropped. */
  after(resource: ResourceId, revision: number): StoredChange[] {
    const { changes, floor } = this.#of(resource);
    if (revision < floor) throw expired(`too old resource version: ${revision} (${floor})`);
    return changes.slice(changes.findLastIndex(({ object }) => revisionOf(object) <= revision) + 1);
  }

  #of(resource: ResourceId): ResourceHistory {
    let history = this.#byResource.get(resource);
    if (!history) {
      history = { changes: [], floor: this.#firstRevision, bytes: 0 };
      this.#byResource.set(resource, history);
    }
    return history;
  }

  #dropOlderHalf(history: ResourceHistory): void {
    const count = Math.max(1, Math.floor(history.changes.length / 2));
    for (const { object, replacedBytes } of history.changes.splice(0, count)) {
      history.floor = revisionOf(object);
      history.bytes -= replacedBytes;
      this.#bytes -= replacedBytes;
    }
  }
}
