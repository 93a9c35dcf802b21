// Answers an exec into a simulated container, over WebSocket or SPDY. Input is read and dropped.
import type { Duplex } from "node:stream";
import { WebSocketServer } from "ws";
import type { Status } from "../../model/generated/types.ts";
import type { ScriptedExec } from "../../model/interfaces/node-gateway.ts";
import { badRequest } from "../../model/meta/errors.ts";
import { CHANNEL_PROTOCOL, type Channel, channelMessage, channelsOf } from "../../wire/channels.ts";
import { acceptFrame, dataFrame, eventOf, SpdyReader } from "../../wire/spdy.ts";
import type { HttpResponse, Upgrade } from "../http.ts";

/** Older versions of the protocol cannot carry an exit code. */
const V4_PROTOCOL = "v4.channel.k8s.io";
const PIECE_BYTES = 32 * 1024;

function statusOf(exitCode: number): Status {
  if (exitCode === 0) return { metadata: {}, status: "Success" };
  const message = `command terminated with non-zero exit code: exit code ${exitCode}`;
  const details = { causes: [{ reason: "ExitCode", message: String(exitCode) }] };
  return { metadata: {}, status: "Failure", message, reason: "NonZeroExitCode", details };
}

/** What is sent on each channel that the client has asked for, in pieces, and last the status. */
function* outputOf({
  request,
  reply: { stdout = "", stderr = "", exitCode = 0 },
}: ScriptedExec): Iterable<[Channel, Buffer]> {
  // A terminal has one output, and ends its lines in CR LF.
  const texts = request.tty ? { stdout: (stdout + stderr).replaceAll("\n", "\r\n"), stderr: "" } : { stdout, stderr };
  for (const channel of ["stdout", "stderr"] as const) {
    const bytes = Buffer.from(request[channel] ? texts[channel] : "");
    for (let start = 0; start < bytes.length; start += PIECE_BYTES)
      yield [channel, bytes.subarray(start, start + PIECE_BYTES)];
  }
  yield ["error", Buffer.from(JSON.stringify(statusOf(exitCode)))];
}

function replyOnWebSocket({ incoming, socket }: Upgrade, protocol: string, exec: ScriptedExec): void {
  const server = new WebSocketServer({ noServer: true, handleProtocols: () => protocol });
  server.handleUpgrade(incoming, socket, Buffer.of(), (client) => {
    client.on("error", () => client.terminate());
    for (const [channel, bytes] of outputOf(exec)) client.send(channelMessage(channel, bytes));
    client.close(1000);
  });
}

/** A stream's type is in its compressed headers, but clients open their streams in a fixed order, which tells it too. */
function replyOnSpdy(socket: Duplex, exec: ScriptedExec): void {
  const headers = `Connection: Upgrade\r\nUpgrade: SPDY/3.1\r\nX-Stream-Protocol-Version: ${V4_PROTOCOL}\r\n`;
  socket.write(`HTTP/1.1 101 Switching Protocols\r\n${headers}\r\n`);
  const channels = channelsOf(exec.request);
  const streams: number[] = [];
  const reader = new SpdyReader();
  socket.on("error", () => socket.destroy());
  socket.on("data", (chunk: Buffer) => {
    for (const event of reader.push(chunk).map(eventOf)) {
      if (event?.type !== "opened" || !socket.writable) continue;
      socket.write(acceptFrame(event.stream));
      if (streams.push(event.stream) < channels.length) continue;
      for (const [channel, bytes] of outputOf(exec))
        socket.write(dataFrame(streams[channels.indexOf(channel)] ?? 0, bytes));
      socket.end(Buffer.concat(streams.map((stream) => dataFrame(stream, Buffer.of(), true))));
    }
  });
}

export function serveScriptedExec(upgrade: Upgrade, exec: ScriptedExec): HttpResponse {
  const { headers } = upgrade.incoming;
  const isSpdy = headers.upgrade?.startsWith("SPDY/3.1");
  const offered = String(headers[isSpdy ? "x-stream-protocol-version" : "sec-websocket-protocol"]).split(/\s*,\s*/);
  const protocol = (isSpdy ? [V4_PROTOCOL] : [CHANNEL_PROTOCOL, V4_PROTOCOL]).find((each) => offered.includes(each));
  if (!protocol) throw badRequest(`an exec into a simulated container needs the protocol ${V4_PROTOCOL}`);
  const takeOver = () => (isSpdy ? replyOnSpdy(upgrade.socket, exec) : replyOnWebSocket(upgrade, protocol, exec));
  return { status: 101, headers: {}, body: "", takeOver };
}
