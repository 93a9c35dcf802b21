// Kubernetes' protobuf encoding: a magic number, then an envelope that names the type of the message inside.

import { DecodeError } from "../model/schema/decode-error.ts";
import type { StructSchema } from "../model/schema/schema.ts";
import { structSchema } from "../model/schema/schema.ts";
import type { JsonObject } from "../model/values/json.ts";
import { bytesIn } from "./encoded-objects.ts";
import { Reader, Writer } from "./protobuf/bytes.ts";
import { messageCodecOf } from "./protobuf/messages.ts";
import { readParts, string } from "./protobuf/scalars.ts";

const MAGIC = Buffer.from("k8s\0");
const envelope = { type: 1, content: 2, contentEncoding: 3, contentType: 4 };
const FRAME_HEADER = new Uint8Array(4);
const SCRATCH_BYTES_MAX = 2 ** 20;
const listFields = { metadata: 1, items: 2 };
const CHUNK_BYTES = 256 * 1024;
/** So much of a list is encoded only once. */
const KEPT_BYTES_MAX = 16 * 2 ** 20;

/** Decodes an object to its JSON form, which is not yet canonical. Throws a `DecodeError`. */
export function decodeProtobuf(
  bytes: Uint8Array,
  schemaFor: (apiVersion: string, kind: string) => StructSchema | undefined,
): JsonObject {
  if (!MAGIC.equals(bytes.subarray(0, MAGIC.length))) {
    throw new DecodeError("provided data does not appear to be a protobuf message, expected prefix [107 56 115 0]");
  }
  if (bytes.length === MAGIC.length) throw new DecodeError("empty body");
  const reader = new Reader(bytes.subarray(MAGIC.length));
  let apiVersion = "";
  let kind = "";
  let content: Uint8Array = new Uint8Array();
  for (let field = reader.next(); field > 0; field = reader.next()) {
    if (field === envelope.type) [apiVersion = "", kind = ""] = readParts(reader, string, string) as string[];
    else if (field === envelope.content) content = reader.bytes();
    else reader.skip();
  }
  const schema = schemaFor(apiVersion, kind);
  if (!schema) {
    throw new DecodeError(`no kind ${JSON.stringify(kind)} is registered for version ${JSON.stringify(apiVersion)}`);
  }
  return messageCodecOf(schema).readFields(new Reader(content), { kind, apiVersion });
}

/** Encodes a canonical object to the same bytes that upstream would send. */
export function encodeProtobuf(object: JsonObject, schema: StructSchema): Uint8Array {
  return writeToBuffer((writer) => {
    writeOpening(writer, object);
    messageCodecOf(schema).write(writer, envelope.content, object);
    writeClosing(writer);
  });
}

/** Encodes one frame of a watch: its length, and then the event. Only the object inside the event has an envelope. */
export function encodeProtobufWatchEvent(type: string, object: JsonObject, schema: StructSchema): Uint8Array {
  const frame = writeToBuffer((writer) => {
    writer.raw(FRAME_HEADER);
    writer.string(1, type);
    const extension = writer.begin(2);
    const raw = writer.begin(1);
    writeOpening(writer, object);
    writer.delimited(envelope.content, messageOf(object, schema));
    writeClosing(writer);
    writer.end(raw);
    writer.end(extension);
  });
  frame.writeUInt32BE(frame.length - FRAME_HEADER.length);
  return frame;
}

/**
 * Gives the bytes of `encodeProtobuf` for a list, in chunks. A message begins with its length, so the items are all encoded
 * first to learn it. Those that are too many to keep are encoded again when their turn comes.
 */
export function* encodeProtobufList(
  list: JsonObject,
  items: readonly JsonObject[],
  itemSchema: StructSchema,
): Generator<Buffer> {
  const metadata = writeToBuffer((writer) =>
    messageCodecOf(structSchema("ListMeta")).write(writer, listFields.metadata, list.metadata as JsonObject),
  );
  const kept: Buffer[] = [];
  let keptCount = 0;
  let length = metadata.length;
  for (const { bytes, end } of itemChunks(items, 0, itemSchema)) {
    length += bytes.length;
    if (length > KEPT_BYTES_MAX) continue;
    kept.push(bytes);
    keptCount = end;
  }
  yield writeToBuffer((writer) => {
    writeOpening(writer, list);
    writer.header(envelope.content, length);
    writer.raw(metadata);
  });
  for (let bytes = kept.shift(); bytes; bytes = kept.shift()) yield bytes;
  for (const { bytes } of itemChunks(items, keptCount, itemSchema)) yield bytes;
  yield writeToBuffer(writeClosing);
}

function* itemChunks(items: readonly JsonObject[], start: number, schema: StructSchema) {
  for (let end = start; end < items.length; ) {
    const bytes = writeToBuffer((writer) => {
      while (end < items.length && writer.length < CHUNK_BYTES)
        writer.delimited(listFields.items, messageOf(items[end++] as JsonObject, schema));
    });
    yield { bytes, end };
  }
}

let messageScratch = new Writer();

/** A stored object without its envelope, which every watcher and list can use. It is valid until the next call. */
function messageOf(object: JsonObject, schema: StructSchema): Uint8Array {
  return bytesIn(schema.fields, object, () => {
    if (messageScratch.length > SCRATCH_BYTES_MAX) messageScratch = new Writer();
    messageScratch.reset();
    messageCodecOf(schema).writeFields(messageScratch, object);
    return messageScratch.bytes;
  });
}

function writeOpening(writer: Writer, { apiVersion = "", kind = "" }: JsonObject): void {
  writer.raw(MAGIC);
  const type = writer.begin(envelope.type);
  writer.string(1, String(apiVersion));
  writer.string(2, String(kind));
  writer.end(type);
}

function writeClosing(writer: Writer): void {
  writer.string(envelope.contentEncoding, "");
  writer.string(envelope.contentType, "");
}

let scratch = new Writer();

/**
 * Runs `write` on a reused buffer and copies the result out. A large result keeps the buffer, and a new one is made.
 */
function writeToBuffer(write: (writer: Writer) => void): Buffer {
  scratch.reset();
  write(scratch);
  const { bytes } = scratch;
  if (bytes.length <= SCRATCH_BYTES_MAX) return Buffer.from(bytes);
  scratch = new Writer();
  return bytes;
}
