import { once } from "node:events";
import { type ClientHttp2Session, type ClientHttp2Stream, connect, type SecureClientSessionOptions } from "node:http2";
import { type Clock, sleep } from "../model/clock.ts";
import { messageOf, StatusError } from "../model/errors.ts";
import { isJsonObject, type Json, stringifyJson } from "../model/json.ts";
import { parseServedJson } from "../wire/json.ts";

export interface Credential {
  readonly token?: string | undefined;
  readonly certificate?: { readonly cert: string; readonly key: string } | undefined;
}

/** Credentials that are fetched when they are needed, and do not last. */
export interface CredentialSource {
  get(nowMs: number): Promise<Credential>;
  /** The server has refused the latest. */
  forget(): void;
}

export interface Connection {
  readonly server: string;
  readonly token?: string | undefined;
  readonly credentials?: CredentialSource | undefined;
  readonly tls: SecureClientSessionOptions;
}

export interface Exchange {
  readonly method: string;
  readonly path: string;
  readonly accept?: string;
  readonly contentType?: string;
  readonly body?: Json;
  readonly signal?: AbortSignal;
  readonly onWarning?: (warning: string) => void;
}

const REQUEST_TIMEOUT_MS = 60_000;
const THROTTLED_ATTEMPTS_MAX = 10;

async function textOf(stream: ClientHttp2Stream): Promise<string> {
  return Buffer.concat(await stream.toArray()).toString();
}

function refusalOf(code: number, text: string): StatusError {
  const status = text.startsWith("{") ? parseServedJson(text) : undefined;
  if (isJsonObject(status) && status.kind === "Status") return StatusError.from({ ...status, metadata: {} });
  return new StatusError(code, code === 404 ? "NotFound" : code === 429 ? "TooManyRequests" : "", text.trim());
}

/** JSON over HTTP/2. A connection that breaks is made again by the next request. */
export class HttpTransport {
  readonly #connection: Connection;
  readonly #clock: Clock;
  /** Watches never end, so they have a connection of their own and cannot use up the streams of requests. */
  readonly #sessions = new Map<"requests" | "watches", ClientHttp2Session>();
  #isClosed = false;

  constructor(connection: Connection, clock: Clock) {
    this.#connection = connection;
    this.#clock = clock;
  }

  async send<T>(exchange: Exchange): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return parseServedJson(await textOf(await this.#open(exchange, "requests"))) as T;
      } catch (error) {
        // Only a server that is shedding load says when to come back. An eviction that a budget refuses does not.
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

  /** Reads a reply of one JSON value a line, until it ends or the signal aborts. */
  async stream(exchange: Exchange, onValue: (value: Json) => void): Promise<void> {
    try {
      let partial = "";
      for await (const chunk of (await this.#open(exchange, "watches")).setEncoding("utf8")) {
        const lines = (partial + chunk).split("\n");
        partial = lines.pop() ?? "";
        for (const line of lines) onValue(parseServedJson(line));
      }
    } catch (error) {
      if (!exchange.signal?.aborted) throw this.#asStatusError(error);
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const session of this.#sessions.values()) session.destroy();
  }

  #asStatusError(cause: unknown): StatusError {
    if (cause instanceof StatusError) return cause;
    return new StatusError(503, "ServiceUnavailable", `${this.#connection.server}: ${messageOf(cause)}`, undefined, {
      cause,
    });
  }

  #session(purpose: "requests" | "watches", { certificate }: Credential): ClientHttp2Session {
    if (this.#isClosed) throw new Error("the client is closed");
    let session = this.#sessions.get(purpose);
    if (!session || session.closed || session.destroyed) {
      const { server, tls } = this.#connection;
      // Its streams fail too, and each caller hears of that.
      session = connect(server, { ...tls, ...certificate, maxSessionMemory: 1_000 }).on("error", () => {});
      this.#sessions.set(purpose, session);
    }
    return session;
  }

  async #open(exchange: Exchange, purpose: "requests" | "watches"): Promise<ClientHttp2Stream> {
    const {
      method,
      path,
      body,
      signal,
      onWarning,
      accept = "application/json",
      contentType = "application/json",
    } = exchange;
    const { server, token, credentials } = this.#connection;
    const credential = credentials ? await credentials.get(this.#clock.now()) : { token };
    const authorization = credential.token && { authorization: `Bearer ${credential.token}` };
    const prefix = new URL(server).pathname.replace(/\/$/, "");
    const headers = {
      ":method": method,
      ":path": prefix + path,
      accept,
      "content-type": contentType,
      "user-agent": "wherry",
      ...authorization,
    };
    const session = this.#session(purpose, credential);
    const stream = session.request(headers, { endStream: false, signal });
    if (purpose === "requests")
      stream.setTimeout(REQUEST_TIMEOUT_MS, () => stream.destroy(new Error("the request timed out")));
    stream.end(body === undefined ? undefined : stringifyJson(body));
    const closed = once(stream, "close").then(() => Promise.reject(new Error("the connection closed")));
    const [response] = await Promise.race([once(stream, "response"), closed]);
    for (const [, quoted = ""] of String(response.warning ?? "").matchAll(/299 - "((?:\\.|[^"\\])*)"/g)) {
      // A header arrives as bytes.
      onWarning?.(Buffer.from(quoted.replace(/\\(.)/g, "$1"), "latin1").toString());
    }
    if (response[":status"] === 401 && credentials) {
      credentials.forget();
      // A new certificate needs a new handshake.
      session.close();
    }
    if (response[":status"] >= 300) throw refusalOf(response[":status"], await textOf(stream));
    return stream;
  }
}
