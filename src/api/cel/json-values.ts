// JSON as values. Nothing is converted before an expression asks for it.
import { isJsonArray, isJsonObject, type Json, type JsonObject, own, stringifyJson } from "../../model/values/json.ts";
import { work } from "./cost.ts";
import { fail } from "./errors.ts";
import { parseDuration, parseTimestamp } from "./library/time.ts";
import { DYN, parameterOf, type Type } from "./types.ts";
import { Boxed, type CelList, Mapping, unbox, type Value } from "./values.ts";

export class JsonMapping extends Mapping {
  readonly json: JsonObject;
  readonly #type: Type;
  /** A loop that reads the same list in each turn converts it once. */
  #lists: Map<string, Value> | undefined;
  #keys: readonly string[] | undefined;

  constructor(json: JsonObject, type: Type) {
    super();
    this.json = json;
    this.#type = type;
  }

  get(name: Value): Value | undefined {
    if (typeof name !== "string") return undefined;
    const { fields } = this.#type;
    const field = fields ? fields.get(name) : { key: name, type: parameterOf(this.#type, 1) };
    const json = field && own(this.json, field.key);
    // In an object, as opposed to a map, null is absent.
    if (!field || json === undefined || (json === null && fields)) return undefined;
    if (!isJsonArray(json)) return fromJson(json, field.type);
    this.#lists ??= new Map();
    const list = this.#lists.get(name) ?? fromJson(json, field.type);
    this.#lists.set(name, list);
    return list;
  }

  keys(): readonly string[] {
    if (this.#keys) return this.#keys;
    this.#keys = Object.keys(this.json).filter((key) => this.json[key] !== undefined);
    work(this.#keys.length / 10);
    return this.#keys;
  }

  override contents(): Mapping {
    const { fields } = this.#type;
    return fields ? new ObjectContents(this, fields) : this;
  }
}

/** An object by its own keys, with those that have no type or no name in CEL. */
class ObjectContents extends Mapping {
  readonly #object: JsonMapping;
  readonly #types: ReadonlyMap<string, Type>;

  constructor(object: JsonMapping, fields: NonNullable<Type["fields"]>) {
    super();
    this.#object = object;
    this.#types = new Map([...fields.values()].map(({ key, type }) => [key, type]));
  }

  get(key: Value): Value | undefined {
    const json = own(this.#object.json, String(key));
    return json === undefined ? undefined : fromJson(json, this.#types.get(String(key)));
  }

  keys(): readonly string[] {
    return this.#object.keys();
  }
}

function identifier(keys: readonly string[]): (item: Value) => string {
  return (item) => {
    if (!(item instanceof JsonMapping)) return stringifyJson(unbox(item));
    return stringifyJson(keys.length > 0 ? keys.map((key) => own(item.json, key)) : item.json);
  };
}

const textTypes = new Set(["string", "bytes", "duration", "timestamp"]);

function fromText(text: string, { name }: Type): Value {
  if (name === "bytes") return Buffer.from(text, "base64");
  if (name === "duration") return new Boxed(name, parseDuration(text, true) ?? fail(`Invalid duration ${text}`));
  if (name !== "timestamp") return text;
  const instant = parseTimestamp(text.length === 10 ? `${text}T00:00:00Z` : text);
  return new Boxed(name, instant ?? fail(`Invalid date-time formatted string ${text}`));
}

export function fromJson(json: Json | undefined, type = DYN): Value {
  if (typeof json === "string") return fromText(json, type);
  if (typeof json === "number" || typeof json === "bigint") {
    const isInt = typeof json === "bigint" || Number.isSafeInteger(json);
    return isInt && type.name !== "double" ? BigInt(json) : Number(json);
  }
  if (isJsonObject(json)) return new JsonMapping(json, type);
  if (!isJsonArray(json)) return json ?? null;
  // A schema lets a list into a string that has a format.
  if (textTypes.has(type.name)) fail("invalid data, expected string, got a list");
  work(json.length / 100);
  const items: CelList = json.map((item) => fromJson(item, parameterOf(type)));
  return type.keys
    ? Object.assign(items, { identify: identifier(type.keys), countsRepeats: type.countsRepeats })
    : items;
}
