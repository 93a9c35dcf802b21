// The server is a function from `HttpRequest` to `HttpResponse`. Only the listener deals with sockets.
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { Duplex, Readable } from "node:stream";
import type { Credentials } from "../api/auth/authenticate.ts";

export interface Upgrade {
  readonly incoming: IncomingMessage;
  readonly socket: Duplex;
}

export interface HttpRequest {
  readonly method: string;
  /** The path and the query, as they were sent. */
  readonly uri: string;
  readonly path: string;
  readonly query: URLSearchParams;
  readonly headers: IncomingHttpHeaders;
  /** Header names and values in turn, with repeated headers kept apart. */
  readonly rawHeaders: readonly string[];
  readonly host: string;
  readonly sourceIp: string | undefined;
  readonly certificate: Credentials["certificate"];
  /** The raw request and its socket, if the client asks to switch protocols. */
  readonly upgrade?: Upgrade;
  /** The body as it arrives, with no limit, for a route that only passes it on. */
  readonly body: Readable;
  /** Reads the whole body. It rejects with a `StatusError` if the body is too large or too slow. */
  readBody(): Promise<Buffer>;
  /** Returns a signal that aborts when the client goes away. It is made on first use, since few requests need one. */
  signal(): AbortSignal;
}

export type Chunk = string | Uint8Array;

export interface HttpResponse {
  readonly status: number;
  readonly headers: Record<string, string | string[]>;
  /** An iterable is pulled only as fast as the client reads. */
  readonly body: Chunk | Iterable<Chunk> | AsyncIterable<Chunk>;
  /** Aborts when a live body will grow no more. The client then has the usual time to read what is left. */
  readonly ended?: AbortSignal;
  /** Called as a long body begins, with a function that cuts it off. The result is called when the reply is over. */
  readonly hold?: ((cutOff: () => void) => () => void) | undefined;
  /** Answers an upgrade on the socket itself, in place of the rest. */
  readonly takeOver?: () => void | Promise<void>;
}

export type Handler = (request: HttpRequest) => Promise<HttpResponse>;

export function textResponse(status: number, body: string): HttpResponse {
  return {
    status,
    headers: { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" },
    body,
  };
}
