// Encodes OpenAPI v2 as gnostic's protobuf messages, which client-go asks for. Only the fields that Wherry serves are
// covered.
import { isJsonArray, isJsonObject, type Json, type JsonObject, stringifyJson } from "../model/values/json.ts";

type Encode = (value: Json) => Buffer;
/** Encodes one JSON value as one or more fields of the enclosing message. */
type FieldEncoder = (value: Json, key: string) => Buffer[];

function varint(value: number): Buffer {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.from([...bytes, Number(rest)]);
}

function double(value: number): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeDoubleLE(value);
  return bytes;
}

const delimited = (number: number, bytes: Buffer) => [varint(number * 8 + 2), varint(bytes.length), bytes];
const text: Encode = (value) => Buffer.from(String(value));
const one =
  (number: number, encode: Encode): FieldEncoder =>
  (value) =>
    delimited(number, encode(value));
const repeated =
  (number: number, encode: Encode): FieldEncoder =>
  (value) =>
    (isJsonArray(value) ? value : [value]).flatMap((item) => delimited(number, encode(item)));
const integer =
  (number: number): FieldEncoder =>
  (value) => [varint(number * 8), varint(Math.trunc(Number(value)))];
const float =
  (number: number): FieldEncoder =>
  (value) => [varint(number * 8 + 1), double(Number(value))];
const wrapped =
  (rule: FieldEncoder): Encode =>
  (value) =>
    Buffer.concat(rule(value, ""));
/** Encodes one entry of a map, as a message that holds its name and its value. */
const named =
  (number: number, encode: Encode): FieldEncoder =>
  (value, key) =>
    delimited(number, Buffer.concat([...delimited(1, text(key)), ...delimited(2, encode(value))]));

function message(rules: Readonly<Record<string, FieldEncoder>>, otherKeys?: FieldEncoder): Encode {
  const known = new Map(Object.entries(rules));
  return (value) =>
    Buffer.concat(
      Object.entries(isJsonObject(value) ? value : {}).flatMap(([key, item]) =>
        item === undefined ? [] : ((known.get(key) ?? otherKeys)?.(item, key) ?? []),
      ),
    );
}

/** gnostic holds a free-form value as YAML text, and JSON is valid YAML. */
const any = wrapped(one(2, (value) => text(stringifyJson(value))));
const extensions =
  (number: number): FieldEncoder =>
  (value, key) =>
    key.startsWith("x-") ? named(number, any)(value, key) : [];
const mapOf = (number: number, encode: Encode) => message({}, named(number, encode));

const schema: Encode = (value) => schemaMessage(value);
const schemaMessage = message(
  {
    $ref: one(1, text),
    format: one(2, text),
    title: one(3, text),
    description: one(4, text),
    default: one(5, any),
    multipleOf: float(6),
    maximum: float(7),
    exclusiveMaximum: integer(8),
    minimum: float(9),
    exclusiveMinimum: integer(10),
    maxLength: integer(11),
    minLength: integer(12),
    pattern: one(13, text),
    maxItems: integer(14),
    minItems: integer(15),
    uniqueItems: integer(16),
    maxProperties: integer(17),
    minProperties: integer(18),
    required: repeated(19, text),
    enum: repeated(20, any),
    additionalProperties: one(21, (value) => wrapped(typeof value === "boolean" ? integer(2) : one(1, schema))(value)),
    type: one(22, wrapped(repeated(1, text))),
    items: one(23, wrapped(repeated(1, schema))),
    allOf: repeated(24, schema),
    properties: one(25, mapOf(1, schema)),
  },
  extensions(31),
);

const parameterFields = { required: integer(1), in: one(2, text), name: one(4, text) };
const parameterForms = {
  body: one(1, message({ name: one(2, text), in: one(3, text), required: integer(4), schema: one(5, schema) })),
  query: one(2, wrapped(one(3, message({ ...parameterFields, type: one(6, text), uniqueItems: integer(20) })))),
  path: one(2, wrapped(one(4, message({ ...parameterFields, type: one(5, text), uniqueItems: integer(19) })))),
};
const parameter = wrapped(
  one(1, (value) => wrapped(parameterForms[(value as JsonObject).in as "body" | "query" | "path"])(value)),
);
const response = wrapped(one(1, message({ description: one(1, text), schema: one(2, wrapped(one(1, schema))) })));

const operation = message(
  {
    tags: repeated(1, text),
    operationId: one(5, text),
    produces: repeated(6, text),
    consumes: repeated(7, text),
    parameters: repeated(8, parameter),
    responses: one(9, mapOf(1, response)),
    schemes: repeated(10, text),
  },
  extensions(13),
);

const pathItem = message({
  get: one(2, operation),
  put: one(3, operation),
  post: one(4, operation),
  delete: one(5, operation),
  patch: one(8, operation),
  parameters: repeated(9, parameter),
});

const head = message({
  swagger: one(1, text),
  info: one(2, message({ title: one(1, text), version: one(2, text) })),
});

/** These two encode some entries of a map. The encodings of several can be joined. */
export const encodePaths: Encode = mapOf(2, pathItem);
export const encodeDefinitions: Encode = mapOf(1, schema);

function fieldOfPieces(number: number, pieces: readonly Buffer[]): Buffer[] {
  return [varint(number * 8 + 2), varint(pieces.reduce((sum, { length }) => sum + length, 0)), ...pieces];
}

export function documentOf(members: JsonObject, paths: readonly Buffer[], definitions: readonly Buffer[]): Buffer[] {
  return [head(members), ...fieldOfPieces(8, paths), ...fieldOfPieces(9, definitions)];
}
