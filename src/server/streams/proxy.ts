// Joins a client to the runtime's streaming server, which speaks SPDY and the older WebSocket protocols itself.
import { type IncomingMessage, type OutgoingHttpHeaders, request } from "node:http";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { createWebSocketStream, type WebSocket, WebSocketServer } from "ws";
import type { StreamAddress, StreamRequest, StreamTarget } from "../../model/interfaces/node-gateway.ts";
import { internalError } from "../../model/meta/errors.ts";
import { CHANNEL_PROTOCOL } from "../../wire/channels.ts";
import type { HttpResponse, Upgrade } from "../http.ts";
import { join } from "./join.ts";
import { relayProcess } from "./relay.ts";
import { translateChannels } from "./translate.ts";

const TUNNEL_PROTOCOL = "SPDY/3.1+portforward.k8s.io";
const MESSAGE_BYTES_MAX = 2 ** 24;
/** The headers that are passed to the runtime. The client's credentials are not among them. */
const passedHeader = /^(connection|upgrade|x-stream-protocol-version|sec-websocket-.*)$/;

function dial(
  { url, connection }: StreamAddress,
  headers: OutgoingHttpHeaders,
): Promise<{ response: IncomingMessage; runtime: Duplex }> {
  return new Promise((resolve, reject) => {
    const refuse = (why: unknown) => reject(internalError(why));
    const route = connection ? { createConnection: () => connection as Duplex } : { agent: false };
    request(url, { method: headers["sec-websocket-key"] ? "GET" : "POST", headers, ...route })
      .on("upgrade", (response, runtime, head) => {
        runtime
          .setNoDelay()
          .on("error", () => runtime.destroy())
          .unshift(head);
        resolve({ response, runtime });
      })
      .on("response", (response) =>
        text(response).then((body) => refuse(`unable to upgrade connection: ${body}`), refuse),
      )
      .on("error", refuse)
      .end();
  });
}

const dialSpdy = (address: StreamAddress, protocol: string) =>
  dial(address, { connection: "Upgrade", upgrade: "SPDY/3.1", "x-stream-protocol-version": protocol });

function accept(
  { incoming, socket }: Upgrade,
  protocol: string,
  runtime: Duplex,
  use: (client: WebSocket) => void,
): void {
  const server = new WebSocketServer({ noServer: true, maxPayload: MESSAGE_BYTES_MAX });
  // The tunnel's name has a slash, which the standard forbids and `ws` would refuse.
  incoming.headers["sec-websocket-protocol"] = undefined;
  server.on("headers", (lines) => lines.push(`Sec-WebSocket-Protocol: ${protocol}`));
  if (socket.destroyed) runtime.destroy();
  socket.on("close", () => runtime.end().resume());
  server.handleUpgrade(incoming, socket, Buffer.of(), use);
}

async function connect(upgrade: Upgrade, address: StreamAddress, stream: StreamRequest): Promise<() => void> {
  const { incoming, socket } = upgrade;
  const offered = incoming.headers["sec-websocket-protocol"]?.split(/\s*,\s*/) ?? [];
  if (stream.type === "portforward" && offered.includes(TUNNEL_PROTOCOL)) {
    const { runtime } = await dialSpdy(address, "portforward.k8s.io");
    return () => accept(upgrade, TUNNEL_PROTOCOL, runtime, (client) => join(createWebSocketStream(client), runtime));
  }
  if (stream.type !== "portforward" && offered.includes(CHANNEL_PROTOCOL)) {
    const { runtime } = await dialSpdy(address, "v4.channel.k8s.io");
    return () => accept(upgrade, CHANNEL_PROTOCOL, runtime, (client) => translateChannels(client, runtime, stream));
  }
  const headers = Object.fromEntries(
    Object.entries(incoming.headersDistinct).filter(([name]) => passedHeader.test(name)),
  );
  const { response, runtime } = await dial(address, headers);
  return () => {
    if (socket.destroyed) runtime.destroy();
    const lines = Object.entries(response.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    socket.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join("")}\r\n`);
    const isProcessOnSpdy = stream.type !== "portforward" && response.headers.upgrade?.startsWith("SPDY");
    if (isProcessOnSpdy) relayProcess(socket, runtime);
    else join(socket, runtime);
  };
}

export async function proxyStream(upgrade: Upgrade, target: StreamTarget): Promise<HttpResponse> {
  return { status: 101, headers: {}, body: "", takeOver: await connect(upgrade, await target.open(), target.request) };
}
