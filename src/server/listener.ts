import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { createSecureServer, type Http2ServerRequest, type Http2ServerResponse } from "node:http2";
import type { AddressInfo, Socket } from "node:net";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { TLSSocket } from "node:tls";
import { badRequest, messageOf, tooLarge, UserError } from "../model/errors.ts";
import type { ReportError } from "../model/log.ts";
import type { Handler, HttpRequest, HttpResponse } from "./http.ts";
import type { KeyPair } from "./tls/certificates.ts";

const BODY_BYTES_MAX = 3 * 1024 * 1024;
const LARGE_REPLY_BYTES = 8_192;
const HANDSHAKE_TIMEOUT_MS = 10_000;
const BODY_TIMEOUT_MS = 60_000;

export interface ListenOptions {
  readonly host: string;
  /** 0 for any free one. */
  readonly port: number;
  readonly serverKeys: KeyPair;
  /** The CA whose client certificates are trusted. */
  readonly authority: string;
  readonly reportError: ReportError;
}

export interface Listener {
  readonly port: number;
  /** Requests that arrive before this is called wait for it. */
  serve(handler: Handler): void;
  close(): Promise<void>;
}

/** TLS, with HTTP/2 and HTTP/1.1 on one port. */
export async function listen({ host, port, serverKeys, authority, reportError }: ListenOptions): Promise<Listener> {
  let serve: Listener["serve"] = () => {};
  const handler = new Promise<Handler>((resolve) => {
    serve = resolve;
  });
  const server = createSecureServer({
    ...serverKeys,
    ca: authority,
    requestCert: true,
    // A client with a token has no certificate. Authentication decides.
    rejectUnauthorized: false,
    allowHTTP1: true,
    noDelay: true,
    handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
    maxSessionMemory: 1_000,
    settings: { maxConcurrentStreams: 1_000, initialWindowSize: 1024 * 1024 },
  });
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  const respond = async (request: HttpRequest, outgoing: Http2ServerResponse) => {
    try {
      const response = await (await handler)(request);
      if (response.takeOver) response.takeOver();
      else await send(response, outgoing, request);
    } catch (error) {
      if (!request.signal().aborted) reportError(`${request.method} ${request.path}`, error);
      outgoing.destroy();
    }
  };
  server.on("request", (incoming, outgoing) => respond(requestOf(incoming, outgoing), outgoing));
  server.on("upgrade", async (incoming: IncomingMessage, socket: Socket, head: Buffer) => {
    socket.on("error", () => socket.destroy()).unshift(head);
    const outgoing = await responseOn(socket, incoming);
    // Over HTTP/1.1 the two kinds of request stand in for each other, as they do in the event above.
    const request = requestOf(incoming as unknown as Http2ServerRequest, outgoing);
    await respond({ ...request, upgrade: { incoming, socket } }, outgoing);
  });
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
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
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

/** For an ordinary answer to a request for an upgrade, whose socket Node has let go of. */
async function responseOn(socket: Socket, incoming: IncomingMessage): Promise<Http2ServerResponse> {
  const outgoing = new (await import("node:http")).ServerResponse(incoming);
  outgoing.shouldKeepAlive = false;
  outgoing.on("finish", () => socket.end().resume()).assignSocket(socket);
  return outgoing as unknown as Http2ServerResponse;
}

const certificates = new WeakMap<object, HttpRequest["certificate"]>();

/** Read once for each connection: parsing it costs more than the rest of a small request. */
function certificateOf(incoming: Http2ServerRequest): HttpRequest["certificate"] {
  const socket = incoming.socket as TLSSocket;
  const connection = incoming.stream?.session ?? socket;
  if (!certificates.has(connection)) {
    const { subject } = socket.getPeerCertificate?.() ?? {};
    const names = subject && { commonName: String(subject.CN ?? ""), organizations: [subject.O ?? []].flat() };
    certificates.set(connection, names && (socket.authorized && names.commonName ? names : "invalid"));
  }
  return certificates.get(connection);
}

function requestOf(incoming: Http2ServerRequest, outgoing: Http2ServerResponse): HttpRequest {
  const { url, headers } = incoming;
  const mark = url.includes("?") ? url.indexOf("?") : url.length;
  let isClosed = false;
  let controller: AbortController | undefined;
  outgoing.on("close", () => {
    isClosed = true;
    controller?.abort();
  });
  return {
    method: incoming.method,
    path: url.slice(0, mark),
    query: new URLSearchParams(url.slice(mark + 1)),
    headers,
    rawHeaders: incoming.rawHeaders,
    host: headers[":authority"] ?? headers.host ?? "",
    certificate: certificateOf(incoming),
    readBody: () => readBody(incoming),
    signal() {
      controller ??= new AbortController();
      if (isClosed) controller.abort();
      return controller.signal;
    },
  };
}

function readBody(incoming: Http2ServerRequest): Promise<Buffer> {
  const timer = setTimeout(() => incoming.destroy(), BODY_TIMEOUT_MS);
  return new Promise<Buffer>((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    incoming.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      // The rest is read and dropped, so that the client gets to see the answer.
      if (bytes > BODY_BYTES_MAX) reject(tooLarge(`limit is ${BODY_BYTES_MAX}`));
      else chunks.push(chunk);
    });
    const cutShort = () => incoming.readableEnded || reject(badRequest("the request body was cut short"));
    incoming.on("end", () =>
      incoming.aborted ? reject(badRequest("the request was cancelled")) : resolve(Buffer.concat(chunks)),
    );
    incoming.on("error", cutShort).on("close", cutShort);
  }).finally(() => clearTimeout(timer));
}

async function send({ status, headers, body }: HttpResponse, outgoing: Http2ServerResponse, request: HttpRequest) {
  headers["cache-control"] ??= "no-cache, private";
  if (typeof body === "string" || body instanceof Uint8Array) {
    const length = Buffer.byteLength(body);
    headers["content-length"] = String(length);
    outgoing.writeHead(status, headers);
    if (outgoing.stream || length < LARGE_REPLY_BYTES) return void outgoing.end(body);
    // Over HTTP/1.1, Node drops a connection whose next request comes before the socket has drained. So the client
    // gets the last byte only then.
    const bytes = Buffer.from(body);
    if (!outgoing.write(bytes.subarray(0, -1))) await once(outgoing, "drain", { signal: request.signal() });
    return void outgoing.end(bytes.subarray(-1));
  }
  const signal = request.signal();
  // A watcher waits for the headers before it goes on. Over HTTP/1.1 they would wait for the first event.
  (outgoing.writeHead(status, headers) as { flushHeaders?(): void }).flushHeaders?.();
  for await (const chunk of body) {
    if (signal.aborted) return;
    // Either way other requests get a turn between the pieces of a long reply.
    await (outgoing.write(chunk) ? nextTurn() : once(outgoing, "drain", { signal }));
  }
  outgoing.end();
}
