// A watch over WebSocket, as the fabric8 client asks for: one message for each event.
import { type WebSocket, WebSocketServer } from "ws";
import { badRequest, forbidden } from "../../model/meta/errors.ts";
import { defaultTimeouts } from "../connections.ts";
import type { HttpResponse, Upgrade } from "../http.ts";

/** A watcher has nothing to say, so only control frames need to fit. */
const MESSAGE_BYTES_MAX = 1024;

export interface WatchMessages {
  readonly messages: AsyncIterable<Uint8Array>;
  readonly isBinary: boolean;
  /** Aborts when no more events will be added. */
  readonly ended: AbortSignal;
}

async function send(client: WebSocket, { messages, isBinary, ended }: WatchMessages): Promise<void> {
  client.on("error", () => client.terminate());
  ended.addEventListener("abort", () => {
    if (client.readyState === client.CLOSED) return;
    const cutOff = setTimeout(() => client.terminate(), defaultTimeouts.replyMs).unref();
    client.on("close", () => clearTimeout(cutOff));
  });
  for await (const message of messages) {
    await new Promise((written) => client.send(message, { binary: isBinary }, written));
  }
  client.close(1000);
}

export function watchOverWebSocket({ incoming, socket }: Upgrade, watch: WatchMessages): HttpResponse {
  const { origin, "sec-websocket-protocol": protocols } = incoming.headers;
  if (!origin) throw forbidden({ group: "", plural: "" }, "", "a watch over WebSocket needs the header Origin");
  if (protocols?.includes(",")) throw badRequest("a watch over WebSocket takes at most one subprotocol");
  const server = new WebSocketServer({ noServer: true, maxPayload: MESSAGE_BYTES_MAX });
  const takeOver = () =>
    new Promise<void>((resolve, reject) => {
      socket.on("close", resolve);
      server.handleUpgrade(incoming, socket, Buffer.of(), (client) => void send(client, watch).catch(reject));
    });
  return { status: 101, headers: {}, body: "", takeOver };
}
