// A watch or a log over WebSocket: one message for each event, or for each piece of the log.
import { type WebSocket, WebSocketServer } from "ws";
import { badRequest, forbidden } from "../../model/meta/errors.ts";
import { defaultTimeouts } from "../connections.ts";
import type { HttpResponse, Upgrade } from "../http.ts";

/** The client has nothing to say, so only control frames need to fit. */
const MESSAGE_BYTES_MAX = 1024;

interface Messages {
  readonly messages: AsyncIterable<Uint8Array>;
  readonly isBinary: boolean;
  /** Aborts when no more messages will be added. */
  readonly ended?: AbortSignal;
}

async function send(client: WebSocket, { messages, isBinary, ended }: Messages): Promise<void> {
  client.on("error", () => client.terminate());
  ended?.addEventListener("abort", () => {
    if (client.readyState === client.CLOSED) return;
    const cutOff = setTimeout(() => client.terminate(), defaultTimeouts.replyMs).unref();
    client.on("close", () => clearTimeout(cutOff));
  });
  for await (const message of messages) {
    await new Promise((written) => client.send(message, { binary: isBinary }, written));
  }
  client.close(1000);
}

function accept({ incoming, socket }: Upgrade, messages: Messages, protocol?: string): HttpResponse {
  const handleProtocols = protocol === undefined ? undefined : () => protocol;
  const server = new WebSocketServer({ noServer: true, maxPayload: MESSAGE_BYTES_MAX, handleProtocols });
  const takeOver = () =>
    new Promise<void>((resolve, reject) => {
      socket.on("close", resolve);
      server.handleUpgrade(incoming, socket, Buffer.of(), (client) => void send(client, messages).catch(reject));
    });
  return { status: 101, headers: {}, body: "", takeOver };
}

export function watchOverWebSocket(upgrade: Upgrade, watch: Messages): HttpResponse {
  const { origin, "sec-websocket-protocol": protocols } = upgrade.incoming.headers;
  if (!origin) throw forbidden({ group: "", plural: "" }, "", "a watch over WebSocket needs the header Origin");
  if (protocols?.includes(",")) throw badRequest("a watch over WebSocket takes at most one subprotocol");
  return accept(upgrade, watch);
}

export function logOverWebSocket(
  upgrade: Upgrade,
  log: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
): HttpResponse {
  const offered = upgrade.incoming.headers["sec-websocket-protocol"]?.split(/\s*,\s*/);
  const protocol = offered?.find((each) => each === "binary.k8s.io" || each === "base64.binary.k8s.io");
  if (offered && !protocol) throw forbidden({ group: "", plural: "" }, "", "none of the subprotocols is supported");
  const isBinary = protocol !== "base64.binary.k8s.io";
  async function* messages() {
    // As upstream, an empty message says that the stream is open.
    yield Buffer.of();
    for await (const bytes of log) yield isBinary ? bytes : Buffer.from(Buffer.from(bytes).toString("base64"));
  }
  return accept(upgrade, { messages: messages(), isBinary }, protocol);
}
