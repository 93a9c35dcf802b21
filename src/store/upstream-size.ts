// How large an object is for upstream, which gives it to etcd as protobuf or JSON. That decides what every store takes.

import { apiServices, customResourceDefinitions } from "../model/generated/resources.ts";
import type { CustomResourceDefinition } from "../model/generated/types.ts";
import { type KubeObject, keyOf, withMetadata } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import { structSchema } from "../model/schema/schema.ts";
import { deepEqual, type JsonObject, stringifyJson } from "../model/values/json.ts";

/** etcd's default `--max-request-bytes`. */
export const REQUEST_BYTES_MAX = 1.5 * 2 ** 20;

/** JSON's longest escape, `\u003c`, takes six bytes for one character. */
const CHARACTER_BYTES_MAX = 6;
const SCALAR_BYTES_MAX = 32;
/** Protobuf also encodes the fields that a struct leaves out. */
const STRUCT_BYTES_MAX = 256;

function bytesAtMost(value: unknown): number {
  if (typeof value === "string") return SCALAR_BYTES_MAX + CHARACTER_BYTES_MAX * value.length;
  if (typeof value !== "object" || value === null) return SCALAR_BYTES_MAX;
  let bytes = STRUCT_BYTES_MAX;
  if (Array.isArray(value)) for (const item of value) bytes += bytesAtMost(item);
  else for (const key in value) bytes += CHARACTER_BYTES_MAX * key.length + bytesAtMost((value as JsonObject)[key]);
  return bytes;
}

/** Rules out most objects without encoding them. */
export const mayBeTooLarge = (object: KubeObject) => bytesAtMost(object) > REQUEST_BYTES_MAX;

/** Upstream stores a CRD as v1beta1, which holds a schema once if all versions have the same. */
function withSchemaOnce(definition: CustomResourceDefinition): CustomResourceDefinition {
  const [first, ...others] = definition.spec.versions;
  if (!first || !others.every(({ schema }) => deepEqual(schema, first.schema))) return definition;
  const versions = [first, ...others.map((version) => ({ ...version, schema: undefined }))];
  return { ...definition, spec: { ...definition.spec, versions } };
}

/** Go escapes the characters that mean something in HTML, and ends with a newline. */
function jsonBytesOf(object: KubeObject): number {
  return Buffer.byteLength(stringifyJson(object).replace(/[<>&\u2028\u2029]/g, "\\u0000")) + 1;
}

async function valueBytesOf({ id, schemaName }: Resource, object: KubeObject): Promise<number> {
  if (id === customResourceDefinitions.id) return jsonBytesOf(withSchemaOnce(object as CustomResourceDefinition));
  if (id === apiServices.id || !schemaName) return jsonBytesOf(object);
  return (await import("../wire/protobuf.ts")).encodeProtobuf(object, structSchema(schemaName)).length;
}

/** The size of upstream's request to etcd. Its transaction names the key twice to create, and three times to update. */
export async function requestBytesOf(resource: Resource, object: KubeObject, isCreation: boolean): Promise<number> {
  const folder = resource.schemaName ? resource.plural : `${resource.group}/${resource.plural}`;
  const keyBytes = Buffer.byteLength(`/registry/${folder}/${keyOf(object.metadata)}`);
  const valueBytes = await valueBytesOf(resource, withMetadata(object, { resourceVersion: undefined }));
  return valueBytes + (isCreation ? 39 + 2 * keyBytes : 46 + 3 * keyBytes);
}
