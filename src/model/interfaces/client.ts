import type { DeleteOptions, ListMeta, Status } from "../generated/types.ts";
import type { Draft, KubeObject, ObjectName } from "../meta/object.ts";
import type { Resource } from "../meta/resource.ts";
import type { Cause } from "../telemetry/cause.ts";
import type { Json } from "../values/json.ts";

export const patchContentTypes = {
  json: "application/json-patch+json",
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  apply: "application/apply-patch+yaml",
} as const;

export interface Patch {
  readonly type: keyof typeof patchContentTypes;
  readonly body: Json;
}

export interface WriteOptions {
  readonly subresource?: string;
  readonly dryRun?: boolean;
  readonly fieldManager?: string;
  readonly fieldValidation?: "Ignore" | "Warn" | "Strict";
  /** Server-side apply only: take over fields that others own. */
  readonly force?: boolean;
  readonly onWarning?: (warning: string) => void;
}

export interface ListOptions {
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  readonly resourceVersion?: string;
  readonly resourceVersionMatch?: string;
  readonly limit?: number;
  readonly continue?: string;
}

export interface WatchOptions extends ListOptions {
  readonly allowWatchBookmarks?: boolean;
  readonly sendInitialEvents?: boolean;
  readonly signal: AbortSignal;
}

export interface List<T> {
  readonly metadata: ListMeta;
  readonly items: readonly T[];
}

/** A bookmark's object has only its type and a resourceVersion. */
export interface WatchEvent<T> {
  readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  readonly object: T;
}

/**
 * The only way in for controllers, the scheduler and the node agent. One implementation calls the API's pipeline
 * directly and one speaks HTTP, and a caller cannot tell which it has. Every failure is a `StatusError`.
 */
export interface Client {
  /** The same client, with a cause attached to each of its requests. */
  because(cause: Cause): Client;
  /** Every resource that the server has now, each group's preferred version first. */
  discover(): Promise<readonly Resource[]>;
  get<T extends KubeObject>(resource: Resource<T>, name: ObjectName): Promise<T>;
  list<T extends KubeObject>(resource: Resource<T>, options?: ListOptions): Promise<List<T>>;
  /** Resolves when the signal aborts or the server ends the watch. Rejects with `Expired` if history is gone. */
  watch<T extends KubeObject>(
    resource: Resource<T>,
    options: WatchOptions,
    onEvent: (event: WatchEvent<T>) => void,
  ): Promise<void>;
  create<T extends KubeObject>(resource: Resource<T>, object: NoInfer<Draft<T>>, options?: WriteOptions): Promise<T>;
  update<T extends KubeObject>(resource: Resource<T>, object: NoInfer<T>, options?: WriteOptions): Promise<T>;
  patch<T extends KubeObject>(
    resource: Resource<T>,
    name: ObjectName,
    patch: Patch,
    options?: WriteOptions,
  ): Promise<T>;
  /** Resolves with the object if a finalizer or a grace period keeps it, or if its kind always answers with it. */
  delete<T extends KubeObject>(resource: Resource<T>, name: ObjectName, options?: DeleteOptions): Promise<T | Status>;
  /** Calls a subresource whose body is of another kind: `binding`, `eviction`, `scale`, `token`. */
  subresource<Reply>(
    verb: "get" | "create" | "update",
    resource: Resource,
    name: ObjectName & { readonly subresource: string },
    body?: Json,
  ): Promise<Reply>;
}
