import generated from "../generated/schemas.json" with { type: "json" };
import type { FieldFacts, FieldTraits, ScalarType, StructFacts } from "./schema-facts.ts";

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
}

export const structFacts = generated as unknown as Readonly<Record<string, StructFacts>>;

const noTraits = Object.fromEntries(
  "type name fields atomic rest items listType keys values holder roundsToMilli"
    .split(" ")
    .map((key) => [key, undefined]),
);

/** With the same keys in the same order, all schemas are one class to V8, and a walk over them is faster. */
const uniform = <T extends Schema>(schema: T): T => ({ ...noTraits, ...schema });

/** Lists that get a default if they are absent, but are refused if they are empty. */
const keepingEmpty = new Set(["HPAScalingRules.policies"]);

const structs = new Map<string, StructSchema>();

/** A built-in struct by its name in `generated/types.ts`. */
export function structSchema(name: string): StructSchema {
  const known = structs.get(name);
  if (known) return known;
  const facts = structFacts[name];
  if (!facts) throw new Error(`no schema is named ${name}`);
  const fields = new Map<string, Field>();
  const struct = uniform<StructSchema>({ type: "struct", name, fields, atomic: facts.atomic ?? false });
  // The struct is registered before its fields are read, because it may contain itself.
  structs.set(name, struct);
  for (const [key, field] of Object.entries(facts.fields)) {
    fields.set(key, {
      name: key,
      index: fields.size,
      schema: schemaOf(field.type, field),
      presence: keepingEmpty.has(`${name}.${key}`) ? "optional" : field.presence,
      proto: field.proto,
      required: field.required,
      default: field.default,
      enum: field.enum,
      patchStrategy: field.patchStrategy,
      patchMergeKey: field.patchMergeKey,
    });
  }
  return struct;
}

function schemaOf(type: string, field?: FieldFacts): Schema {
  const atomic = field?.mapType === "atomic";
  if (type === "ResourceList")
    return uniform({ type: "map", values: uniform({ type: "quantity", roundsToMilli: true }), atomic });
  if (type.startsWith("{}")) return uniform({ type: "map", values: schemaOf(type.slice(2)), atomic });
  if (type.startsWith("[]")) return uniform({ type: "list", items: schemaOf(type.slice(2)), ...topologyOf(field) });
  if (type.startsWith("any:")) return uniform({ type: "any", holder: type.slice(4) });
  if (!Object.hasOwn(structFacts, type)) return uniform({ type: type as ScalarType });
  return atomic ? uniform({ ...structSchema(type), atomic }) : structSchema(type);
}

/** A list that declares no type takes the one that its patch strategy implies. */
function topologyOf(field: FieldFacts | undefined): Pick<ListSchema, "listType" | "keys"> {
  if (field?.listType) return { listType: field.listType, keys: field.listMapKeys ?? [] };
  if (!field?.patchStrategy?.includes("merge")) return { listType: "atomic", keys: [] };
  return field.patchMergeKey ? { listType: "map", keys: [field.patchMergeKey] } : { listType: "set", keys: [] };
}
