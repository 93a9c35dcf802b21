// Carries exec and attach between a client and a runtime that both speak SPDY.
import { type Duplex, Transform } from "node:stream";
import { eventOf, SpdyReader } from "../../wire/spdy.ts";

function framesWhere(isKept: (frame: Buffer) => boolean): Transform {
  const reader = new SpdyReader();
  return new Transform({ transform: (chunk, _, done) => done(null, Buffer.concat(reader.push(chunk).filter(isKept))) });
}

/**
 * The runtime closes its connection as soon as a process ends. A ping sent after that would reset it, and lose the
 * output that a slow client has yet to read, so pings are answered here.
 */
export function relayProcess(client: Duplex, runtime: Duplex): void {
  const output = framesWhere(() => true);
  const input = framesWhere((frame) => {
    const isPing = eventOf(frame)?.type === "ping";
    if (isPing && client.writable) client.write(frame);
    return !isPing;
  });
  runtime.pipe(output).pipe(client).pipe(input).pipe(runtime);
  runtime.on("close", () => {
    output.end();
    input.unpipe().resume();
  });
  client.on("close", () => runtime.destroy());
}
