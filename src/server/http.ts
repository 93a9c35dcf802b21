// The server is a function between these two types. Sockets are the listener's business.
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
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
  /** Names and values in turn, with repeated headers kept apart. */
  readonly rawHeaders: readonly string[];
  readonly host: string;
  readonly sourceIp: string | undefined;
  readonly certificate: Credentials["certificate"];
  /** Present if the client asks to switch protocols. */
  readonly upgrade?: Upgrade;
  /** Rejects with a `StatusError` past a limit. */
  readBody(): Promise<Buffer>;
  /** Aborts when the client goes away. Made on first use, since most requests have no need of one. */
  signal(): AbortSignal;
}

export type Chunk = string | Uint8Array;

export interface HttpResponse {
  readonly status: number;
  readonly headers: Record<string, string | string[]>;
  /** An iterable is pulled only as fast as the client reads. */
  readonly body: Chunk | Iterable<Chunk> | AsyncIterable<Chunk>;
  /** Answers an upgrade on the socket itself, in place of the rest. */
  readonly takeOver?: () => void;
}

export type Handler = (request: HttpRequest) => Promise<HttpResponse>;

export function textResponse(status: number, body: string): HttpResponse {
  return {
    status,
    headers: { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" },
    body,
  };
}
