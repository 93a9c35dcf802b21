import type { Cancel } from "../interfaces/clock.ts";
import type { Guard } from "../meta/guard.ts";
import type { KubeObject } from "../meta/object.ts";
import type { ResourceId } from "../meta/resource.ts";
import type { RequestRecord } from "./request-record.ts";

/** The stages of upstream's audit log. Only a stream, such as a watch, has `ResponseStarted`. */
export const requestStages = ["RequestReceived", "ResponseStarted", "ResponseComplete"] as const;

export interface StageRecord {
  readonly type: "request";
  readonly stage: (typeof requestStages)[number];
  /** When the request reached this stage, in cluster time. */
  readonly atMs: number;
  readonly request: RequestRecord;
}

/** Who makes a write. An authorized request is one. */
export interface Author {
  readonly user: { readonly username: string };
  readonly subresource?: string;
  /** The request that made the write. Absent where the API server writes for itself, as when it charges a quota. */
  readonly record?: RequestRecord;
  /** Guards every write of the author. A leader's fails once another server holds the Lease. */
  readonly fence?: Guard | undefined;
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

type Listener<T = ClusterRecord> = (record: T) => void;

/** All that happens in one API server. The log, the audit log, `history()`, `why`, `plan` and the dashboard read it. */
export class RecordStream {
  #listeners: readonly Listener[] = [];
  #writeListeners: readonly Listener<WriteRecord>[] = [];

  /** Whether anyone reads the stages of requests. They outnumber writes, so they are not published otherwise. */
  get hasRequestListeners(): boolean {
    return this.#listeners.length > 0;
  }

  /** The listener is called from within the request, so it must neither throw nor block. */
  subscribe(listener: Listener): Cancel {
    this.#listeners = [...this.#listeners, listener];
    return () => {
      this.#listeners = this.#listeners.filter((each) => each !== listener);
    };
  }

  subscribeToWrites(listener: Listener<WriteRecord>): Cancel {
    this.#writeListeners = [...this.#writeListeners, listener];
    return () => {
      this.#writeListeners = this.#writeListeners.filter((each) => each !== listener);
    };
  }

  publish(record: ClusterRecord): void {
    if (record.type === "write") for (const listener of this.#writeListeners) listener(record);
    for (const listener of this.#listeners) listener(record);
  }
}
