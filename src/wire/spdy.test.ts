import { constants, inflateSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { channelMessage, readChannelMessage } from "./channels.ts";
import { dataFrame, eventOf, openFrame, SpdyReader } from "./spdy.ts";

const seeded = { seed: 31, numRuns: 300 };
const bytes = fc.uint8Array({ maxLength: 300 }).map((array) => Buffer.from(array));

test("data frames are read back wherever the connection cuts them", () => {
  const event = fc.record({
    type: fc.constant("data"),
    stream: fc.integer({ min: 1, max: 2 ** 31 - 1 }),
    bytes,
    isLast: fc.boolean(),
  });
  const property = fc.property(fc.array(event), fc.integer({ min: 1, max: 400 }), (events, chunkBytes) => {
    const sent = Buffer.concat(events.map(({ stream, bytes, isLast }) => dataFrame(stream, bytes, isLast)));
    const reader = new SpdyReader();
    const read = [];
    for (let at = 0; at < sent.length; at += chunkBytes) read.push(...reader.push(sent.subarray(at, at + chunkBytes)));
    expect(read.map(eventOf)).toEqual(events);
  });
  fc.assert(property, seeded);
});

test("control frames accept and reset streams, pings are echoed, and the rest is passed over", () => {
  const frames = [
    "8003 0002 00000006 00000003 abcd",
    "8003 0004 00000004 00000000",
    "8003 0003 00000008 00000005 00000001",
    "8003 0006 00000004 00000002",
    "8003 0002 00000000",
  ];
  const [, , , ping] = frames.map((frame) => Buffer.from(frame.replaceAll(" ", ""), "hex"));
  expect(
    new SpdyReader()
      .push(Buffer.from(frames.join("").replaceAll(" ", ""), "hex"))
      .flatMap((frame) => eventOf(frame) ?? []),
  ).toEqual([
    { type: "accepted", stream: 3 },
    { type: "data", stream: 5, bytes: Buffer.of(), isLast: true },
    { type: "ping", reply: ping },
  ]);
});

test("the headers of a connection's streams are one zlib stream", () => {
  const compressed = [openFrame(1, { a: "b" }), openFrame(3, { a: "cd" })].map((frame) => frame.subarray(18));
  const headers = inflateSync(Buffer.concat(compressed), { finishFlush: constants.Z_SYNC_FLUSH });
  expect(headers.toString()).toBe("\0\0\0\x01\0\0\0\x01a\0\0\0\x01b\0\0\0\x01\0\0\0\x01a\0\0\0\x02cd");
});

test("a channel message keeps its channel and bytes, and 255 closes a channel", () => {
  const property = fc.property(
    fc.constantFrom("stdin", "stdout", "stderr", "error", "resize"),
    bytes,
    (channel, bytes) => {
      expect(readChannelMessage(channelMessage(channel, bytes))).toEqual({ channel, bytes, isLast: false });
    },
  );
  fc.assert(property, seeded);
  expect(readChannelMessage(Buffer.of(255, 0))).toEqual({ channel: "stdin", bytes: Buffer.of(), isLast: true });
  for (const message of [[], [9, 1], [255]]) expect(readChannelMessage(Buffer.from(message))).toBeUndefined();
});

test("any bytes are cut into frames that can be read, and none is lost", () => {
  const head = fc.tuple(fc.constantFrom(0, 0x80), fc.nat(9), fc.nat(12));
  const piece = fc.oneof(
    head.map(([control, type, size]) => Buffer.of(control, 3, 0, type, 0, 0, 0, size)),
    bytes,
  );
  const property = fc.property(fc.array(piece), (pieces) => {
    const reader = new SpdyReader();
    const frames = pieces.flatMap((each) => reader.push(each));
    for (const frame of frames) eventOf(frame);
    const read = Buffer.concat(frames);
    expect(read.equals(Buffer.concat(pieces).subarray(0, read.length))).toBe(true);
  });
  fc.assert(property, seeded);
});
