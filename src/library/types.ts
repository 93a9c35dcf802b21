import type { ResourceV1ResourceClaim, Structs } from "../model/generated/types.ts";
import type { KubeObject } from "../model/meta/object.ts";
import type { Behavior, NodeShape } from "../model/simulation/controls.ts";
import type { Fault, InjectedFault } from "../model/simulation/faults.ts";
import type { Json } from "../model/values/json.ts";

type StructName = keyof Structs;
type KindName = { [Name in StructName]: Structs[Name] extends KubeObject ? Name : never }[StructName];

type PreferredKinds = Pick<Structs, Exclude<KindName, `${string}V1${string}`>> & {
  ResourceClaim: ResourceV1ResourceClaim;
};

/** Removes `readonly` at every depth, because a test gets copies that it may change and send back. */
type Mutable<T> = T extends readonly (infer Item)[]
  ? Mutable<Item>[]
  : T extends object
    ? { -readonly [K in keyof T]: Mutable<T[K]> }
    : T;

/** The type of each built-in kind, in its preferred version: `Kinds["Deployment"]`. */
export type Kinds = { [Name in keyof PreferredKinds]: Mutable<PreferredKinds[Name]> };

/** An object of a kind whose type you have not given. */
export type CustomObject = Mutable<KubeObject> & { [key: string]: Json | undefined };

/** A duration as text, such as `90s`, `1h30m` or `2d`, or as a number of milliseconds. */
export type Duration = string | number;

export interface ClusterOptions {
  /** The release of Kubernetes to behave as, such as `"1.35"`. */
  readonly kubeVersion?: string | undefined;
  /** Feature gates by upstream's names, such as `{ ImageVolume: true }`. */
  readonly featureGates?: Readonly<Record<string, boolean>> | undefined;
  /** The number of simulated nodes. The default is 3. */
  readonly nodes?: number;
  /** A virtual clock stands still until it is advanced. A real one, the default, runs, and can be advanced too. */
  readonly clock?: "real" | "virtual";
  /** The time at which a virtual clock starts. The default is 2026-01-01T00:00:00Z. */
  readonly startAt?: string | Date;
  /** The seed for generated names, uids and random choices, such as between equally good nodes. */
  readonly seed?: number;
  /** `{ deployment: false }` switches one controller off. `{ "*": false, job: true }` leaves only one on. */
  readonly controllers?: Readonly<Record<string, boolean>>;
  readonly behaviors?: readonly Behavior[];
  /** If true, pods wait for probes' initial delays. */
  readonly realistic?: boolean;
  /** The sysctls beyond the safe ones that pods may set, as in `["net.core.*"]`. */
  readonly allowedUnsafeSysctls?: readonly string[];
  /** If false, the cluster has no default storage class, no metrics API and no LoadBalancer addresses. */
  readonly addons?: boolean;
  /** The addresses of the Services behind webhooks and APIServices: `{ "system/webhook": "127.0.0.1:9443" }`. */
  readonly routes?: Readonly<Record<string, string>>;
}

export interface KindScope {
  /** Without a namespace, one object is looked for in `default`, and a list or a watch spans all namespaces. */
  readonly namespace?: string;
  /** The API version is needed only to get another version than the preferred one, or if two groups have the kind. */
  readonly apiVersion?: string;
}

export interface Selection extends KindScope {
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

export interface DryRunOption {
  /** If true, the request is admitted and validated, and nothing is stored. */
  readonly dryRun?: boolean;
}

export interface WriteOptions extends DryRunOption {
  readonly subresource?: string;
}

export interface ListenOptions {
  readonly port?: number;
  readonly file?: string;
  /** The kubeconfig is for this ServiceAccount, written `NAMESPACE/NAME`, or `NAME` for one in `default`. */
  readonly serviceAccount?: string;
}

export interface PatchOptions extends KindScope, WriteOptions {
  /** The default type is `json` for an array, `strategic` for a built-in kind and `merge` for a custom one. */
  readonly type?: "strategic" | "merge" | "json" | "apply";
  /** If true, a patch of type `apply` takes over fields that other managers own. */
  readonly force?: boolean;
}

export interface DeletionOptions extends KindScope, DryRunOption {
  readonly propagationPolicy?: "Background" | "Foreground" | "Orphan";
  readonly gracePeriodSeconds?: number;
}

export interface WaitOptions extends KindScope {
  /** The default timeout is 10 minutes of virtual time, or 4 seconds of real time. */
  readonly timeout?: Duration;
}

export interface WatchEvent<T> {
  readonly type: "ADDED" | "MODIFIED" | "DELETED";
  readonly object: T;
}

export interface Write<T = CustomObject> {
  /** The cluster's time at the write, as `Date.prototype.toISOString` writes it. */
  readonly time: string;
  /** The author is `test` for `Cluster`'s methods, `wherry-admin` for `listen`'s kubeconfig, or a component's name. */
  readonly author: string;
  /** A deletion that waits for a finalizer or a grace period appears as an `update`, and later as a `delete`. */
  readonly verb: "create" | "update" | "delete";
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly subresource?: string;
  readonly object: T;
}

export type WriteFilter = Partial<Omit<Write, "time" | "object">> & Pick<KindScope, "apiVersion">;

/** A path, YAML or JSON text, an object, or an array of these. */
export type Manifests = string | object | readonly (string | object)[];

/**
 * A cluster for a test. It copies the objects that it takes and returns. A refused request rejects with an `Error` that
 * has the `code`, `reason` and `details` of its Status.
 */
export interface Cluster extends AsyncDisposable {
  /** Applies manifests like `kubectl apply`: reads all input, tries every object, and rejects if any was refused. */
  apply(manifests: Manifests, options?: { readonly namespace?: string } & DryRunOption): Promise<CustomObject[]>;
  /** With a `subresource`, such as `eviction` or `token`, the object's name is that of the pod or the account. */
  create<T = CustomObject>(object: object, options?: WriteOptions): Promise<T>;
  update<T extends object>(object: T, options?: WriteOptions): Promise<T>;
  get<K extends keyof Kinds>(kind: K, name: string, scope?: KindScope): Promise<Kinds[K]>;
  get<T = CustomObject>(kind: string, name: string, scope?: KindScope): Promise<T>;
  list<K extends keyof Kinds>(kind: K, selection?: Selection): Promise<Kinds[K][]>;
  list<T = CustomObject>(kind: string, selection?: Selection): Promise<T[]>;
  patch<K extends keyof Kinds>(kind: K, name: string, patch: object, options?: PatchOptions): Promise<Kinds[K]>;
  patch<T = CustomObject>(kind: string, name: string, patch: object, options?: PatchOptions): Promise<T>;
  delete(kind: string, name: string, options?: DeletionOptions): Promise<void>;
  logs(
    pod: string,
    options?: { readonly namespace?: string; readonly container?: string; readonly previous?: boolean },
  ): Promise<string>;

  /** Yields the existing objects as `ADDED` and then each change, until the loop is left or the cluster stops. */
  watch<K extends keyof Kinds>(kind: K, selection?: Selection): AsyncIterableIterator<WatchEvent<Kinds[K]>>;
  watch<T = CustomObject>(kind: string, selection?: Selection): AsyncIterableIterator<WatchEvent<T>>;
  /** Returns the writes since the cluster was created or forked, in order. */
  history<K extends keyof Kinds>(filter: WriteFilter & { readonly kind: K }): Write<Kinds[K]>[];
  history<T = CustomObject>(filter?: WriteFilter): Write<T>[];
  /**
   * Waits until the object exists and passes the test. It advances a virtual clock meanwhile, unless the cluster is
   * listening, because another process needs real time.
   */
  waitFor(kind: string, name: string, test: "deleted", options?: WaitOptions): Promise<undefined>;
  waitFor<K extends keyof Kinds>(
    kind: K,
    name: string,
    test?: (object: Kinds[K]) => unknown,
    options?: WaitOptions,
  ): Promise<Kinds[K]>;
  waitFor<T = CustomObject>(
    kind: string,
    name: string,
    test?: (object: T) => unknown,
    options?: WaitOptions,
  ): Promise<T>;

  /** Resolves when the controllers have nothing left to do at the clock's current time. */
  settle(): Promise<void>;
  readonly clock: {
    now(): Date;
    /** Moves the clock forward, and fires every timer that comes due, in order. */
    advance(duration: Duration): Promise<void>;
  };
  readonly nodes: {
    add(name?: string, shape?: NodeShape): Promise<Kinds["Node"]>;
    /** Stops a node as if it had lost power. */
    fail(name: string): Promise<void>;
    revive(name: string): Promise<void>;
  };
  /** Adds a behaviour, which overrides earlier ones and applies to running pods too. */
  behave(behavior: Behavior): Promise<void>;
  inject(fault: Fault): InjectedFault;

  /** Starts an independent copy with the same objects, time and behaviours, but no history, faults or port. */
  fork(options?: Pick<ClusterOptions, "seed" | "controllers" | "routes">): Promise<Cluster>;
  /** Opens a loopback port and returns a kubeconfig as text, by default an administrator's. It also writes it to any `file`. */
  listen(options?: ListenOptions): Promise<string>;
  stop(): Promise<void>;
}
