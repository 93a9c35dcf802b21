// The canonical form of a custom resource: pruned, defaulted, and with its keys in order.

import type { KubeObject } from "../../model/meta/object.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import { DecodeError, formatPath, type Path } from "../../model/schema/decode-error.ts";
import { structSchema } from "../../model/schema/schema.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject, own, setOwn } from "../../model/values/json.ts";
import { fieldOf, isEmbedded, itemsOf, keepsUnknown, type Props, propertiesOf, resourceFields } from "./schema.ts";

interface Options {
  /** An earlier canonical version, whose equal subtrees the result shares. */
  readonly previous?: Json;
  /** `previous` came by conversion, so its subtrees may still need defaults. */
  readonly lacksDefaults?: boolean;
  readonly onUnknownField?: (path: Path) => void;
  /** Conversion prunes for the version that it arrives at, but applies none of its defaults. */
  readonly skipsDefaults?: boolean;
  /** Whether a null that the schema neither allows nor has a default for is dropped, as it is by default. */
  readonly dropsNulls?: boolean;
}

const bare: Props = {};
const freeForm: Props = { "x-kubernetes-preserve-unknown-fields": true };
const defaultedKeys = new WeakMap<Props, readonly string[]>();

function keysWithDefaults(schema: Props): readonly string[] {
  const keys =
    defaultedKeys.get(schema) ?? propertiesOf(schema).flatMap(([key, field]) => (field.default == null ? [] : key));
  defaultedKeys.set(schema, keys);
  return keys;
}

function hasSameEntries(object: JsonObject, other: Json | undefined): other is JsonObject {
  if (!isJsonObject(other)) return false;
  const keys = Object.keys(object);
  const otherKeys = Object.keys(other);
  return (
    keys.length === otherKeys.length && keys.every((key, at) => key === otherKeys[at] && object[key] === other[key])
  );
}

class Walk {
  readonly #options: Options;
  readonly #path: (string | number)[] = [];

  constructor(options: Options) {
    this.#options = options;
  }

  value(value: Json, schema: Props, previous: Json | undefined, keeps = keepsUnknown(schema)): Json {
    if ((value === previous && !this.#options.lacksDefaults) || typeof value !== "object" || value === null)
      return value;
    if (!isJsonArray(value)) return this.object(value, schema, previous, keeps, isEmbedded(schema));
    const items = itemsOf(schema) ?? bare;
    const earlier = isJsonArray(previous) ? previous : undefined;
    const result = value.map((item, index) => {
      this.#path.push(index);
      const given = this.#orDefault(item, items) ?? null;
      const done = this.value(given, items, earlier?.[index], keeps || keepsUnknown(items));
      this.#path.pop();
      return done;
    });
    const isSame = (other?: readonly Json[]) =>
      other?.length === result.length && result.every((item, index) => item === other[index]);
    return [earlier, value].find(isSame) ?? result;
  }

  object(
    value: JsonObject,
    schema: Props,
    previous: Json | undefined,
    keeps: boolean,
    isResource: boolean,
  ): JsonObject {
    const earlier = isJsonObject(previous) ? previous : undefined;
    const missing = keysWithDefaults(schema).filter((key) => !Object.hasOwn(value, key));
    const result: Record<string, Json> = {};
    for (const key of Object.keys(value).concat(missing).sort()) {
      this.#path.push(key);
      const given = own(value, key);
      const before = own(earlier, key);
      const item =
        isResource && resourceFields.includes(key)
          ? this.#resourceField(key, this.#orDefault(given, fieldOf(schema, key) ?? bare), before)
          : this.#field(given, fieldOf(schema, key) ?? this.#undeclared(schema, keeps), before);
      this.#path.pop();
      if (item !== undefined) setOwn(result, key, item);
    }
    return hasSameEntries(result, earlier) ? earlier : hasSameEntries(result, value) ? value : result;
  }

  #undeclared({ additionalProperties }: Props, keeps: boolean): Props | undefined {
    return additionalProperties !== undefined ? bare : keeps ? freeForm : undefined;
  }

  #orDefault(given: Json | undefined, schema: Props): Json | undefined {
    if (given != null || (given === null && (schema.nullable || schema === freeForm || schema === bare))) return given;
    const { skipsDefaults, dropsNulls = true } = this.#options;
    return (skipsDefaults ? undefined : schema.default) ?? (dropsNulls ? undefined : given);
  }

  #field(given: Json | undefined, schema: Props | undefined, previous: Json | undefined): Json | undefined {
    if (!schema && given !== undefined) this.#options.onUnknownField?.([...this.#path]);
    const value = schema && this.#orDefault(given, schema);
    return value && schema ? this.value(value, schema, previous) : value;
  }

  #resourceField(key: string, given: Json | undefined, previous: Json | undefined): Json | undefined {
    if (given == null) return undefined;
    if (key !== "metadata") {
      if (typeof given === "string") return given;
      throw new DecodeError(`${formatPath(this.#path)}: Invalid value: must be a string`, [...this.#path]);
    }
    const onUnknownField = (path: Path) => this.#options.onUnknownField?.([...this.#path, ...path]);
    return canonicalize<Json>(given, structSchema("ObjectMeta"), { previous, onUnknownField });
  }
}

export function normalizeResource(value: Json, schema: Props, options: Options = {}): KubeObject {
  if (value === options.previous && !options.lacksDefaults) return value as KubeObject;
  if (!isJsonObject(value)) throw new DecodeError("the body is not an object");
  const whole = value.metadata ? value : { ...value, metadata: {} };
  return new Walk(options).object(whole, schema, options.previous, keepsUnknown(schema), true) as KubeObject;
}

/** Normalizes a part of a resource, such as a default value. */
export function normalizeValue(value: Json, schema: Props, options: Options): Json {
  return new Walk(options).value(value, schema, undefined);
}
