import { once } from "node:events";
import { type ClientHttp2Session, connect } from "node:http2";
import type { Agent } from "node:https";
import type { Readable } from "node:stream";
import type { ConnectionOptions } from "node:tls";
import { type Clock, sleep } from "../model/interfaces/clock.ts";
import { messageOf, StatusError } from "../model/meta/errors.ts";
import { isJsonObject, type Json, stringifyJson } from "../model/values/json.ts";
import { parseServedJson } from "../wire/json.ts";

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

export interface Connection {
  readonly server: string;
  readonly token?: string | undefined;
  readonly credentials?: CredentialSource | undefined;
  readonly tls: Pick<ConnectionOptions, "ca" | "cert" | "key" | "rejectUnauthorized" | "servername">;
  /** Whether to use HTTP/1.1. A user's cluster may be behind a proxy that does not speak HTTP/2. */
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
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | undefined;
  readonly signal: AbortSignal | undefined;
  readonly purpose: SessionPurpose;
  readonly credential: Credential;
}

interface StreamedResponse {
  readonly status: number;
  readonly warning: string | undefined;
  readonly body: Readable;
}

const HTTP1_SOCKETS_MAX = 8;
const REQUEST_TIMEOUT_MS = 60_000;
const THROTTLED_ATTEMPTS_MAX = 10;

const timedOut = () => new Error("the request timed out");

async function textOf(stream: Readable): Promise<string> {
  return Buffer.concat(await stream.toArray()).toString();
}

function refusalOf(code: number, text: string): StatusError {
  const status = text.startsWith("{") ? parseServedJson(text) : undefined;
  if (isJsonObject(status) && status.kind === "Status") return StatusError.from({ ...status, metadata: {} });
  return new StatusError(code, code === 404 ? "NotFound" : code === 429 ? "TooManyRequests" : "", text.trim());
}

/** Sends and receives JSON over HTTP. If the connection breaks, the next request opens a new one. */
export class HttpTransport {
  readonly #connection: Connection;
  readonly #clock: Clock;
  /** Watches get their own HTTP/2 session, because they stay open and would use up the streams that requests need. */
  readonly #sessions = new Map<SessionPurpose, ClientHttp2Session>();
  #agent: Agent | undefined;
  #isClosed = false;

  constructor(connection: Connection, clock: Clock) {
    this.#connection = connection;
    this.#clock = clock;
  }

  async send<T>(call: JsonRequest): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return parseServedJson(await textOf(await this.#open(call, "requests"))) as T;
      } catch (error) {
        // Only a 429 from an overloaded server is retried. One with causes is an eviction that a budget refused.
        const seconds =
          error instanceof StatusError &&
          error.code === 429 &&
          !error.details?.causes &&
          (error.details?.retryAfterSeconds ?? 1);
        if (!seconds || attempt === THROTTLED_ATTEMPTS_MAX) throw this.#asStatusError(error);
        await sleep(this.#clock, seconds * 1000);
      }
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
    this.#isClosed = true;
    for (const session of this.#sessions.values()) session.destroy();
    this.#agent?.destroy();
  }

  #asStatusError(cause: unknown): StatusError {
    if (cause instanceof StatusError) return cause;
    return new StatusError(503, "ServiceUnavailable", `${this.#connection.server}: ${messageOf(cause)}`, undefined, {
      cause,
    });
  }

  #session(purpose: SessionPurpose, { certificate }: Credential): ClientHttp2Session {
    if (this.#isClosed) throw new Error("the client is closed");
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
    return { status: response[":status"], warning: response.warning?.toString(), body: stream };
  }

  async #overHttp1({ body, purpose, credential, ...options }: PreparedRequest): Promise<StreamedResponse> {
    const https = await import("node:https");
    if (this.#isClosed) throw new Error("the client is closed");
    const { server, tls } = this.#connection;
    this.#agent ??= new https.Agent({ keepAlive: true, maxSockets: HTTP1_SOCKETS_MAX });
    const request = https.request(server, { ...options, ...tls, ...credential.certificate, agent: this.#agent });
    if (purpose === "requests") request.setTimeout(REQUEST_TIMEOUT_MS, () => request.destroy(timedOut()));
    // An error after the headers also fails the body, so its reader gets it from there.
    const [response] = await once(request.on("error", () => {}).end(body), "response");
    return { status: response.statusCode, warning: response.headers.warning, body: response };
  }

  async #open(call: JsonRequest, purpose: SessionPurpose): Promise<Readable> {
    const { method, signal, onWarning, accept = "application/json", contentType = "application/json" } = call;
    const { server, token, credentials, usesHttp1 } = this.#connection;
    const credential = credentials ? await credentials.get(this.#clock.now()) : { token };
    const authorization = credential.token && { authorization: `Bearer ${credential.token}` };
    const request = {
      method,
      path: new URL(server).pathname.replace(/\/$/, "") + call.path,
      headers: { accept, "content-type": contentType, "user-agent": "wherry", ...authorization },
      body: call.body === undefined ? undefined : stringifyJson(call.body),
      signal,
      purpose,
      credential,
    };
    const { status, warning = "", body } = await (usesHttp1 ? this.#overHttp1(request) : this.#overHttp2(request));
    for (const [, quoted = ""] of warning.matchAll(/299 - "((?:\\.|[^"\\])*)"/g)) {
      // Node decodes headers as Latin-1, but a warning is UTF-8.
      onWarning?.(Buffer.from(quoted.replace(/\\(.)/g, "$1"), "latin1").toString());
    }
    if (status === 401) credentials?.forget();
    if (status >= 300) throw refusalOf(status, await textOf(body));
    return body;
  }
}
