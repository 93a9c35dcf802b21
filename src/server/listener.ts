import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { createSecureServer, type Http2ServerRequest, type Http2ServerResponse } from "node:http2";
import type { AddressInfo, Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf, UserError } from "../model/meta/errors.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import type { KeyPair } from "../pki/certificates.ts";
import { BodyReader } from "./body-reader.ts";
import { type ClientTimeouts, Connections, defaultTimeouts } from "./connections.ts";
import type { Handler, HttpRequest, HttpResponse, Upgrade } from "./http.ts";
import { Peers } from "./peers.ts";

const LARGE_REPLY_BYTES = 8_192;
const HANDSHAKE_TIMEOUT_MS = 10_000;
const CONNECTIONS_MAX = 20_000;

export interface ListenOptions {
  readonly host: string;
  /** The port to listen on, or 0 for any free one. */
  readonly port: number;
  readonly serverKeys: KeyPair;
  /** The CAs whose client certificates are trusted, in PEM. */
  readonly clientCAs: string;
  readonly reportError: ReportError;
  readonly timeouts?: ClientTimeouts;
}

export interface Listener {
  readonly port: number;
  /** Starts answering requests. Those that arrive earlier wait. */
  serve(handler: Handler): void;
  close(): Promise<void>;
}

/** Opens a TLS port that serves both HTTP/2 and HTTP/1.1. */
export async function listen(options: ListenOptions): Promise<Listener> {
  const { host, port, serverKeys, clientCAs, reportError, timeouts = defaultTimeouts } = options;
  let serve: Listener["serve"] = () => {};
  const handler = new Promise<Handler>((resolve) => {
    serve = resolve;
  });
  const server = createSecureServer({
    ...serverKeys,
    ca: clientCAs,
    // With no CA of its own, Node would trust the system's.
    requestCert: clientCAs !== "",
    allowPartialTrustChain: true,
    // A client with a token has no certificate. Authentication decides.
    rejectUnauthorized: false,
    allowHTTP1: true,
    noDelay: true,
    handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
    maxSessionMemory: 1_000,
    settings: { maxConcurrentStreams: 1_000, initialWindowSize: 1024 * 1024 },
  });
  server.maxConnections = CONNECTIONS_MAX;
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  const connections = new Connections(timeouts);
  const bodies = new BodyReader(timeouts.bodyMs);
  const peers = new Peers(clientCAs);
  server.on("session", (session) => connections.add(session));
  server.on("secureConnection", (socket) => socket.alpnProtocol === "h2" || connections.add(socket));
  const respond = async (incoming: Http2ServerRequest, outgoing: Http2ServerResponse, upgrade?: Upgrade) => {
    let request: HttpRequest | undefined;
    try {
      connections.holdFor(outgoing, connectionOf(incoming));
      request = requestOf(incoming, outgoing, bodies, peers, upgrade);
      const response = await (await handler)(request);
      if (response.takeOver) await response.takeOver();
      else await send(response, outgoing, request, connections);
    } catch (error) {
      if (!request?.signal().aborted) reportError(`${incoming.method} ${request?.path}`, error);
      outgoing.destroy();
    }
  };
  server.on("request", respond);
  server.on("upgrade", (incoming: IncomingMessage, socket: Socket, head: Buffer) => {
    socket.on("error", () => socket.destroy()).unshift(head);
    responseOn(socket, incoming).then(
      // Node's HTTP/1.1 request has the same interface as its HTTP/2 one, as in the `request` event above.
      (outgoing) => respond(incoming as unknown as Http2ServerRequest, outgoing, { incoming, socket }),
      // An earlier request on this connection is still being answered.
      () => socket.destroy(),
    );
  });
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    connections.stop();
    const { code } = error as NodeJS.ErrnoException;
    if (code === "EADDRNOTAVAIL") throw new UserError(`cannot listen on ${host}: this machine has no such address`);
    const isBusy = code === "EADDRINUSE";
    const problem = isBusy ? "is in use; choose another with --port" : `cannot be opened: ${messageOf(error)}`;
    throw new UserError(`port ${port} ${problem}`, { cause: error });
  }
  server.on("error", (error) => reportError("accepting a connection", error));
  return {
    port: (server.address() as AddressInfo).port,
    serve,
    async close() {
      connections.stop();
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

/** Makes a response object for an upgrade request, so that it can be refused. Node has already detached its socket. */
async function responseOn(socket: Socket, incoming: IncomingMessage): Promise<Http2ServerResponse> {
  const outgoing = new (await import("node:http")).ServerResponse(incoming);
  outgoing.shouldKeepAlive = false;
  outgoing.on("finish", () => socket.end().resume()).assignSocket(socket);
  return outgoing as unknown as Http2ServerResponse;
}

const connectionOf = (incoming: Http2ServerRequest): object => incoming.stream?.session ?? incoming.socket;

function requestOf(
  incoming: Http2ServerRequest,
  outgoing: Http2ServerResponse,
  bodies: BodyReader,
  peers: Peers,
  upgrade: Upgrade | undefined,
): HttpRequest {
  const { url, headers } = incoming;
  const { certificate, sourceIp } = peers.of(connectionOf(incoming), incoming);
  const mark = url.includes("?") ? url.indexOf("?") : url.length;
  let isClosed = false;
  let controller: AbortController | undefined;
  outgoing.on("close", () => {
    isClosed = true;
    controller?.abort();
  });
  return {
    method: incoming.method,
    uri: url,
    path: url.slice(0, mark),
    query: new URLSearchParams(url.slice(mark + 1)),
    headers,
    rawHeaders: incoming.rawHeaders,
    host: headers[":authority"] ?? headers.host ?? "",
    certificate,
    sourceIp,
    upgrade,
    body: incoming,
    readBody: () => bodies.read(incoming),
    signal() {
      controller ??= new AbortController();
      if (isClosed) controller.abort();
      return controller.signal;
    },
  };
}

async function send(
  { status, headers, body, ended, hold }: HttpResponse,
  outgoing: Http2ServerResponse,
  request: HttpRequest,
  connections: Connections,
) {
  headers["cache-control"] ??= "no-cache, private";
  if (typeof body === "string" || body instanceof Uint8Array) {
    const length = Buffer.byteLength(body);
    headers["content-length"] = String(length);
    outgoing.writeHead(status, headers);
    connections.awaitReading(outgoing);
    if (outgoing.stream || length < LARGE_REPLY_BYTES) return void outgoing.end(body);
    // Over HTTP/1.1, Node drops a connection whose next request comes before the socket has drained. So the client
    // gets the last byte only then.
    const bytes = Buffer.from(body);
    if (!outgoing.write(bytes.subarray(0, -1))) await once(outgoing, "drain", { signal: request.signal() });
    return void outgoing.end(bytes.subarray(-1));
  }
  const signal = request.signal();
  if (hold && !signal.aborted)
    signal.addEventListener(
      "abort",
      hold(() => outgoing.destroy()),
    );
  // A watcher waits for the headers before it goes on. Over HTTP/1.1 they would wait for the first event.
  (outgoing.writeHead(status, headers) as { flushHeaders?(): void }).flushHeaders?.();
  const isLive = Symbol.asyncIterator in body;
  ended?.addEventListener("abort", () => signal.aborted || connections.awaitReading(outgoing));
  for await (const chunk of body) {
    if (signal.aborted) return;
    if (!isLive || ended?.aborted) connections.awaitReading(outgoing);
    // Whether or not the socket is full, other requests get a turn between the pieces of a long reply.
    await (outgoing.write(chunk) ? nextTurn() : once(outgoing, "drain", { signal }));
  }
  connections.awaitReading(outgoing);
  outgoing.end();
}
