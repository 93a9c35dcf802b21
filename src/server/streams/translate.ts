// Carries exec and attach between a WebSocket client and a SPDY runtime, because only SPDY can end input before output.

import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import type { ProcessStreams } from "../../model/interfaces/node-gateway.ts";
import { type Channel, channelMessage, channelsOf, readChannelMessage } from "../../wire/channels.ts";
import { dataFrame, eventOf, openFrame, SpdyReader } from "../../wire/spdy.ts";

const UNSENT_BYTES_MAX = 2 ** 20;

export function translateChannels(client: WebSocket, runtime: Duplex, streams: ProcessStreams): void {
  const channels = channelsOf(streams);
  // A client's streams have odd ids.
  const streamOf = (channel: Channel) => 2 * channels.indexOf(channel) + 1;
  const awaited = new Set(channels.map(streamOf));
  const reader = new SpdyReader();

  // The runtime drops data for a stream that it has not yet accepted.
  client.pause();
  for (const channel of channels) runtime.write(openFrame(streamOf(channel), { streamtype: channel }));

  client.on("message", (data: Buffer) => {
    const message = readChannelMessage(data);
    if (!message || !channels.includes(message.channel) || !runtime.writable) return;
    if (!runtime.write(dataFrame(streamOf(message.channel), message.bytes, message.isLast))) client.pause();
  });
  runtime.on("drain", () => client.resume());
  runtime.on("data", (chunk: Buffer) => {
    for (const event of reader.push(chunk).map(eventOf)) {
      if (!event) continue;
      if (event.type === "ping") runtime.write(event.reply);
      else if (event.type === "data") forward(channels[(event.stream - 1) / 2], event.bytes);
      else if (awaited.delete(event.stream) && awaited.size === 0) client.resume();
    }
  });
  runtime.on("close", () => {
    client.resume();
    client.close(1000);
  });
  client.on("error", () => client.terminate());

  function forward(channel: Channel | undefined, bytes: Buffer): void {
    if (!channel || bytes.length === 0) return;
    client.send(channelMessage(channel, bytes), () => runtime.resume());
    if (client.bufferedAmount > UNSENT_BYTES_MAX) runtime.pause();
  }
}
