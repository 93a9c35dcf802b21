import type { Cancel } from "../interfaces/clock.ts";
import type { KubeObject } from "../meta/object.ts";
import type { ResourceId } from "../meta/resource.ts";
import type { RequestRecord } from "./request-record.ts";

/** The stages of upstream's audit log. Only a stream, such as a watch, has `ResponseStarted`. */
export const requestStages = ["RequestReceived", "ResponseStarted", "ResponseComplete"] as const;

export interface StageRecord {
  readonly type: "request";
  readonly stage: (typeof requestStages)[number];
  readonly request: RequestRecord;
}

/** Who makes a write. An authorized request is one. */
export interface Author {
  readonly user: { readonly username: string };
  readonly subresource?: string;
  /** The request that made the write. Absent where the API server writes for itself, as when it charges a quota. */
  readonly record?: RequestRecord;
}

/** A write that this server has committed. One request may make several, or none. */
export interface WriteRecord {
  readonly type: "write";
  /** When the write was committed, in cluster time. */
  readonly atMs: number;
  readonly resource: ResourceId;
  /** The object as it was stored, or its last state if it was removed. */
  readonly object: KubeObject;
  readonly previous: KubeObject | undefined;
  readonly deleted: boolean;
  readonly author: Author;
}

export type ClusterRecord = StageRecord | WriteRecord;

/** All that happens in one API server. The log, the audit log, `history()`, `why`, `plan` and the dashboard read it. */
export class RecordStream {
  #listeners: readonly ((record: ClusterRecord) => void)[] = [];

  /** The listener is called from within the request, so it must neither throw nor block. */
  subscribe(listener: (record: ClusterRecord) => void): Cancel {
    this.#listeners = [...this.#listeners, listener];
    return () => {
      this.#listeners = this.#listeners.filter((each) => each !== listener);
    };
  }

  subscribeToWrites(listener: (write: WriteRecord) => void): Cancel {
    return this.subscribe((record) => record.type === "write" && listener(record));
  }

  publish(record: ClusterRecord): void {
    for (const listener of this.#listeners) listener(record);
  }
}
