// Ends connections and replies that a client has left hanging. One sweep serves them all, so a request sets no timer.
import type { EventEmitter } from "node:events";

/** How long a client may take over each thing that the server waits for. */
export interface ClientTimeouts {
  readonly firstRequestMs: number;
  /** From the end of a connection's last request to the whole head of its next. Pings and stray bytes do not count. */
  readonly nextRequestMs: number;
  readonly bodyMs: number;
  /** The time to read one piece of a reply. It does not apply to a log, or to a watch that has not ended. */
  readonly replyMs: number;
}

export const defaultTimeouts: ClientTimeouts = {
  firstRequestMs: 30_000,
  nextRequestMs: 90_000,
  bodyMs: 60_000,
  replyMs: 60_000,
};

const SWEEPS_PER_WAIT = 10;

/** An HTTP/2 session, an HTTP/1.1 socket or a response. */
type Closable = EventEmitter & { destroy(): unknown };

export class Connections {
  readonly #timeouts: ClientTimeouts;
  readonly #open = new Map<object, { readonly connection: Closable; requests: number; deadlineMs: number }>();
  readonly #unread = new Map<Closable, number>();
  readonly #sweeper: NodeJS.Timeout;

  constructor(timeouts: ClientTimeouts) {
    this.#timeouts = timeouts;
    this.#sweeper = setInterval(() => this.#sweep(), Math.min(...Object.values(timeouts)) / SWEEPS_PER_WAIT).unref();
  }

  add(connection: Closable): void {
    const deadlineMs = performance.now() + this.#timeouts.firstRequestMs;
    this.#open.set(connection, { connection, requests: 0, deadlineMs });
    connection.on("close", () => this.#open.delete(connection));
  }

  /** A connection is not idle while a response is open on it, however quiet that is. */
  holdFor(response: Closable, connection: object): void {
    const state = this.#open.get(connection);
    if (!state) return;
    state.requests++;
    response.on("close", () => {
      state.requests--;
      state.deadlineMs = performance.now() + this.#timeouts.nextRequestMs;
      this.#unread.delete(response);
    });
  }

  /** Starts the reply timeout. The response is destroyed unless it closes in time, or this is called again. */
  awaitReading(response: Closable): void {
    this.#unread.set(response, performance.now() + this.#timeouts.replyMs);
  }

  stop(): void {
    clearInterval(this.#sweeper);
  }

  #sweep(): void {
    const nowMs = performance.now();
    for (const { connection, requests, deadlineMs } of this.#open.values()) {
      if (requests === 0 && deadlineMs <= nowMs) connection.destroy();
    }
    for (const [response, deadlineMs] of this.#unread) {
      if (deadlineMs > nowMs) continue;
      this.#unread.delete(response);
      response.destroy();
    }
  }
}
