import type { KubeObject } from "../../model/meta/object.ts";

/** A write together with the version that it replaced, which a watcher needs to see an object leave its selector. */
export interface StoredChange {
  readonly object: KubeObject;
  readonly previous: KubeObject | undefined;
  readonly deleted: boolean;
  /** An estimate of the memory that is freed when nobody holds `previous` any longer. */
  readonly replacedBytes: number;
  /** How many backlogs hold the change. It is charged once, however many they are. */
  holders: number;
}

/** Changes that someone keeps in memory, oldest first: a resource's history, or what a client has yet to read. */
export interface Backlog {
  readonly changes: readonly StoredChange[];
  readonly bytes: number;
  push(change: StoredChange): void;
  dropOldest(count: number): void;
  /** Drops every change, and takes no more. */
  close(): void;
}

/** The memory that replaced versions take, in all backlogs together. */
export class ReplacedVersions {
  readonly #backlogs = new Map<Backlog, () => void>();
  #bytes = 0;

  get bytes(): number {
    return this.#bytes;
  }

  /** `shrink` is called when memory is short and this backlog is the largest. It must drop at least one change. */
  openBacklog(shrink: () => void): Backlog {
    const changes: StoredChange[] = [];
    let isOpen = true;
    const backlog = {
      changes,
      bytes: 0,
      push: (change: StoredChange) => {
        if (!isOpen) return;
        changes.push(change);
        backlog.bytes += change.replacedBytes;
        if (change.holders++ === 0) this.#bytes += change.replacedBytes;
      },
      dropOldest: (count: number) => {
        for (const change of changes.splice(0, count)) {
          backlog.bytes -= change.replacedBytes;
          if (--change.holders === 0) this.#bytes -= change.replacedBytes;
        }
      },
      close: () => {
        isOpen = false;
        backlog.dropOldest(changes.length);
        this.#backlogs.delete(backlog);
      },
    };
    this.#backlogs.set(backlog, shrink);
    return backlog;
  }

  /** Of backlogs that are equally large the oldest shrinks first, which is a resource's history before its watchers. */
  shrinkTo(bytesMax: number): void {
    while (this.#bytes > bytesMax) {
      const [, shrink] = [...this.#backlogs].reduce((largest, each) =>
        each[0].bytes > largest[0].bytes ? each : largest,
      );
      shrink();
    }
  }
}
