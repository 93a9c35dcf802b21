// The WebSocket protocol of exec and attach: the first byte of a message names its channel.
import type { ProcessStreams } from "../model/interfaces/node-gateway.ts";

export const CHANNEL_PROTOCOL = "v5.channel.k8s.io";

/** The channels in the order of their numbers. They have the names that SPDY gives to the same streams. */
const channels = ["stdin", "stdout", "stderr", "error", "resize"] as const;
export type Channel = (typeof channels)[number];
const CLOSE = 255;

/** The channels that a process uses, in the order in which a SPDY client opens them. */
export function channelsOf({ stdin, stdout, stderr, tty }: ProcessStreams): Channel[] {
  const wanted = { error: true, stdin, stdout, stderr, resize: tty };
  return (Object.keys(wanted) as Channel[]).filter((channel) => wanted[channel]);
}

export function channelMessage(channel: Channel, bytes: Uint8Array): Buffer {
  return Buffer.concat([Buffer.of(channels.indexOf(channel)), bytes]);
}

/** Returns undefined for an empty message, or for a message on an unknown channel. */
export function readChannelMessage(message: Buffer): { channel: Channel; bytes: Buffer; isLast: boolean } | undefined {
  const isLast = message[0] === CLOSE;
  const channel = channels[message[isLast ? 1 : 0] ?? CLOSE];
  return channel && { channel, bytes: message.subarray(isLast ? message.length : 1), isLast };
}
