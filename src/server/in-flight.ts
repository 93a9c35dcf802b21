import type { ApiRequest } from "../api/request.ts";
import { tooManyRequests } from "../model/meta/errors.ts";

/** As many as one HTTP/2 connection has streams, so that no single client that waits its turn is refused. */
const IN_FLIGHT_MAX = 1_000;
const STREAMS_MAX = 10_000;
const streamingSubresources: readonly (string | undefined)[] = ["log", "exec", "attach", "portforward"];

/** A bound on how many of one sort of request are served at once. */
class InFlightLimit {
  readonly #refusal: string;
  #free: number;

  constructor(count: number, what: string) {
    this.#free = count;
    this.#refusal = `${count} ${what}`;
  }

  /** Throws a 429. */
  take(): void {
    if (this.#free === 0) throw tooManyRequests(this.#refusal);
    this.#free--;
  }

  readonly release = (): void => void this.#free++;
}

/** Each sort has seats of its own: writes that wait for a slow webhook or a slow client do not keep readers out. */
export class InFlightLimits {
  readonly #reads = new InFlightLimit(IN_FLIGHT_MAX, "reads are in flight");
  readonly #writes = new InFlightLimit(IN_FLIGHT_MAX, "writes are in flight");
  readonly #streams = new InFlightLimit(STREAMS_MAX, "watches and streams are open");

  /** Gives what to call once the request is answered. A stream keeps its seat beyond that, until its client has gone. */
  acquire({ verb, subresource }: ApiRequest, http: { signal(): AbortSignal }): (() => void) | undefined {
    if (verb !== "watch" && !streamingSubresources.includes(subresource)) {
      const limit = verb === "get" || verb === "list" ? this.#reads : this.#writes;
      limit.take();
      return limit.release;
    }
    this.#streams.take();
    const gone = http.signal();
    if (gone.aborted) return this.#streams.release;
    gone.addEventListener("abort", this.#streams.release);
    return undefined;
  }
}
