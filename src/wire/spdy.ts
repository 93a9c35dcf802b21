// The part of SPDY/3.1 that exec and attach need. Their clients and servers use no flow control.
import { constants, deflateRawSync } from "node:zlib";

export type SpdyEvent =
  | { readonly type: "opened" | "accepted"; readonly stream: number }
  | { readonly type: "data"; readonly stream: number; readonly bytes: Buffer; readonly isLast: boolean }
  | { readonly type: "ping"; readonly reply: Buffer };

const CONTROL = 0x8003;
const SYN_STREAM = 1;
const SYN_REPLY = 2;
const RST_STREAM = 3;
const PING = 6;
const FIN = 1;
const HEAD_BYTES = 8;
const ZLIB_HEAD = Buffer.of(0x78, 0x9c);

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function frame(firstWord: number, flags: number, payload: Uint8Array): Buffer {
  if (payload.length >= 2 ** 24) throw new RangeError("a SPDY frame holds under 16 MiB");
  return Buffer.concat([uint32(firstWord), uint32(flags * 2 ** 24 + payload.length), payload]);
}

/**
 * The first stream has the id 1. All headers of a connection form one zlib stream, but this one uses no dictionary and no
 * back references between frames, so no state is needed to write it.
 */
function headerBlock(stream: number, headers: Readonly<Record<string, string>>): Buffer {
  const texts = Object.entries(headers)
    .flat()
    .map((text) => Buffer.from(text));
  const block = Buffer.concat([uint32(texts.length / 2), ...texts.flatMap((text) => [uint32(text.length), text])]);
  const compressed = deflateRawSync(block, { finishFlush: constants.Z_SYNC_FLUSH });
  return stream === 1 ? Buffer.concat([ZLIB_HEAD, compressed]) : compressed;
}

export function openFrame(stream: number, headers: Readonly<Record<string, string>>): Buffer {
  const payload = Buffer.concat([uint32(stream), Buffer.alloc(6), headerBlock(stream, headers)]);
  return frame(CONTROL * 2 ** 16 + SYN_STREAM, 0, payload);
}

export function acceptFrame(stream: number): Buffer {
  return frame(CONTROL * 2 ** 16 + SYN_REPLY, 0, Buffer.concat([uint32(stream), headerBlock(stream, {})]));
}

export function dataFrame(stream: number, bytes: Uint8Array, isLast = false): Buffer {
  return frame(stream, isLast ? FIN : 0, bytes);
}

/** Returns the event that a whole frame stands for, or undefined if the frame needs no action. */
export function eventOf(whole: Buffer): SpdyEvent | undefined {
  const payload = whole.subarray(HEAD_BYTES);
  const firstWord = whole.readUInt32BE();
  if (firstWord < 2 ** 31)
    return { type: "data", stream: firstWord, bytes: payload, isLast: (whole.readUInt8(4) & FIN) > 0 };
  if (payload.length < 4) return undefined;
  const type = whole.readUInt16BE(2);
  const stream = payload.readUInt32BE();
  if (type === SYN_STREAM) return { type: "opened", stream };
  if (type === SYN_REPLY) return { type: "accepted", stream };
  if (type === RST_STREAM) return { type: "data", stream, bytes: Buffer.of(), isLast: true };
  return type === PING ? { type: "ping", reply: whole } : undefined;
}

/** Splits a connection's bytes into whole frames, wherever its chunks happen to end. */
export class SpdyReader {
  #rest: Buffer = Buffer.of();

  push(chunk: Buffer): Buffer[] {
    const frames: Buffer[] = [];
    let bytes = this.#rest.length > 0 ? Buffer.concat([this.#rest, chunk]) : chunk;
    while (bytes.length >= HEAD_BYTES) {
      const end = HEAD_BYTES + bytes.readUIntBE(5, 3);
      if (bytes.length < end) break;
      frames.push(bytes.subarray(0, end));
      bytes = bytes.subarray(end);
    }
    this.#rest = bytes;
    return frames;
  }
}
