// An object as a value in etcd: JSON, which is compressed if etcd would refuse it. This is a stored format.
// Upstream fits an object into etcd as protobuf, and the same object can be several times larger as JSON.

import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import type { KubeObject } from "../../model/meta/object.ts";
import { stringifyJson } from "../../model/values/json.ts";
import { parseServedJson } from "../../wire/json.ts";

/** This leaves room for the rest of a transaction within etcd's 1.5 MiB. */
const PLAIN_BYTES_MAX = 1_500_000;
const COMPRESSED = Buffer.from("brotli:");
/** This quality brings base64 closest to the size of its bytes: within 0.1%. */
const BROTLI_OPTIONS = { params: { [constants.BROTLI_PARAM_QUALITY]: 3 } };

// Compression cannot make up for six bytes for each control character. JSON text has no bare one, so this is reversible.
const withBareControls = (json: string) =>
  json.replace(/\\u00([01][\da-f])/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
const withEscapedControls = (text: string) =>
  text.replace(/[^ -\uffff]/g, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const isCompressed = (value: Buffer) => value[0] === COMPRESSED[0];

export function encodeObject(object: KubeObject): Buffer {
  const json = stringifyJson(object);
  const plain = Buffer.from(json);
  if (plain.length <= PLAIN_BYTES_MAX) return plain;
  return Buffer.concat([COMPRESSED, brotliCompressSync(withBareControls(json), BROTLI_OPTIONS)]);
}

export function decodeObject(value: Buffer): KubeObject {
  const json = isCompressed(value)
    ? withEscapedControls(brotliDecompressSync(value.subarray(COMPRESSED.length)).toString())
    : value.toString();
  return parseServedJson(json) as KubeObject;
}
