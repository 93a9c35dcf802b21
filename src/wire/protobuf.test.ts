import fc from "fast-check";
import { expect, test } from "vitest";
import { Release } from "../model/release/release.ts";
import { canonicalize } from "../model/schema/canonical.ts";
import { DecodeError } from "../model/schema/decode-error.ts";
import { allSchemas, structSchema } from "../model/schema/schema.ts";
import recorded from "./protobuf.recorded.json" with { type: "json" };
import { decodeProtobuf, encodeProtobuf, encodeProtobufWatchEvent } from "./protobuf.ts";

const base64 = (bytes) => Buffer.from(bytes).toString("base64");
const decode = (bytes, schema) =>
  canonicalize(
    decodeProtobuf(bytes, () => schema),
    schema,
  );

test.each(recorded.objects)("$struct has the reference's bytes", ({ struct, json, protobuf }) => {
  const schema = new Release({ minor: 34 }).schemas.struct(struct);
  expect(decode(Buffer.from(protobuf, "base64"), schema)).toEqual(json);
  expect(base64(encodeProtobuf(json, schema))).toBe(protobuf);
});

test("a watch event has the reference's bytes", () => {
  const lease = recorded.objects.find(({ struct }) => struct === "Lease").json;
  expect(base64(encodeProtobufWatchEvent("ADDED", lease, structSchema("Lease")))).toBe(recorded.leaseAdded);
});

const scalars = {
  string: "é".repeat(70),
  boolean: true,
  int32: -7,
  int64: -(2n ** 63n),
  double: 0.5,
  bytes: "AP8=",
  time: "2030-01-02T03:04:05Z",
  microTime: "2030-01-02T03:04:05.000006Z",
  quantity: "500m",
  intOrString: "25%",
};

function filled(schema, depth) {
  if (schema.type === "list") return [filled(schema.items, depth), filled(schema.items, depth)];
  if (schema.type === "map") return Object.fromEntries([["__proto__", filled(schema.values, depth)]]);
  if (schema.type === "any") return { type: "x" };
  if (schema.type !== "struct") return scalars[schema.type];
  const fields = [...schema.fields.values()].filter(({ proto }) => depth > 0 && proto.length > 0);
  return Object.fromEntries(fields.map((field) => [field.name, filled(field.schema, depth - 1)]));
}

test("every field of every struct survives a round trip", () => {
  for (const name of allSchemas.names()) {
    const schema = structSchema(name);
    const value = canonicalize(filled(schema, 2), schema);
    expect(decode(encodeProtobuf(value, schema), schema), name).toEqual(value);
  }
});

test("a large object does not share its bytes with the next", () => {
  const schema = structSchema("ConfigMap");
  const large = { metadata: {}, data: { a: "x".repeat(2 ** 21) } };
  const bytes = encodeProtobuf(large, schema);
  encodeProtobuf({ data: { b: "y" } }, schema);
  expect(decode(bytes, schema)).toEqual(large);
});

test.each([
  ["abc", "provided data does not appear to be a protobuf message"],
  ["k8s\0", "empty body"],
  ["k8s\0\x0a\x05a", "unexpected EOF"],
  ["k8s\0\x08\x01", "wrong wireType"],
  ["k8s\0\x0a\x00", 'no kind "" is registered'],
])("refuses %j", (text, message) => {
  expect(() => decodeProtobuf(Buffer.from(text), () => undefined)).toThrow(message);
});

test("bounds nesting", () => {
  const schema = structSchema("JSONSchemaProps");
  const deep = Array.from({ length: 600 }).reduce((not) => ({ not }), {});
  expect(() => decode(encodeProtobuf(deep, schema), schema)).toThrow("exceeded max depth");
});

test("damaged bytes are read or refused", () => {
  const damage = fc.array(fc.tuple(fc.nat(2000), fc.nat(255)), { minLength: 1, maxLength: 3 });
  const property = fc.property(fc.constantFrom(...recorded.objects), damage, ({ struct, protobuf }, changes) => {
    const bytes = Buffer.from(protobuf, "base64");
    for (const [at, byte] of changes) bytes[at % bytes.length] = byte;
    try {
      return typeof decode(bytes, structSchema(struct)) === "object";
    } catch (error) {
      return error instanceof DecodeError;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
