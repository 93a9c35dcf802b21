// The canonical form: what upstream would answer if it stored the object and read it back.

import type { Structs } from "../generated/types.ts";
import type { Release } from "../release/release.ts";
import { deepEqual, isJsonArray, isJsonObject, type Json, type JsonObject, own, setOwn } from "../values/json.ts";
import { DecodeError, describeMismatch, type Path } from "./decode-error.ts";
import { canonicalScalar, zeroScalar } from "./scalars.ts";
import { type Field, type Schema, type StructSchema, structSchema } from "./schema.ts";
import type { FeatureGate } from "./schema-facts.ts";

/** Functions that fill in defaults, by the name of the struct. Each returns its argument if it has nothing to add. */
export type Defaults = { readonly [Name in keyof Structs]?: (value: Structs[Name], release: Release) => Structs[Name] };

/** What an API server adds to an object and takes from it. */
export interface Defaulting {
  readonly release: Release;
  readonly defaults?: Defaults | undefined;
  /** A field whose feature gate is off is otherwise dropped, unless the earlier version has it. */
  readonly keepsGatedFields?: boolean;
}

export interface CanonicalOptions {
  /**
   * An earlier version, itself canonical. The result reuses every subtree of it that is equal, so that afterwards
   * `next.spec === previous.spec` says whether the spec changed. Subtrees already shared are not visited.
   */
  readonly previous?: Json;
  /** Top-level fields that are already canonical and already share with `previous`. They are not visited again. */
  readonly settled?: JsonObject;
  readonly defaulting?: Defaulting;
  /** Called for each field that the schema lacks. Such fields are dropped. */
  readonly onUnknownField?: (path: Path) => void;
  /** Called for each field that is set and has a feature gate, whether that is on or off. */
  readonly onGatedField?: (path: Path, gate: FeatureGate) => void;
}

/** Orders keys, drops and adds zero values, respells scalars and applies defaults. Copies only what it changes. */
export function canonicalize<T>(value: unknown, schema: Schema, options: CanonicalOptions = {}): T {
  return new Walk(options).value(value as Json, schema, options.previous, options.settled) as T;
}

/** `value` with those of `defaults` that it lacks, or `value` itself if it lacks none. */
export function withDefaults<T extends object>(value: T, defaults: Partial<T>): T {
  let result = value;
  for (const key in defaults) {
    if (result[key] == null && defaults[key] !== undefined) result = { ...result, [key]: defaults[key] };
  }
  return result;
}

const freeForm: Schema = { type: "any" };
const noFields: JsonObject = Object.freeze({});
const noFieldList: readonly Field[] = [];
const neverAbsentFields = new WeakMap<StructSchema["fields"], readonly Field[]>();

const isNeverAbsent = ({ presence }: Field) => presence === "always" || presence === "nullable";

function neverAbsentFieldsOf({ fields }: StructSchema): readonly Field[] {
  let list = neverAbsentFields.get(fields);
  if (!list) {
    list = [...fields.values()].filter(isNeverAbsent);
    neverAbsentFields.set(fields, list);
  }
  return list;
}

function isEmpty(value: Json, schema: Schema): boolean {
  if (schema.type === "list") return isJsonArray(value) && value.length === 0;
  if (schema.type !== "map") return value === null;
  for (const _ in value as JsonObject) return false;
  return true;
}

function hasSameEntries(a: JsonObject, b: Json | undefined): b is JsonObject {
  if (!isJsonObject(b)) return false;
  let surplus = 0;
  for (const key in a) {
    if (a[key] !== b[key]) return false;
    surplus++;
  }
  for (const _ in b) surplus--;
  return surplus === 0;
}

/** Whether a map has sorted keys and only strings, as labels and annotations nearly always do. */
function isSortedText(map: JsonObject): boolean {
  let lastKey = "";
  for (const key in map) {
    if (typeof map[key] !== "string" || key < lastKey) return false;
    lastKey = key;
  }
  return true;
}

class Walk {
  readonly #defaulting: Defaulting | undefined;
  readonly #onUnknownField: CanonicalOptions["onUnknownField"];
  readonly #onGatedField: CanonicalOptions["onGatedField"];
  readonly #path: (string | number)[] = [];
  readonly #found: (Field | Json | undefined)[] = [];
  #foundCount = 0;
  #structName = "";

  constructor({ defaulting, onUnknownField, onGatedField }: CanonicalOptions) {
    this.#defaulting = defaulting;
    this.#onUnknownField = onUnknownField;
    this.#onGatedField = onGatedField;
  }

  value(value: Json | undefined, schema: Schema, previous: Json | undefined, settled?: JsonObject): Json {
    if (value === previous && value !== undefined) return value;
    switch (schema.type) {
      case "struct":
        return this.#struct(
          this.#object(value, schema),
          schema,
          isJsonObject(previous) ? previous : undefined,
          settled,
        );
      case "map":
        return this.#map(this.#object(value, schema), schema.values, previous);
      case "list":
        if (value != null && !isJsonArray(value)) throw this.#mismatch(value, schema);
        return this.#list(value ?? [], schema.items, previous);
      case "any":
        return this.#any(value ?? null, schema.holder, previous);
      default: {
        const result = value == null ? zeroScalar(schema) : canonicalScalar(value, schema);
        if (result === undefined) throw this.#mismatch(value ?? null, schema);
        return result;
      }
    }
  }

  #child(step: string | number, value: Json | undefined, schema: Schema, previous: Json | undefined): Json {
    if (value === previous && value !== undefined) return value;
    this.#path.push(step);
    const result = this.value(value, schema, previous);
    this.#path.pop();
    return result;
  }

  #object(value: Json | undefined, schema: Schema): JsonObject {
    if (value != null && !isJsonObject(value)) throw this.#mismatch(value, schema);
    return value ?? noFields;
  }

  #struct(value: JsonObject, schema: StructSchema, previous: JsonObject | undefined, settled?: JsonObject): JsonObject {
    let result = this.#fields(value, schema, previous, settled);
    const defaulted = this.#withDefaults(result, schema.name);
    if (defaulted !== result) result = this.#fields(defaulted, schema, previous, result);
    return hasSameEntries(result, previous) ? previous : result;
  }

  #withDefaults(value: JsonObject, structName: string): JsonObject {
    const defaulting = this.#defaulting;
    const defaults = defaulting?.defaults as
      | Record<string, (value: JsonObject, release: Release) => JsonObject>
      | undefined;
    return (defaulting && defaults?.[structName]?.(value, defaulting.release)) ?? value;
  }

  #isGatedOff({ gate, name }: Field, previous: JsonObject | undefined): boolean {
    const defaulting = this.#defaulting;
    if (!gate || !defaulting || defaulting.keepsGatedFields) return false;
    return !defaulting.release.isOn(gate) && previous?.[name] === undefined;
  }

  #fields(value: JsonObject, schema: StructSchema, previous: JsonObject | undefined, settled?: JsonObject): JsonObject {
    // Pairs of a field and its value. One stack serves the whole walk, since most structs turn out to need no copy.
    const found = this.#found;
    const start = this.#foundCount;
    let isCanonical = true;
    let neverAbsentCount = 0;
    for (const key in value) {
      const field = schema.fields.get(key);
      const given = value[key];
      if (!field) this.#onUnknownField?.([...this.#path, key]);
      let result: Json | undefined;
      if (field && given !== undefined) {
        // A plain string is by far the commonest field, and needs neither a path nor the previous value.
        const isPlain = typeof given === "string" && field.schema.type === "string" && given !== "";
        const isKnown = isPlain || (given !== null && given === settled?.[key]);
        result = isKnown ? given : this.#field(given, field, schema, previous);
      }
      if (field?.gate && result !== undefined) this.#onGatedField?.([...this.#path, key], field.gate);
      if (!field || result === undefined || (field.gate && this.#isGatedOff(field, previous))) {
        isCanonical = false;
        continue;
      }
      if (isNeverAbsent(field)) neverAbsentCount++;
      if (!this.#insert(field, result, start) || result !== given) isCanonical = false;
    }
    const neverAbsent = neverAbsentFieldsOf(schema);
    for (const field of neverAbsentCount < neverAbsent.length ? neverAbsent : noFieldList) {
      if (Object.hasOwn(value, field.name) && value[field.name] !== undefined) continue;
      this.#insert(field, this.#field(undefined, field, schema, previous) ?? null, start);
      isCanonical = false;
    }
    const end = this.#foundCount;
    this.#foundCount = start;
    if (isCanonical) return value;
    const result: Record<string, Json> = {};
    for (let index = start; index < end; index += 2) result[(found[index] as Field).name] = found[index + 1] as Json;
    return result;
  }

  /**
   * Inserts a field so that the pairs from `start` on stay in schema order. Returns whether it was in order already.
   */
  #insert(field: Field, value: Json, start: number): boolean {
    const found = this.#found;
    const end = this.#foundCount;
    let index = end;
    for (; index > start && (found[index - 2] as Field).index > field.index; index -= 2) {
      found[index] = found[index - 2];
      found[index + 1] = found[index - 1];
    }
    found[index] = field;
    found[index + 1] = value;
    this.#foundCount = end + 2;
    return index === end;
  }

  #field(
    given: Json | undefined,
    field: Field,
    holder: StructSchema,
    previous: JsonObject | undefined,
  ): Json | undefined {
    const { name, schema, presence } = field;
    this.#structName = holder.name;
    const result = given == null && presence !== "always" ? null : this.#child(name, given, schema, previous?.[name]);
    if (presence === "always") return result;
    if (presence === "nullable") return isEmpty(result, schema) ? null : result;
    if (presence === "optional") return result ?? undefined;
    return !result || isEmpty(result, schema) ? undefined : result;
  }

  #map(value: JsonObject, values: Schema, previous: Json | undefined): JsonObject {
    const earlier = isJsonObject(previous) ? previous : undefined;
    if (values.type === "string" && isSortedText(value)) return hasSameEntries(value, earlier) ? earlier : value;
    const keys = Object.keys(value);
    let changed = keys.some((key, index) => index > 0 && key < (keys[index - 1] ?? ""));
    if (changed) keys.sort();
    const result: Record<string, Json> = {};
    for (const key of keys) {
      const given = value[key];
      const item = given === undefined ? undefined : this.#child(key, given, values, own(earlier, key));
      changed ||= item !== given || item === undefined;
      if (item !== undefined) setOwn(result, key, item);
    }
    return hasSameEntries(result, earlier) ? earlier : changed ? result : value;
  }

  #list(value: readonly Json[], items: Schema, previous: Json | undefined): readonly Json[] {
    const earlier = isJsonArray(previous) ? previous : undefined;
    let result: Json[] | undefined;
    let isAsBefore = earlier?.length === value.length;
    for (let index = 0; index < value.length; index++) {
      const item = this.#child(index, value[index], items, earlier?.[index]);
      isAsBefore &&= item === earlier?.[index];
      if (item === value[index]) continue;
      result ??= value.slice();
      result[index] = item;
    }
    return earlier && isAsBefore ? earlier : (result ?? value);
  }

  #any(value: Json, holder: string | undefined, previous: Json | undefined): Json {
    if (typeof value !== "object" || value === null) return value;
    if (holder === "FieldsV1") return previous !== undefined && deepEqual(value, previous) ? previous : value;
    // In a CRD, `items` and `additionalProperties` hold either a schema or something simpler.
    const holdsSchema = holder?.startsWith("JSONSchemaPropsOr");
    if (isJsonArray(value)) return this.#list(value, holdsSchema ? { type: "any", holder } : freeForm, previous);
    if (holdsSchema) return this.value(value, structSchema("JSONSchemaProps"), previous);
    return this.#map(value, freeForm, previous);
  }

  #mismatch(value: Json, schema: Schema): DecodeError {
    return new DecodeError(describeMismatch(value, schema, this.#structName, this.#path), [...this.#path]);
  }
}
