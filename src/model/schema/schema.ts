import generated from "../generated/schemas.json" with { type: "json" };
import { existsIn, factsIn, type Lifetime } from "../release/versioned.ts";
import type {
  FeatureGate,
  FieldFacts,
  FieldTraits,
  GroupVersionKind,
  ScalarType,
  StructFacts,
  VersionedStruct,
} from "./schema-facts.ts";

export interface ScalarSchema {
  readonly type: ScalarType;
  /** Quantities in a ResourceList round up to a thousandth. */
  readonly roundsToMilli?: boolean;
}

export interface ListSchema {
  readonly type: "list";
  readonly items: Schema;
  readonly listType: "atomic" | "set" | "map";
  readonly keys: readonly string[];
}

export interface MapSchema {
  readonly type: "map";
  readonly values: Schema;
  readonly atomic: boolean;
}

export interface StructSchema {
  readonly type: "struct";
  readonly name: string;
  /** The fields, in the order in which upstream writes them. */
  readonly fields: ReadonlyMap<string, Field>;
  readonly atomic: boolean;
  /** The schema of keys beyond `fields`, where those are kept. */
  readonly rest?: Schema;
}

/** Free-form JSON. */
export interface AnySchema {
  readonly type: "any";
  /** The Go type that holds the value, which decides how protobuf encodes it. */
  readonly holder?: string;
}

export type Schema = ScalarSchema | ListSchema | MapSchema | StructSchema | AnySchema;

export interface Field extends FieldTraits {
  readonly name: string;
  readonly index: number;
  readonly schema: Schema;
  /** The feature gate without which the server drops the field. */
  readonly gate?: FeatureGate | undefined;
}

const superset = generated as unknown as Readonly<Record<string, VersionedStruct>>;

const noTraits = Object.fromEntries(
  "type name fields atomic rest items listType keys values holder roundsToMilli"
    .split(" ")
    .map((key) => [key, undefined]),
);

/** With the same keys in the same order, all schemas are one class to V8, and a walk over them is faster. */
const uniform = <T extends Schema>(schema: T): T => ({ ...noTraits, ...schema });

/** Lists that get a default if they are absent, but are refused if they are empty. */
const keepingEmpty = new Set(["HPAScalingRules.policies"]);

/** The built-in structs of one release, by their names in `generated/types.ts`. Each is built when it is first wanted. */
export class Schemas {
  readonly #minor: number | undefined;
  readonly #structs = new Map<string, StructSchema>();
  #namesByKind: Map<string, string> | undefined;

  /** Without a release it has the structs and fields of all, each as it last was. */
  constructor(minor?: number) {
    this.#minor = minor;
  }

  names(): string[] {
    return Object.keys(superset).filter((name) => this.has(name));
  }

  has(name: string): boolean {
    return Object.hasOwn(superset, name) && this.#includes(superset[name] ?? {});
  }

  /** The name of the struct that a kind has. */
  nameOfKind({ group, version, kind }: GroupVersionKind): string | undefined {
    this.#namesByKind ??= new Map(
      this.names().flatMap(
        (name) => superset[name]?.kinds?.map((each) => [`${each.group}/${each.version}/${each.kind}`, name]) ?? [],
      ),
    );
    return this.#namesByKind.get(`${group}/${version}/${kind}`);
  }

  facts(name: string): StructFacts {
    const struct = superset[name];
    if (!struct) throw new Error(`no schema is named ${name}`);
    // The server keeps some kinds for itself, such as IPAddress, in releases that do not serve them.
    const minor = Math.max(this.#minor ?? Infinity, struct.since ?? 0);
    const fields = Object.entries(struct.fields)
      .filter(([, field]) => this.#minor === undefined || existsIn(field, minor))
      .map(([key, field]) => [key, factsIn(field, minor)]);
    return { ...factsIn<Omit<StructFacts, "fields">>(struct, minor), fields: Object.fromEntries(fields) };
  }

  struct(name: string): StructSchema {
    const known = this.#structs.get(name);
    if (known) return known;
    const facts = this.facts(name);
    const fields = new Map<string, Field>();
    const struct = uniform<StructSchema>({ type: "struct", name, fields, atomic: facts.atomic ?? false });
    // The struct is registered before its fields are read, because it may contain itself.
    this.#structs.set(name, struct);
    for (const [key, field] of Object.entries(facts.fields)) {
      fields.set(key, {
        name: key,
        index: fields.size,
        schema: this.#schemaOf(field.type, field),
        presence: keepingEmpty.has(`${name}.${key}`) ? "optional" : field.presence,
        proto: field.proto,
        required: field.required,
        default: field.default,
        enum: field.enum,
        patchStrategy: field.patchStrategy,
        patchMergeKey: field.patchMergeKey,
        gate: field.gate as FeatureGate | undefined,
      });
    }
    return struct;
  }

  #includes(lifetime: Lifetime): boolean {
    return this.#minor === undefined || existsIn(lifetime, this.#minor);
  }

  #schemaOf(type: string, field?: FieldFacts): Schema {
    const atomic = field?.mapType === "atomic";
    if (type === "ResourceList")
      return uniform({ type: "map", values: uniform({ type: "quantity", roundsToMilli: true }), atomic });
    if (type.startsWith("{}")) return uniform({ type: "map", values: this.#schemaOf(type.slice(2)), atomic });
    if (type.startsWith("[]"))
      return uniform({ type: "list", items: this.#schemaOf(type.slice(2)), ...topologyOf(field) });
    if (type.startsWith("any:")) return uniform({ type: "any", holder: type.slice(4) });
    if (!Object.hasOwn(superset, type)) return uniform({ type: type as ScalarType });
    return atomic ? uniform({ ...this.struct(type), atomic }) : this.struct(type);
  }
}

/** For work that must suit an object of any release, or a struct that is the same in all. */
export const allSchemas = new Schemas();

export const structSchema = (name: string): StructSchema => allSchemas.struct(name);

/** A list that declares no type takes the one that its patch strategy implies. */
function topologyOf(field: FieldFacts | undefined): Pick<ListSchema, "listType" | "keys"> {
  if (field?.listType) return { listType: field.listType, keys: field.listMapKeys ?? [] };
  if (!field?.patchStrategy?.includes("merge")) return { listType: "atomic", keys: [] };
  return field.patchMergeKey ? { listType: "map", keys: [field.patchMergeKey] } : { listType: "set", keys: [] };
}
