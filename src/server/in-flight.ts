import type { ApiRequest } from "../api/request.ts";
import { HEAP_BUDGET_BYTES } from "../heap/budget.ts";
import { tooManyRequests } from "../model/meta/errors.ts";
import type { ServerLimits } from "../model/settings/settings.ts";
import { isLongRunning } from "../model/telemetry/request-record.ts";
import { ParsedBodies } from "./parsed-bodies.ts";

/** A body is in the heap several times over: as text, parsed, and serialised for the store. */
const BODIES_SHARE = 1 / 24;

/** A bound on how many of one sort of request are served at once. */
class InFlightLimit {
  readonly #refusal: string;
  #free: number;

  constructor(count: number, what: string) {
    this.#free = count;
    this.#refusal = `${count} ${what}`;
  }

  /** Counts one more request, or throws a 429 if the limit has been reached. */
  take(): void {
    if (this.#free === 0) throw tooManyRequests(this.#refusal);
    this.#free--;
  }

  readonly release = (): void => void this.#free++;
}

/** Reads, writes and streams are limited apart, so that writes waiting for a slow webhook do not keep readers out. */
export class InFlightLimits {
  readonly bodies = new ParsedBodies(HEAP_BUDGET_BYTES * BODIES_SHARE);
  readonly #reads: InFlightLimit;
  readonly #writes: InFlightLimit;
  readonly #streams: InFlightLimit;

  constructor({ readsInFlight, writesInFlight, streams }: ServerLimits) {
    this.#reads = new InFlightLimit(readsInFlight, "reads are in flight");
    this.#writes = new InFlightLimit(writesInFlight, "writes are in flight");
    this.#streams = new InFlightLimit(streams, "watches and streams are open");
  }

  /** Gives a function to call once the request is answered. A stream counts until its client has gone. */
  acquire(request: ApiRequest, http: { signal(): AbortSignal }): (() => void) | undefined {
    if (!isLongRunning(request)) {
      const limit = request.verb === "get" || request.verb === "list" ? this.#reads : this.#writes;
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
