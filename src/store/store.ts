import type { KubeObject, ObjectName } from "../model/meta/object.ts";
import type { ResourceId } from "../model/meta/resource.ts";

/** One write. Its revision is the object's resourceVersion, for a deletion too. */
export interface Entry {
  readonly resource: ResourceId;
  readonly object: KubeObject;
  readonly deleted: boolean;
}

/** An object that must still be at a revision, or absent if that is 0. */
export interface Precondition {
  readonly resource: ResourceId;
  readonly name: ObjectName;
  readonly revision: number;
}

export interface Snapshot {
  readonly revision: number;
  readonly objects: ReadonlyMap<ResourceId, readonly KubeObject[]>;
}

/** A revisioned log of objects. It knows nothing of kinds, and asks no more of a database than etcd gives. */
export interface Store {
  /** Nothing was ever written to the store, and no other server can be writing to it. */
  readonly isNew?: boolean;
  /** Tells of each group commit as it opens. The promise resolves when the commit has succeeded or failed. */
  onCommit?(listener: (done: Promise<void>) => void): void;
  /**
   * Writes if the object's key is at `expectedRevision` (0 for absent) and every precondition holds, counting writes that
   * are still being committed. Gives the object with its new resourceVersion once it is durable, or undefined if some key
   * was at another revision. A rejection means that the write may not have happened.
   */
  write(
    entry: Entry,
    expectedRevision: number,
    preconditions?: readonly Precondition[],
  ): Promise<KubeObject | undefined>;
  /** A revision at or after every write that has been acknowledged to anyone. */
  barrier(): number | Promise<number>;
  /** Returns what this server knows the store to hold, and then tells of each later durable write, in order. */
  follow(listener: (entry: Entry) => void): Snapshot;
  snapshot(): Promise<Snapshot>;
  /** Fills an empty store. Together with `snapshot`, the only way round the API's pipeline. */
  load(snapshot: Snapshot): Promise<void>;
  /** The store's size on disk, if it has one. */
  sizeBytes?(): number | undefined | Promise<number | undefined>;
  /** Whether writes are taken, for a store that refuses them all once it has run out of space. */
  hasRoom?(): Promise<boolean>;
  /** Closes the store, after the writes in flight have ended. */
  close(): Promise<void>;
}
