// What a kind contributes to the one request pipeline: only the ways in which it differs from other kinds.

import type { DeleteOptions } from "../model/generated/types.ts";
import type { Clock } from "../model/interfaces/clock.ts";
import type { Guard } from "../model/meta/guard.ts";
import type { KubeObject } from "../model/meta/object.ts";
import type { Resource, Verb } from "../model/meta/resource.ts";
import type { Release } from "../model/release/release.ts";
import type { Lifetime } from "../model/release/versioned.ts";
import { existsIn } from "../model/release/versioned.ts";
import type { CanonicalOptions, Defaults } from "../model/schema/canonical.ts";
import type { StructSchema } from "../model/schema/schema.ts";
import type { GroupVersionKind } from "../model/schema/schema-facts.ts";
import type { Json, JsonObject } from "../model/values/json.ts";
import type { Format } from "../model/values/names.ts";
import type { Convert } from "../patch/ownership/index.ts";
import type { Context } from "./context.ts";
import type { Definitions } from "./openapi/definitions.ts";
import type { Reply } from "./request.ts";
import type { Report } from "./validation/report.ts";

export type Awaitable<T> = T | Promise<T>;
export type FieldPaths = readonly (readonly string[])[];

export interface Column<T> extends Lifetime {
  readonly name: string;
  /** The column's OpenAPI type. The default is `string`. */
  readonly type?: string;
  readonly format?: string;
  readonly description?: string;
  /** Shown only by `-o wide`. */
  readonly wide?: boolean;
  cell(object: T, nowMs: number): Json;
}

/** A subresource that writes one part of the object: `status`, `finalize`, `ephemeralcontainers`. */
export interface PartSubresource<T> {
  readonly type: "part";
  readonly verbs: readonly Verb[];
  /** What `prepare` discards, so that no field manager comes to own it. */
  readonly ignored: FieldPaths;
  /** Takes from `next` what this subresource may change, and the rest from `previous`. */
  prepare(next: T, previous: T, context: Context): T;
  validate?(next: T, at: Report, previous: T, context: Context): void;
}

export interface ScaleSubresource<T> {
  readonly type: "scale";
  /** Where the wanted count is, such as `["spec", "replicas"]`. */
  readonly replicasPath: readonly string[];
  observe(object: T): { replicas: number | undefined; selector: string | undefined };
}

/** A subresource with a handler of its own: `binding`, `eviction`, `log`, `token`. */
export interface Operation {
  readonly type: "operation";
  readonly verbs: readonly Verb[];
  /** The kind that discovery lists. Its group and version are empty where they are the parent's. */
  readonly responseKind: GroupVersionKind;
  /** If set, the body is decoded as this struct, defaulted and admitted before `handle` sees it. */
  readonly bodySchema?: string;
  /** An older apiVersion in which the same body is still accepted. */
  readonly formerApiVersion?: string;
  handle(body: Json, context: Context): Promise<Reply>;
}

export type Subresource<T> = PartSubresource<T> | ScaleSubresource<T> | Operation;

/** Makes a kind another view of what a different resource stores, as `autoscaling/v1` is of `v2`. */
export interface StoredAs<T, Stored extends KubeObject = KubeObject> {
  readonly resource: Resource<Stored>;
  /** `replaced` is what the write takes the place of. */
  toStored(object: T, replaced?: Stored): Awaitable<Stored>;
  fromStored(stored: Stored): Awaitable<T>;
  /** Whether the version that an object is stored in is still known. The default is true. */
  isReadable?(stored: Stored): boolean;
}

/** Hooks take canonical, defaulted objects and never mutate them. In an update, what is unchanged is `===`. */
export interface KindDefinition<T extends KubeObject> {
  readonly resource: Resource<T>;
  /** The kind's schema. The default is the generated struct of the resource. */
  readonly schema?: StructSchema;
  /** The format of an object's name. The default is a DNS subdomain. */
  readonly nameFormat?: Format;
  /** Built-in kinds otherwise refuse a finalizer that is neither standard nor prefixed with a domain. */
  readonly acceptsAnyFinalizer?: boolean;
  readonly defaults?: Defaults;
  /** A warning for every request on the resource. */
  readonly deprecation?: string | undefined;
  /** The kind is served as JSON and YAML only, although it is built in. */
  readonly lacksProtobuf?: boolean;
  /** A hint for every request on the resource. */
  notice?(): string | undefined;
  /** What discovery lists, where that is less than the resource takes. */
  listedVerbs?(): readonly Verb[];

  /** Awaited before each write: fetches code that the hooks need and start-up does without. */
  load?(clock: Clock): Promise<void>;
  /** For a kind whose canonical form does not follow from `schema`: a custom resource. */
  normalize?(
    value: Json,
    options: Pick<CanonicalOptions, "previous" | "onUnknownField"> & { dropsNulls?: boolean; isDecoded?: boolean },
  ): T;

  /**
   * Sets what the server owns and drops what it does not support. Where there is a `status` subresource, status has
   * already been emptied (create) or put back (update).
   */
  prepare?(next: T, previous: T | undefined, context: Context): T;
  /** A create keeps the status that was sent, as when a node registers. */
  readonly keepsStatusOnCreate?: boolean;
  /** Whether an update moves `metadata.generation`. A kind without this has no generation. */
  isNewGeneration?(next: T, previous: T): boolean;
  /** Checks everything but the metadata rules that all kinds share. `at` is the root of the object. */
  validate?(next: T, at: Report, previous: T | undefined, context: Context): void;
  warnings?(next: T, previous: T | undefined, release: Release): readonly string[];
  /** Advice, by path, for unknown fields that are well-known mistakes. */
  readonly hints?: Readonly<Record<string, string>>;

  /** Claims what must be unique in the cluster, before validation. */
  reserve?(next: T, previous: T | undefined, context: Context): Promise<Reservation<T>>;
  /** Runs after a write is durable, and after a removal with no `next`. Never for a dry run. */
  afterWrite?(next: T | undefined, previous: T | undefined, context: Context): Promise<void>;

  readonly createsOnUpdate?: boolean;
  /** An update must say which resourceVersion it replaces. */
  readonly requiresResourceVersion?: boolean;

  /** For a kind that is deleted gracefully: the seconds that this deletion allows. */
  gracePeriodSeconds?(object: T, requested: number | undefined): number;
  /** Warns about a deletion, or throws to refuse it. */
  checkDeletion?(object: T, context: Context): void;
  /** Changes the object as its deletion begins. */
  beginDeletion?(object: T, context: Context): T;
  /** Whether something other than `metadata.finalizers` keeps the deleted object in place. */
  holdsDeletion?(object: T): boolean;
  readonly defaultPropagation?: DeleteOptions["propagationPolicy"];
  /** A deletion answers with the object, where other kinds answer with a Status. */
  readonly returnsDeleted?: boolean;

  readonly subresources?: Readonly<Record<string, Subresource<T>>>;
  /** Field selectors beyond `metadata.name` and `metadata.namespace`. */
  readonly selectableFields?: Readonly<Record<string, (object: T) => string | number | boolean | undefined>>;
  /** The columns of `kubectl get`, Name and Age included. The default is Name and Created At. */
  readonly columns?: readonly Column<T>[];

  /** For a kind that is not built in: adds its schemas to an OpenAPI document, and gives the references to them. */
  publish?(definitions: Definitions): { object: JsonObject; list: JsonObject };
  readonly storedAs?: StoredAs<T>;
  /** For a custom resource: conversion for field ownership, which also reaches the versions that are not served. */
  readonly convert?: Convert;
  /** For a kind that is never stored, such as a review: the reply to a create. */
  answer?(object: T, context: Context): Promise<Reply>;
  /** For a kind that is never stored: what get and list see. */
  computeAll?(context: Context): readonly T[];
}

export interface Reservation<T> {
  /** The object with what was claimed for it. */
  readonly object: T;
  readonly guards: readonly Guard[];
  /** Runs if the write then fails. */
  undo(): Promise<void>;
}

/** A kind as one release serves it. */
export interface Kind<T extends KubeObject = KubeObject> extends KindDefinition<T> {
  readonly release: Release;
  readonly schema: StructSchema;
}

/** A kind for whichever release has its resource. */
export interface KindSource {
  readonly resource: Resource;
  in(release: Release): Kind;
}

/** Forgets the object type once the definition has been checked against it, so that kinds can share a list. */
export function kindIn<T extends KubeObject>(release: Release, definition: KindDefinition<T>): Kind {
  const { resource, columns } = definition;
  let schema = definition.schema;
  const kind: Kind<T> = {
    ...definition,
    release,
    columns: columns?.filter((column) => existsIn(column, release.minor)),
    // The schema is built on first use, since most runs touch only a few kinds.
    get schema() {
      schema ??= release.schemas.struct(resource.schemaName ?? resource.kind);
      return schema;
    },
  };
  return kind as unknown as Kind;
}

interface BuiltInDefinition<T extends KubeObject> extends KindDefinition<T> {
  /** The parts of the definition that depend on the release. */
  byRelease?(release: Release): Partial<KindDefinition<T>>;
}

export function defineKind<T extends KubeObject>({ byRelease, ...definition }: BuiltInDefinition<T>): KindSource {
  const { resource, subresources = {} } = definition;
  return {
    resource,
    in(release) {
      const served = Object.entries(subresources).filter(([name]) => release.subresourcesOf(resource).includes(name));
      return kindIn(release, { ...definition, subresources: Object.fromEntries(served), ...byRelease?.(release) });
    },
  };
}

export function specChanged<T extends { readonly spec?: unknown }>(next: T, previous: T): boolean {
  return next.spec !== previous.spec;
}

/** The usual `status` subresource: spec stays as it was, and metadata may change. */
export function statusSubresource<T extends KubeObject & { readonly spec?: unknown }>(
  differences: Partial<PartSubresource<T>> = {},
): PartSubresource<T> {
  return {
    type: "part",
    verbs: ["get", "patch", "update"],
    ignored: [["spec"]],
    prepare: (next, previous) => (next.spec === previous.spec ? next : { ...next, spec: previous.spec }),
    ...differences,
  };
}

/** A `status` subresource that leaves even the metadata as it was. */
export function bareStatusSubresource<T extends KubeObject & { readonly status: unknown }>(
  validate?: PartSubresource<T>["validate"],
): PartSubresource<T> {
  return statusSubresource<T>({
    ignored: [["metadata"], ["spec"]],
    prepare: ({ metadata: { managedFields }, status }, previous) => ({
      ...previous,
      metadata: { ...previous.metadata, managedFields },
      status,
    }),
    validate,
  });
}
