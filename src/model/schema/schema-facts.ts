// The format of `generated/schemas.json`, shared by the script that writes it and the code that reads it.
import type gates from "../generated/feature-gates.json";
import type { Versioned } from "../release/versioned.ts";
import type { Json } from "../values/json.ts";

/** The name of a feature gate that some release has. */
export type FeatureGate = keyof typeof gates;

export type ScalarType =
  "string" | "boolean" | "int32" | "int64" | "double" | "bytes" | "time" | "microTime" | "quantity" | "intOrString";

/** What a field looks like when it holds nothing, which follows from its Go type and tags. */
export type Presence =
  /** `""`, `0`, `false`, `[]` and `{}` (of a map) are dropped. */
  | "omitZero"
  /** A pointer: absent and zero are different things, and both survive. */
  | "optional"
  /** Always written, as its zero value if need be. */
  | "always"
  /** Always written, as `null` if need be. */
  | "nullable";

export interface FieldTraits {
  readonly presence: Presence;
  /** Protobuf field numbers: one, or a path of them where JSON flattens a nested message. */
  readonly proto: readonly number[];
  readonly required?: boolean;
  /** The default that OpenAPI publishes. The API's own defaults are code. */
  readonly default?: Json;
  readonly enum?: readonly string[];
  readonly patchStrategy?: string;
  readonly patchMergeKey?: string;
}

export interface FieldFacts extends FieldTraits {
  /** A scalar, a struct's name, `any:GoType`, or one of those behind `[]` (list) and `{}` (map). */
  readonly type: string;
  readonly listType?: "atomic" | "set" | "map";
  readonly listMapKeys?: readonly string[];
  readonly mapType?: "atomic" | "granular";
  /** The feature gate without which the server drops the field. */
  readonly gate?: string;
}

export type GroupVersionKind = {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
};

export interface StructFacts {
  /** The name in OpenAPI, such as `io.k8s.api.core.v1.Pod`. */
  readonly id: string;
  readonly atomic?: boolean;
  readonly kinds?: readonly GroupVersionKind[];
  readonly unions?: Json;
  readonly fields: Readonly<Record<string, FieldFacts>>;
}

export type VersionedStruct = Versioned<Omit<StructFacts, "fields">> & {
  readonly fields: Readonly<Record<string, Versioned<FieldFacts>>>;
};
