// Builds the codec of a struct from its schema, on first use.

import { zeroScalar } from "../../model/schema/scalars.ts";
import { type Field, type Schema, type StructSchema, structSchema } from "../../model/schema/schema.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject, setOwn } from "../../model/values/json.ts";
import type { Reader, Writer } from "./bytes.ts";
import {
  boolean,
  type Codec,
  embeddedJson,
  fieldSet,
  int32Of,
  readParts,
  scalarCodecs,
  string,
  wrapped,
} from "./scalars.ts";

type Fields = Record<string, Json>;

interface NumberedField {
  readonly number: number;
  /** A JSON field, or a nested message whose fields JSON inlines into this object, such as a volume's source. */
  readonly content: MessageCodec | JsonField;
}

interface JsonField {
  readonly name: string;
  readonly codec: Codec;
  /** The value that upstream encodes when the JSON field is absent. It omits only pointers and collections. */
  readonly whenAbsent: Json | undefined;
  readonly omitsZero: boolean;
}

export class MessageCodec implements Codec<JsonObject> {
  readonly #describe: () => readonly NumberedField[];
  #fields: readonly NumberedField[] | undefined;
  #byNumber: readonly (NumberedField["content"] | undefined)[] | undefined;

  /** `describe` is called on first use, because a struct may contain itself. */
  constructor(describe: () => readonly NumberedField[]) {
    this.#describe = describe;
  }

  write(writer: Writer, field: number, object: JsonObject): void {
    const start = writer.begin(field);
    this.writeFields(writer, object);
    writer.end(start);
  }

  writeFields(writer: Writer, object: JsonObject): void {
    this.#fields ??= this.#describe();
    for (const { number, content } of this.#fields) {
      if (content instanceof MessageCodec) content.write(writer, number, object);
      else {
        const value = object[content.name] ?? content.whenAbsent;
        if (value !== undefined) content.codec.write(writer, number, value);
      }
    }
  }

  read(reader: Reader, earlier?: Json): JsonObject {
    const outerEnd = reader.enter();
    const object = this.readFields(reader, (earlier ?? {}) as Fields);
    reader.leave(outerEnd);
    return object;
  }

  readFields(reader: Reader, object: Fields): JsonObject {
    this.#byNumber ??= indexByNumber(this.#describe());
    for (let number = reader.next(); number > 0; number = reader.next()) {
      const content = this.#byNumber[number];
      if (!content) reader.skip();
      else if (content instanceof MessageCodec) content.read(reader, object);
      else {
        const earlier = object[content.name];
        const value = content.codec.read(reader, earlier);
        if (value || !content.omitsZero || earlier !== undefined) object[content.name] = value;
      }
    }
    return object;
  }
}

function indexByNumber(fields: readonly NumberedField[]): NumberedField["content"][] {
  const contents: NumberedField["content"][] = [];
  for (const { number, content } of fields) contents[number] = content;
  return contents;
}

const messages = new WeakMap<StructSchema["fields"], MessageCodec>();

export function messageCodecOf(schema: StructSchema): MessageCodec {
  const message =
    messages.get(schema.fields) ?? new MessageCodec(() => numberedFieldsOf(schema, [...schema.fields.values()], 0));
  messages.set(schema.fields, message);
  return message;
}

function numberedFieldsOf(struct: StructSchema, fields: readonly Field[], depth: number): NumberedField[] {
  const numbers = new Set(fields.flatMap(({ proto }) => proto[depth] ?? []));
  return [...numbers]
    .sort((a, b) => a - b)
    .map((number) => {
      const within = fields.filter(({ proto }) => proto[depth] === number);
      const field = within.find(({ proto }) => proto.length === depth + 1);
      return {
        number,
        content: field
          ? jsonFieldOf(struct, field)
          : new MessageCodec(() => numberedFieldsOf(struct, within, depth + 1)),
      };
    });
}

function jsonFieldOf(struct: StructSchema, field: Field): JsonField {
  const { name, schema, presence } = field;
  // `APIResource.verbs` is the only list outside a map that protobuf wraps in a message.
  const isWrapped = struct.name === "APIResource" && name === "verbs";
  const codec = isWrapped ? wrapped(codecOf(schema), []) : codecOf(schema);
  return { name, codec, whenAbsent: absentValueOf(field), omitsZero: presence === "omitZero" };
}

function absentValueOf({ schema, presence }: Field): Json | undefined {
  const { type } = schema;
  if (presence === "optional" || type === "list" || type === "map" || type === "bytes") return undefined;
  if (type === "any" || type === "time" || type === "microTime") return null;
  if (presence === "nullable") return undefined;
  return type === "struct" ? {} : zeroScalar(schema);
}

function codecOf(schema: Schema): Codec {
  switch (schema.type) {
    case "struct":
      return messageCodecOf(schema);
    case "list":
      return listOf(schema.items);
    case "map":
      return mapOf(schema.values);
    case "any":
      if (schema.holder === "FieldsV1") return fieldSet;
      return schema.holder?.startsWith("JSONSchemaPropsOr") ? schemaUnion(schema.holder) : embeddedJson;
    default:
      return scalarCodecs[schema.type];
  }
}

function listOf(items: Schema): Codec<readonly Json[]> {
  const codec = codecOf(items);
  return {
    write(writer, field, list) {
      for (const item of list) codec.write(writer, field, item);
    },
    read(reader, earlier) {
      const list = (earlier ?? []) as Json[];
      if (items.type !== "int32" && items.type !== "int64") list.push(codec.read(reader));
      else for (const value of reader.integers()) list.push(items.type === "int32" ? int32Of(value) : value);
      return list;
    },
  };
}

function mapOf(values: Schema): Codec<JsonObject> {
  const codec = values.type === "list" ? wrapped(codecOf(values), []) : codecOf(values);
  return {
    write(writer, field, map) {
      for (const key of Object.keys(map).sort()) {
        const value = map[key];
        if (value === undefined) continue;
        const start = writer.begin(field);
        writer.string(1, key);
        codec.write(writer, 2, value);
        writer.end(start);
      }
    },
    read(reader, earlier) {
      const map = (earlier ?? {}) as Fields;
      const [key = "", value = null] = readParts(reader, string, codec);
      setOwn(map, key as string, value);
      return map;
    },
  };
}

/**
 * The codec of a union in a CRD's schema, which holds a schema or else a boolean, a list of schemas or a list of names.
 */
function schemaUnion(holder: string): Codec {
  const props = structSchema("JSONSchemaProps");
  const schema = messageCodecOf(props);
  const holdsBoolean = holder === "JSONSchemaPropsOrBool";
  const list = listOf(holder === "JSONSchemaPropsOrArray" ? props : { type: "string" });
  return {
    write(writer, field, value) {
      const start = writer.begin(field);
      if (holdsBoolean) boolean.write(writer, 1, value !== false);
      if (isJsonObject(value)) schema.write(writer, holdsBoolean ? 2 : 1, value);
      else if (isJsonArray(value)) list.write(writer, 2, value);
      writer.end(start);
    },
    read(reader) {
      const [first, second] = holdsBoolean ? readParts(reader, boolean, schema) : readParts(reader, schema, list);
      return second ?? first ?? (holdsBoolean ? false : null);
    },
  };
}
