import { once, setMaxListeners } from "node:events";
import type { IncomingHttpHeaders } from "node:http";
import { type ClientHttp2Session, connect } from "node:http2";
import type { Readable } from "node:stream";
import { type Clock, sleep } from "../model/interfaces/clock.ts";
import { messageOf, StatusError } from "../model/meta/errors.ts";
import { isJsonObject, type Json, stringifyJson } from "../model/values/json.ts";
import { parseServedJson } from "../wire/json.ts";
import { Http1Pool, type Http1Target } from "./http1-pool.ts";

export interface Credential {
  readonly token?: string | undefined;
  readonly certificate?: { readonly cert: string; readonly key: string } | undefined;
}

/** Supplies credentials that are fetched on demand and that expire. */
export interface CredentialSource {
  get(nowMs: number): Promise<Credential>;
  /** Discards the current credential, after the server has refused it. */
  forget(): void;
}

export interface Connection extends Http1Target {
  readonly token?: string | undefined;
  readonly credentials?: CredentialSource | undefined;
  /** Headers that are sent with every request. */
  readonly headers?: Readonly<Record<string, string[]>>;
  /** Whether to use HTTP/1.1, as is always done with `proxy`. A user's cluster may not speak HTTP/2. */
  readonly usesHttp1?: boolean;
}

export interface JsonRequest {
  readonly method: string;
  readonly path: string;
  readonly accept?: string;
  readonly contentType?: string;
  readonly body?: Json;
  readonly signal?: AbortSignal;
  readonly onWarning?: (warning: string) => void;
}

type SessionPurpose = "requests" | "watches";

interface PreparedRequest {
  readonly method: string;
  readonly path: string;
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly body: string | undefined;
  readonly signal: AbortSignal | undefined;
  readonly purpose: SessionPurpose;
  readonly credential: Credential;
}

interface StreamedResponse {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Readable;
}

/** Each watch holds a socket for as long as it lasts, so watches have no limit. */
const http1SocketsMax = { requests: 8, watches: Number.POSITIVE_INFINITY };
const REQUEST_TIMEOUT_MS = 60_000;
const ATTEMPTS_MAX = 10;

const timedOut = () => new Error("the request timed out");

async function textOf(stream: Readable): Promise<string> {
  return Buffer.concat(await stream.toArray()).toString();
}

function refusalOf(code: number, text: string): StatusError {
  const status = text.startsWith("{") ? parseServedJson(text) : undefined;
  if (isJsonObject(status) && status.kind === "Status") return StatusError.from({ ...status, metadata: {} });
  return new StatusError(code, code === 404 ? "NotFound" : code === 429 ? "TooManyRequests" : "", text.trim());
}

/** Returns how long to wait before sending a refused request again, or undefined if it is not to be sent again. */
function retryDelayMs({ code, details }: StatusError, retryAfter = ""): number | undefined {
  // A refusal with causes is for the caller to act on, such as an eviction that a budget forbids.
  if (details?.causes || (code !== 429 && code < 500)) return undefined;
  if (/^\d+$/.test(retryAfter)) return Number(retryAfter) * 1000;
  return code === 429 ? (details?.retryAfterSeconds || 1) * 1000 : undefined;
}

/** Sends and receives JSON over HTTP. If the connection breaks, the next request opens a new one. */
export class HttpTransport {
  readonly #connection: Connection;
  readonly #clock: Clock;
  /** Watches get their own HTTP/2 session, because they stay open and would use up the streams that requests need. */
  readonly #sessions = new Map<SessionPurpose, ClientHttp2Session>();
  readonly #pools = new Map<SessionPurpose, Http1Pool>();
  readonly #closing = new AbortController();

  constructor(connection: Connection, clock: Clock) {
    this.#connection = connection;
    this.#clock = clock;
    setMaxListeners(0, this.#closing.signal);
  }

  async send<T>(call: JsonRequest): Promise<T> {
    try {
      return parseServedJson(await textOf(await this.#open(call, "requests"))) as T;
    } catch (error) {
      throw this.#asStatusError(error);
    }
  }

  /** Reads a reply that has one JSON value on each line, until it ends or the signal aborts. */
  async stream(call: JsonRequest, onValue: (value: Json) => void): Promise<void> {
    try {
      let partial = "";
      for await (const chunk of (await this.#open(call, "watches")).setEncoding("utf8")) {
        const lines = (partial + chunk).split("\n");
        partial = lines.pop() ?? "";
        for (const line of lines) onValue(parseServedJson(line));
      }
    } catch (error) {
      if (!call.signal?.aborted) throw this.#asStatusError(error);
    }
  }

  close(): void {
    this.#closing.abort(new Error("the client is closed"));
    for (const session of this.#sessions.values()) session.destroy();
  }

  #asStatusError(cause: unknown): StatusError {
    if (cause instanceof StatusError) return cause;
    return new StatusError(503, "ServiceUnavailable", `${this.#connection.server}: ${messageOf(cause)}`, undefined, {
      cause,
    });
  }

  #session(purpose: SessionPurpose, { certificate }: Credential): ClientHttp2Session {
    this.#closing.signal.throwIfAborted();
    let session = this.#sessions.get(purpose);
    if (!session || session.closed || session.destroyed) {
      const { server, tls } = this.#connection;
      // A session's error also fails its streams, so each caller gets it from there.
      session = connect(server, { ...tls, ...certificate, maxSessionMemory: 1_000 }).on("error", () => {});
      this.#sessions.set(purpose, session);
    }
    return session;
  }

  async #overHttp2({
    method,
    path,
    headers,
    body,
    signal,
    purpose,
    credential,
  }: PreparedRequest): Promise<StreamedResponse> {
    const session = this.#session(purpose, credential);
    const stream = session.request({ ":method": method, ":path": path, ...headers }, { endStream: false, signal });
    if (purpose === "requests") stream.setTimeout(REQUEST_TIMEOUT_MS, () => stream.destroy(timedOut()));
    stream.end(body);
    const closed = once(stream, "close").then(() => Promise.reject(new Error("the connection closed")));
    const [response] = await Promise.race([once(stream, "response"), closed]);
    // A new certificate needs a new handshake.
    if (response[":status"] === 401 && credential.certificate) session.close();
    return { status: response[":status"], headers: response, body: stream };
  }

  async #overHttp1({ body, purpose, credential, ...options }: PreparedRequest): Promise<StreamedResponse> {
    const pool =
      this.#pools.get(purpose) ??
      new Http1Pool(this.#connection, http1SocketsMax[purpose], this.#clock, this.#closing.signal);
    this.#pools.set(purpose, pool);
    const timeout = purpose === "requests" ? REQUEST_TIMEOUT_MS : undefined;
    const response = await pool.request({ ...options, ...credential.certificate, timeout }, body);
    return { status: response.statusCode ?? 0, headers: response.headers, body: response };
  }

  /** Returns the body of a successful response. A server that is overloaded, or asks for it, is tried again. */
  async #open(call: JsonRequest, purpose: SessionPurpose): Promise<Readable> {
    for (let attempt = 1; ; attempt++) {
      const { status, headers, body } = await this.#attempt(call, purpose);
      if (status < 300) return body;
      const refusal = refusalOf(status, await textOf(body));
      const delayMs = retryDelayMs(refusal, headers["retry-after"]);
      if (delayMs === undefined || attempt === ATTEMPTS_MAX) throw refusal;
      await sleep(this.#clock, delayMs, AbortSignal.any([this.#closing.signal, ...(call.signal ? [call.signal] : [])]));
      call.signal?.throwIfAborted();
    }
  }

  async #attempt(call: JsonRequest, purpose: SessionPurpose): Promise<StreamedResponse> {
    const { method, signal, onWarning, accept = "application/json", contentType = "application/json" } = call;
    const { server, token, credentials, headers, usesHttp1, proxy } = this.#connection;
    const credential = credentials ? await credentials.get(this.#clock.now()) : { token };
    const authorization = credential.token && { authorization: `Bearer ${credential.token}` };
    const request = {
      method,
      path: new URL(server).pathname.replace(/\/$/, "") + call.path,
      headers: { ...headers, accept, "content-type": contentType, "user-agent": "wherry", ...authorization },
      body: call.body === undefined ? undefined : stringifyJson(call.body),
      signal,
      purpose,
      credential,
    };
    const response = await (usesHttp1 || proxy ? this.#overHttp1(request) : this.#overHttp2(request));
    for (const [, quoted = ""] of (response.headers.warning ?? "").matchAll(/299 - "((?:\\.|[^"\\])*)"/g)) {
      // Node decodes headers as Latin-1, but a warning is UTF-8.
      onWarning?.(Buffer.from(quoted.replace(/\\(.)/g, "$1"), "latin1").toString());
    }
    if (response.status === 401) credentials?.forget();
    return response;
  }
}
