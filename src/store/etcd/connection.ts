// gRPC straight on HTTP/2. A library's channel hides which member a call went to, and failing over needs just that.
import { type ClientHttp2Session, type ClientHttp2Stream, connect, type IncomingHttpHeaders } from "node:http2";
import type { SecureContextOptions } from "node:tls";
import { type Clock, sleep } from "../../model/interfaces/clock.ts";
import { internalError } from "../../model/meta/errors.ts";
import { type Calls, decode, encode, type KeyRange, type WatchResponse } from "./messages.ts";

export interface EtcdAddress {
  /** URLs of members. */
  readonly endpoints: readonly string[];
  readonly tls?: Pick<SecureContextOptions, "ca" | "cert" | "key">;
}

/** Long enough for etcd to elect a leader. */
const ATTEMPT_TIMEOUT_MS = 3_000;
const PATIENCE_MS = 10_000;
export const RETRY_PAUSE_MS = 100;
const FRAME_HEADER_BYTES = 5;
const WINDOW_BYTES = 16 * 2 ** 20;
/** gRPC's Canceled, Unknown, DeadlineExceeded and Unavailable. */
const passingStatuses = ["1", "2", "4", "14"];

/** A member did not answer. The call may have taken effect all the same. */
class NoAnswer extends Error {}

function frameOf(message: Buffer): Buffer {
  const frame = Buffer.allocUnsafe(FRAME_HEADER_BYTES + message.length);
  frame.writeUInt32BE(message.length, frame.writeUInt8(0));
  frame.set(message, FRAME_HEADER_BYTES);
  return frame;
}

/** Gives a function that takes a stream's chunks. */
function unframing(onMessage: (message: Buffer) => void): (chunk: Buffer) => void {
  let chunks = [] as Buffer[];
  let length = 0;
  let needed = FRAME_HEADER_BYTES;
  return (chunk) => {
    chunks.push(chunk);
    length += chunk.length;
    if (length < needed) return;
    let rest = chunks.length === 1 ? chunk : Buffer.concat(chunks);
    for (;;) {
      needed = FRAME_HEADER_BYTES + (rest.length < FRAME_HEADER_BYTES ? 0 : rest.readUInt32BE(1));
      if (rest.length < needed) break;
      onMessage(rest.subarray(FRAME_HEADER_BYTES, needed));
      rest = rest.subarray(needed);
    }
    [chunks, length] = [rest.length > 0 ? [rest] : [], rest.length];
  };
}

/** Talks to one member at a time, with any number of calls in flight, and turns to the next when it fails. */
export class EtcdConnection {
  readonly #address: EtcdAddress;
  readonly #clock: Clock;
  #session: ClientHttp2Session | undefined;
  /** Ends the socket, which a session would keep until a member that is gone had taken what was sent. */
  #hangUp = new AbortController();
  #member = 0;
  #isClosed = false;

  constructor(address: EtcdAddress, clock: Clock) {
    this.#address = address;
    this.#clock = clock;
  }

  /** Repeats the work while members fail to answer, for a while. Every failure is a 500. */
  async persist<T>(work: (isRepeat: boolean) => Promise<T>): Promise<T> {
    const deadlineMs = this.#clock.now() + PATIENCE_MS;
    for (let isRepeat = false; ; isRepeat = true) {
      try {
        return await work(isRepeat);
      } catch (error) {
        if (!(error instanceof NoAnswer)) throw error;
        if (this.#isClosed || this.#clock.now() >= deadlineMs) throw internalError(error);
      }
      await sleep(this.#clock, RETRY_PAUSE_MS);
    }
  }

  /** For a call that does no harm if it is made twice. */
  call<Name extends keyof Calls>(name: Name, request: Calls[Name][0]): Promise<Calls[Name][1]> {
    return this.persist(() => this.attempt(name, request));
  }

  attempt<Name extends keyof Calls>(name: Name, request: Calls[Name][0]): Promise<Calls[Name][1]> {
    return this.within(async () => {
      let reply: Buffer | undefined;
      const service = name === "Status" ? "Maintenance" : "KV";
      const { stream, ended } = this.#open(`${service}/${name}`, (message) => {
        reply = message;
      });
      stream.end(frameOf(encode(`${name}Request`, request)));
      await ended;
      return decode(`${name}Response`, reply ?? Buffer.of()) as Calls[Name][1];
    });
  }

  /** Gives up on the member if work that depends on it takes too long. */
  within<T>(work: () => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const working = work();
      const session = this.#session;
      const endpoint = this.#endpoint;
      const cancel = this.#clock.at(this.#clock.now() + ATTEMPT_TIMEOUT_MS, () => {
        reject(new NoAnswer(`etcd at ${endpoint}: request timed out`));
        this.#leave(session, new Error("request timed out"));
      });
      working.then(resolve, reject).finally(cancel);
    });
  }

  /** Follows the keys until the member fails or `onResponse` throws. */
  watch(create: KeyRange & { startRevision: number }, onResponse: (response: WatchResponse) => void): Promise<void> {
    const { stream, ended } = this.#open("Watch/Watch", (message) =>
      onResponse(decode("WatchResponse", message) as unknown as WatchResponse),
    );
    stream.write(frameOf(encode("WatchRequest", { create })));
    return ended;
  }

  close(): void {
    this.#isClosed = true;
    this.#leave(this.#session);
  }

  get #endpoint(): string {
    const { endpoints } = this.#address;
    return endpoints[this.#member % endpoints.length] ?? "";
  }

  #leave(session: ClientHttp2Session | undefined, cause?: Error): void {
    if (!session || session !== this.#session) return;
    session.destroy(cause);
    this.#hangUp.abort();
    this.#session = undefined;
    this.#member++;
  }

  #connect(): ClientHttp2Session {
    if (this.#isClosed) throw new NoAnswer("the server is shutting down");
    if (this.#session?.closed || this.#session?.destroyed) this.#leave(this.#session);
    if (this.#session) return this.#session;
    this.#hangUp = new AbortController();
    const { signal } = this.#hangUp;
    const settings = { initialWindowSize: WINDOW_BYTES };
    const options = { ...this.#address.tls, maxSessionMemory: 1_000, settings, signal };
    this.#session = connect(this.#endpoint, options)
      // Its streams fail too, and each caller hears of that.
      .on("error", () => {})
      .on("connect", (session) => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
    return this.#session;
  }

  #open(method: string, onMessage: (message: Buffer) => void): { stream: ClientHttp2Stream; ended: Promise<void> } {
    const session = this.#connect();
    const endpoint = this.#endpoint;
    const stream = session.request({
      ":method": "POST",
      ":path": `/etcdserverpb.${method}`,
      "content-type": "application/grpc",
      te: "trailers",
      // A member that is cut off from the others then says so, where it would fall silent.
      hasleader: "true",
    });
    const ended = new Promise<void>((resolve, reject) => {
      let outcome: IncomingHttpHeaders = {};
      let problem = "the connection closed";
      const note = (headers: IncomingHttpHeaders) => {
        outcome = headers;
      };
      const take = unframing(onMessage);
      stream.on("response", note).on("trailers", note);
      stream.on("data", (chunk: Buffer) => {
        try {
          take(chunk);
        } catch (error) {
          reject(error);
          // The member is not at fault, and other calls go on.
          stream.removeAllListeners("data").removeAllListeners("close").close();
        }
      });
      stream.on("end", () => stream.writableEnded || stream.destroy());
      stream.on("error", (error) => {
        problem = (error.cause instanceof Error ? error.cause : error).message;
      });
      stream.on("close", () => {
        const { "grpc-status": status = "14", "grpc-message": message = problem } = outcome;
        if (status === "0") return resolve();
        if (!passingStatuses.includes(String(status))) return reject(internalError(message));
        this.#leave(session);
        reject(new NoAnswer(`etcd at ${endpoint}: ${message}`));
      });
    });
    return { stream, ended };
  }
}
