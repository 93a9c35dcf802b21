// Codecs for values that are scalars or free-form in JSON. Several of them are small messages in protobuf.
import { DecodeError } from "../../model/schema/decode-error.ts";
import type { ScalarType } from "../../model/schema/schema-facts.ts";
import { type Json, stringifyJson } from "../../model/values/json.ts";
import { timeOf } from "../../model/values/time.ts";
import { parseJson } from "../json.ts";
import type { Reader, Writer } from "./bytes.ts";

export interface Codec<T = Json> {
  write(writer: Writer, field: number, value: T): void;
  /** Reads one occurrence of a field. If a message or a collection occurs again, it is merged into `earlier`. */
  read(reader: Reader, earlier?: Json): Json;
}

export const int32Of = (value: number | bigint) =>
  typeof value === "number" ? value | 0 : Number(BigInt.asIntN(32, value));

export const string: Codec<string> = {
  write: (writer, field, text) => writer.string(field, text),
  read: (reader) => reader.string(),
};

export const boolean: Codec<boolean> = {
  write: (writer, field, value) => writer.integer(field, value ? 1 : 0),
  read: (reader) => reader.integer() !== 0,
};

const int64: Codec<number | bigint> = {
  write: (writer, field, value) => writer.integer(field, value),
  read: (reader) => reader.integer(),
};

const int32: Codec<number> = { ...int64, read: (reader) => int32Of(reader.integer()) };

const double: Codec<number> = {
  write: (writer, field, value) => writer.double(field, value),
  read(reader) {
    const value = reader.double();
    if (!Number.isFinite(value)) throw new DecodeError(`unsupported value: ${value}`);
    return value;
  },
};

const bytes: Codec<string> = {
  write: (writer, field, base64) => writer.delimited(field, Buffer.from(base64, "base64")),
  read: (reader) => reader.string("base64"),
};

/** Reads a small message whose fields are numbered from 1. */
export function readParts(reader: Reader, ...parts: Pick<Codec, "read">[]): (Json | undefined)[] {
  const values: (Json | undefined)[] = [];
  const outerEnd = reader.enter();
  for (let field = reader.next(); field > 0; field = reader.next()) {
    const part = parts[field - 1];
    if (part) values[field - 1] = part.read(reader, values[field - 1]);
    else reader.skip();
  }
  reader.leave(outerEnd);
  return values;
}

/** Wraps a value in a message that has it as its only field. Null is encoded as the empty message. */
export function wrapped<T>(inner: Codec<T>, empty: Json): Codec<T | null> {
  return {
    write(writer, field, value) {
      const start = writer.begin(field);
      if (value !== null) inner.write(writer, 1, value);
      writer.end(start);
    },
    read: (reader) => readParts(reader, inner)[0] ?? empty,
  };
}

const FIRST_SECOND = timeOf(null) / 1000;
const LAST_SECOND = timeOf("9999-12-31T23:59:59Z") / 1000;

function timestamp(hasMicros: boolean): Codec<string | null> {
  return {
    write(writer, field, text) {
      const start = writer.begin(field);
      if (text) {
        writer.integer(1, Math.floor(timeOf(text) / 1000));
        writer.integer(2, hasMicros ? Number(text.slice(20, 26)) * 1000 : 0);
      }
      writer.end(start);
    },
    read(reader) {
      const parts = readParts(reader, int64, int32);
      const seconds = Number(parts[0] ?? 0);
      const nanos = Number(parts[1] ?? 0);
      if (parts.length === 0 || seconds === FIRST_SECOND) return null;
      if (seconds < FIRST_SECOND || seconds > LAST_SECOND || nanos < 0 || nanos >= 1e9) {
        throw new DecodeError("proto: timestamp out of range");
      }
      const fraction = hasMicros ? `.${String(Math.floor(nanos / 1000)).padStart(6, "0")}` : "";
      return `${new Date(seconds * 1000).toISOString().slice(0, 19)}${fraction}Z`;
    },
  };
}

const intOrString: Codec<number | string> = {
  write(writer, field, value) {
    const isText = typeof value === "string";
    const start = writer.begin(field);
    writer.integer(1, isText ? 1 : 0);
    writer.integer(2, isText ? 0 : value);
    writer.string(3, isText ? value : "");
    writer.end(start);
  },
  read(reader) {
    const [isText, number = 0, text = ""] = readParts(reader, boolean, int32, string);
    return isText ? text : number;
  },
};

const jsonText: Codec = {
  write: (writer, field, value) => writer.string(field, stringifyJson(value)),
  read: (reader) => parseJson(reader.string() || "null"),
};

export const embeddedJson = wrapped(jsonText, null);

const fieldSetTexts = new WeakMap<object, string>();

/**
 * The codec of `fieldsV1`. Its text is cached, because field sets are half of a pod's bytes and many pods share them.
 */
export const fieldSet = wrapped<object>(
  {
    ...jsonText,
    write(writer, field, set) {
      const text = fieldSetTexts.get(set) ?? stringifyJson(set);
      fieldSetTexts.set(set, text);
      writer.string(field, text);
    },
  },
  null,
) as Codec;

export const scalarCodecs: Readonly<Record<ScalarType, Codec>> = {
  string,
  boolean,
  int32,
  int64,
  double,
  bytes,
  intOrString,
  time: timestamp(false),
  microTime: timestamp(true),
  quantity: wrapped(string, "0"),
};
