// OpenAPI schemas of the built-in structs, written out from the generated facts.

import type { Release } from "../../model/release/release.ts";
import type { FieldFacts, StructFacts } from "../../model/schema/schema-facts.ts";
import type { Json, JsonObject } from "../../model/values/json.ts";
import { own } from "../../model/values/json.ts";

export type OpenApiVersion = 2 | 3;

/** Descriptions by struct name: the struct's own under "", and each field's under its name. */
export type Descriptions = Readonly<Record<string, Readonly<Record<string, string>> | undefined>>;

const meta = "io.k8s.apimachinery.pkg.apis.meta.v1";
const extensions = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1";
const dateTime = { type: "string", format: "date-time" };
const either = (...types: string[]) => ({ oneOf: types.map((type) => ({ type })) });

const zeroValues = { string: "", int32: 0, int64: 0, boolean: false };

const plainTypes: Readonly<Record<string, JsonObject>> = {
  string: { type: "string" },
  boolean: { type: "boolean" },
  int32: { type: "integer", format: "int32" },
  int64: { type: "integer", format: "int64" },
  double: { type: "number", format: "double" },
  bytes: { type: "string", format: "byte" },
};

/** Types that have a definition of their own but are no structs. */
const opaqueTypes: Readonly<Record<string, { id: string; 2: JsonObject; 3?: JsonObject }>> = {
  time: { id: `${meta}.Time`, 2: dateTime },
  microTime: { id: `${meta}.MicroTime`, 2: dateTime },
  quantity: {
    id: "io.k8s.apimachinery.pkg.api.resource.Quantity",
    2: { type: "string" },
    3: either("string", "number"),
  },
  intOrString: {
    id: "io.k8s.apimachinery.pkg.util.intstr.IntOrString",
    2: { type: "string", format: "int-or-string" },
    3: { format: "int-or-string", ...either("integer", "string") },
  },
  "any:FieldsV1": { id: `${meta}.FieldsV1`, 2: { type: "object" } },
  "any:Patch": { id: `${meta}.Patch`, 2: { type: "object" } },
  "any:RawExtension": { id: "io.k8s.apimachinery.pkg.runtime.RawExtension", 2: { type: "object" } },
  ...Object.fromEntries(
    ["JSON", "JSONSchemaPropsOrArray", "JSONSchemaPropsOrBool", "JSONSchemaPropsOrStringArray"].map((name) => [
      `any:${name}`,
      { id: `${extensions}.${name}`, 2: {} },
    ]),
  ),
};

/** The definitions of one document. Referring to a type adds it, and all that it refers to. */
export class Definitions {
  readonly version: OpenApiVersion;
  readonly release: Release;
  readonly #descriptions: Descriptions;
  readonly #byId = new Map<string, JsonObject>();

  constructor(version: OpenApiVersion, release: Release, descriptions: Descriptions) {
    this.release = release;
    this.version = version;
    this.#descriptions = descriptions;
  }

  all(): JsonObject {
    return Object.fromEntries([...this.#byId].sort(([a], [b]) => (a < b ? -1 : 1)));
  }

  /** Adds a schema that is not built in, such as a custom resource's, and returns a reference to it. */
  add(id: string, definition: JsonObject): JsonObject {
    this.#byId.set(id, definition);
    return this.#pointerTo(id);
  }

  /** `type` is a struct's name, or a type as the generated facts spell it. */
  refer(type: string): JsonObject {
    const opaque = opaqueTypes[type];
    if (opaque) return this.add(opaque.id, opaque[this.version] ?? opaque[2]);
    const facts = this.release.schemas.facts(type);
    if (this.#byId.has(facts.id)) return this.#pointerTo(facts.id);
    // The id is reserved first, because a struct may contain itself.
    this.#byId.set(facts.id, {});
    return this.add(facts.id, this.#struct(type, facts));
  }

  /** A struct's definition, for a kind that publishes a variant of it. */
  definitionOf(name: string): JsonObject {
    return this.#struct(name, this.release.schemas.facts(name));
  }

  /**
   * Adds keywords to a schema. OpenAPI v3 ignores what stands beside a reference, so there the reference is wrapped.
   */
  annotate(schema: JsonObject, notes: JsonObject): JsonObject {
    const hasNotes = Object.values(notes).some((note) => note !== undefined);
    return { ...notes, ...(this.version === 3 && schema.$ref && hasNotes ? { allOf: [schema] } : schema) };
  }

  describe(struct: string, field = ""): string | undefined {
    return this.#descriptions[struct]?.[field];
  }

  #pointerTo(id: string): JsonObject {
    return { $ref: `#/${this.version === 2 ? "definitions" : "components/schemas"}/${id}` };
  }

  #onlyInVersion3(value: Json | undefined): Json | undefined {
    return this.version === 3 ? value : undefined;
  }

  #struct(name: string, { fields, atomic, kinds, unions }: StructFacts): JsonObject {
    const entries = Object.entries(fields);
    const required = entries.filter(([, field]) => field.required).map(([key]) => key);
    const properties = entries.map(([key, field]) => [key, this.#field(field, this.describe(name, key))] as const);
    return {
      description: this.describe(name),
      type: "object",
      required: required.length > 0 ? required : undefined,
      properties: entries.length > 0 ? Object.fromEntries(properties.sort(([a], [b]) => (a < b ? -1 : 1))) : undefined,
      "x-kubernetes-group-version-kind": kinds ?? metaKindsOf(name, this.release),
      "x-kubernetes-map-type": atomic ? "atomic" : undefined,
      "x-kubernetes-unions": unions,
    };
  }

  #field(field: FieldFacts, description: string | undefined): JsonObject {
    return this.annotate(this.#type(field.type, field.enum), {
      description: description ?? "",
      default: this.#onlyInVersion3(field.default),
      "x-kubernetes-list-map-keys": field.listMapKeys,
      "x-kubernetes-list-type": field.listType,
      "x-kubernetes-map-type": field.mapType,
      "x-kubernetes-patch-merge-key": field.patchMergeKey,
      "x-kubernetes-patch-strategy": field.patchStrategy,
    });
  }

  #type(type: string, choices?: readonly string[]): JsonObject {
    if (type === "ResourceList") return this.#type("{}quantity");
    if (type.startsWith("[]")) return { type: "array", items: this.#element(type.slice(2), choices) };
    if (type.startsWith("{}")) return { type: "object", additionalProperties: this.#element(type.slice(2), choices) };
    const plain = plainTypes[type];
    return plain ? { ...plain, enum: choices } : this.refer(type);
  }

  /** Up to 1.36, the elements of lists and maps have their zero value as a default. */
  #element(type: string, choices?: readonly string[]): JsonObject {
    if (this.release.minor >= 37) return this.#type(type, choices);
    const zero = this.release.schemas.has(type) ? {} : own(zeroValues, type);
    return this.annotate(this.#type(type, choices), { default: this.#onlyInVersion3(zero) });
  }
}

function metaKindsOf(kind: string, { resources }: Release): Json | undefined {
  if (/^(Status|APIGroup|APIGroupList|APIResourceList|APIVersions)$/.test(kind))
    return [{ group: "", kind, version: "v1" }];
  if (kind !== "DeleteOptions" && kind !== "WatchEvent") return undefined;
  return [
    ...new Map(resources.map(({ apiVersion, group, version }) => [apiVersion, { group, kind, version }])).values(),
  ];
}
