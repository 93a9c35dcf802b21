// Encodes OpenAPI v2 as gnostic's protobuf messages, which client-go asks for. Only the fields that Wherry serves are
// covered.
import { isJsonArray, isJsonObject, type Json, type JsonObject, stringifyJson } from "../model/values/json.ts";

type Encode = (value: Json) => Buffer;
/** Encodes one JSON value as one or more fields of the enclosing message. */
type Rule = (value: Json, key: string) => Buffer[];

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
  (number: number, encode: Encode): Rule =>
  (value) =>
    delimited(number, encode(value));
const each =
  (number: number, encode: Encode): Rule =>
  (value) =>
    (isJsonArray(value) ? value : [value]).flatMap((item) => delimited(number, encode(item)));
const whole =
  (number: number): Rule =>
  (value) => [varint(number * 8), varint(Math.trunc(Number(value)))];
const real =
  (number: number): Rule =>
  (value) => [varint(number * 8 + 1), double(Number(value))];
const wrapped =
  (rule: Rule): Encode =>
  (value) =>
    Buffer.concat(rule(value, ""));
/** Encodes one entry of a map, as a message that holds its name and its value. */
const named =
  (number: number, encode: Encode): Rule =>
  (value, key) =>
    delimited(number, Buffer.concat([...delimited(1, text(key)), ...delimited(2, encode(value))]));

function message(rules: Readonly<Record<string, Rule>>, otherKeys?: Rule): Encode {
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
  (number: number): Rule =>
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
    multipleOf: real(6),
    maximum: real(7),
    exclusiveMaximum: whole(8),
    minimum: real(9),
    exclusiveMinimum: whole(10),
    maxLength: whole(11),
    minLength: whole(12),
    pattern: one(13, text),
    maxItems: whole(14),
    minItems: whole(15),
    uniqueItems: whole(16),
    maxProperties: whole(17),
    minProperties: whole(18),
    required: each(19, text),
    enum: each(20, any),
    additionalProperties: one(21, (value) => wrapped(typeof value === "boolean" ? whole(2) : one(1, schema))(value)),
    type: one(22, wrapped(each(1, text))),
    items: one(23, wrapped(each(1, schema))),
    allOf: each(24, schema),
    properties: one(25, mapOf(1, schema)),
  },
  extensions(31),
);

const placed = { required: whole(1), in: one(2, text), name: one(4, text) };
const parameterForms = {
  body: one(1, message({ name: one(2, text), in: one(3, text), required: whole(4), schema: one(5, schema) })),
  query: one(2, wrapped(one(3, message({ ...placed, type: one(6, text), uniqueItems: whole(20) })))),
  path: one(2, wrapped(one(4, message({ ...placed, type: one(5, text), uniqueItems: whole(19) })))),
};
const parameter = wrapped(
  one(1, (value) => wrapped(parameterForms[(value as JsonObject).in as "body" | "query" | "path"])(value)),
);
const response = wrapped(one(1, message({ description: one(1, text), schema: one(2, wrapped(one(1, schema))) })));

const operation = message(
  {
    tags: each(1, text),
    operationId: one(5, text),
    produces: each(6, text),
    consumes: each(7, text),
    parameters: each(8, parameter),
    responses: one(9, mapOf(1, response)),
    schemes: each(10, text),
  },
  extensions(13),
);

const pathItem = message({
  get: one(2, operation),
  put: one(3, operation),
  post: one(4, operation),
  delete: one(5, operation),
  patch: one(8, operation),
  parameters: each(9, parameter),
});

export const encodeOpenApiV2: (document: JsonObject) => Buffer = message({
  swagger: one(1, text),
  info: one(2, message({ title: one(1, text), version: one(2, text) })),
  paths: one(8, mapOf(2, pathItem)),
  definitions: one(9, mapOf(1, schema)),
});
