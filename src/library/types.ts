import type { ResourceV1ResourceClaim, Structs } from "../model/generated/types.ts";
import type { KubeObject } from "../model/meta/object.ts";
import type { Behavior, NodeShape } from "../model/simulation/controls.ts";
import type { Json } from "../model/values/json.ts";

type StructName = keyof Structs;
type KindName = { [Name in StructName]: Structs[Name] extends KubeObject ? Name : never }[StructName];

type Preferred = Pick<Structs, Exclude<KindName, `${string}V1${string}`>> & { ResourceClaim: ResourceV1ResourceClaim };

/** A test gets copies, which it may change and send back. */
type Copy<T> = T extends readonly (infer Item)[]
  ? Copy<Item>[]
  : T extends object
    ? { -readonly [K in keyof T]: Copy<T[K]> }
    : T;

/** The type of each built-in kind, in its preferred version: `Kinds["Deployment"]`. */
export type Kinds = { [Name in keyof Preferred]: Copy<Preferred[Name]> };

/** An object of a kind whose type you have not given. */
export type CustomObject = Copy<KubeObject> & { [key: string]: Json | undefined };

/** A text such as `90s`, `1h30m` or `2d`, or milliseconds. */
export type Duration = string | number;

export interface ClusterOptions {
  /** Simulated nodes: 3 by default. */
  readonly nodes?: number;
  /** A virtual clock stands still until it is advanced. A real one, the default, runs, and can be advanced too. */
  readonly clock?: "real" | "virtual";
  /** Where a virtual clock starts: 2026-01-01T00:00:00Z by default. */
  readonly startAt?: string | Date;
  /** Decides generated names, uids and ties. */
  readonly seed?: number;
  /** `{ deployment: false }` switches one off, and `{ "*": false, job: true }` all but one. */
  readonly controllers?: Readonly<Record<string, boolean>>;
  readonly behaviors?: readonly Behavior[];
  /** Pods wait for missing ConfigMaps and Secrets, and for probes' initial delays. */
  readonly realistic?: boolean;
  /** False leaves out the default storage class, the metrics API and LoadBalancer addresses. */
  readonly addons?: boolean;
  /** Where the Services of webhooks and APIServices are: `{ "system/webhook": "127.0.0.1:9443" }`. */
  readonly routes?: Readonly<Record<string, string>>;
}

export interface Scope {
  /** `default` for one object, and all namespaces for many. */
  readonly namespace?: string;
  /** Needed only for another version than the preferred one, or where two groups have the kind. */
  readonly apiVersion?: string;
}

export interface Selection extends Scope {
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

export interface PatchOptions extends Scope {
  /** By default `json` for an array, `strategic` for a built-in kind and `merge` for a custom one. */
  readonly type?: "strategic" | "merge" | "json" | "apply";
  readonly subresource?: string;
  /** For `apply`: takes over fields that others own. */
  readonly force?: boolean;
}

export interface DeleteOptions extends Scope {
  readonly propagationPolicy?: "Background" | "Foreground" | "Orphan";
  readonly gracePeriodSeconds?: number;
}

export interface WaitOptions extends Scope {
  /** 10 minutes of virtual time, or 4 seconds of real time, by default. */
  readonly timeout?: Duration;
}

export interface WatchEvent<T> {
  readonly type: "ADDED" | "MODIFIED" | "DELETED";
  readonly object: T;
}

export interface Write<T = CustomObject> {
  /** Cluster time, as `Date.prototype.toISOString` writes it. */
  readonly time: string;
  /** `test` for these methods, `wherry-admin` for the kubeconfig of `listen`, or a controller such as `job-controller`. */
  readonly author: string;
  /** A deletion that must wait is an `update` first. */
  readonly verb: "create" | "update" | "delete";
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly subresource?: string;
  readonly object: T;
}

export type WriteFilter = Partial<Omit<Write, "time" | "object">>;

export interface Fault {
  /** `drop` ends the open watches of the kind, and takes no other key. */
  readonly error: 409 | 429 | 500 | 503 | "drop";
  readonly verb?: "get" | "list" | "watch" | "create" | "update" | "patch" | "delete" | "deletecollection";
  readonly kind?: string;
  /** If absent, only requests for the object itself fail. */
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
  /** As in `Write`. If absent, anyone's requests fail. */
  readonly author?: string;
  /** 1 by default. May be `Infinity`. */
  readonly times?: number;
}

export interface InjectedFault {
  /** How many requests have failed by it. */
  readonly hits: number;
  clear(): void;
}

/** A path, YAML or JSON text, an object, or an array of these. */
export type Manifests = string | object | readonly (string | object)[];

/** Objects come and go as copies. A refusal is an `Error` with the `code`, `reason` and `details` of its Status. */
export interface Cluster extends AsyncDisposable {
  /** As `kubectl apply`. Once all has been read it tries every object, and then rejects if any was refused. */
  apply(manifests: Manifests, options?: { readonly namespace?: string }): Promise<CustomObject[]>;
  create<T = CustomObject>(object: object): Promise<T>;
  update<T extends object>(object: T, options?: { readonly subresource?: string }): Promise<T>;
  get<K extends keyof Kinds>(kind: K, name: string, scope?: Scope): Promise<Kinds[K]>;
  get<T = CustomObject>(kind: string, name: string, scope?: Scope): Promise<T>;
  list<K extends keyof Kinds>(kind: K, selection?: Selection): Promise<Kinds[K][]>;
  list<T = CustomObject>(kind: string, selection?: Selection): Promise<T[]>;
  patch<K extends keyof Kinds>(kind: K, name: string, patch: object, options?: PatchOptions): Promise<Kinds[K]>;
  patch<T = CustomObject>(kind: string, name: string, patch: object, options?: PatchOptions): Promise<T>;
  delete(kind: string, name: string, options?: DeleteOptions): Promise<void>;
  logs(
    pod: string,
    options?: { readonly namespace?: string; readonly container?: string; readonly previous?: boolean },
  ): Promise<string>;

  /** What there is now as `ADDED`, and then each change, until the loop is left or the cluster stops. */
  watch<K extends keyof Kinds>(kind: K, selection?: Selection): AsyncIterableIterator<WatchEvent<Kinds[K]>>;
  watch<T = CustomObject>(kind: string, selection?: Selection): AsyncIterableIterator<WatchEvent<T>>;
  /** Every write since the cluster was made or forked, in order. */
  history<K extends keyof Kinds>(filter: WriteFilter & { readonly kind: K }): Write<Kinds[K]>[];
  history<T = CustomObject>(filter?: WriteFilter): Write<T>[];
  /**
   * Waits until the object exists and passes the test. Winds a virtual clock meanwhile, unless the cluster is
   * listening: a process outside needs real time.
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

  /** Resolves when nothing is left to do at this instant. */
  settle(): Promise<void>;
  readonly clock: {
    now(): Date;
    /** Fires every timer on the way, in order. */
    advance(duration: Duration): Promise<void>;
  };
  readonly nodes: {
    add(name?: string, shape?: NodeShape): Promise<Kinds["Node"]>;
    /** As if it had lost power. */
    fail(name: string): Promise<void>;
    revive(name: string): Promise<void>;
  };
  /** Adds a behaviour, which overrides earlier ones and applies to running pods too. */
  behave(behavior: Behavior): Promise<void>;
  inject(fault: Fault): InjectedFault;

  /** An independent copy with the same objects, time and behaviours, and no history, faults or port. */
  fork(options?: Pick<ClusterOptions, "seed" | "controllers" | "routes">): Promise<Cluster>;
  /** Opens a port on loopback, and gives the text of an administrator's kubeconfig. Writes it to `file`, if given. */
  listen(options?: { readonly port?: number; readonly file?: string }): Promise<string>;
  stop(): Promise<void>;
}
