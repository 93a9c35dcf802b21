// How long failed work waits before it is tried again.
import { backoffMs } from "../model/interfaces/clock.ts";
import type { StatusError } from "../model/meta/errors.ts";
import type { KubeObject } from "../model/meta/object.ts";

/** `stale`: the work lost a race with another write, and is likely to succeed at once. `failed`: any other failure. */
export type RetryKind = "stale" | "failed";

export interface BackoffLimits {
  readonly firstMs: number;
  readonly maxMs: number;
}

/** The limits of upstream's controllers. */
export const defaultBackoff: BackoffLimits = { firstMs: 5, maxMs: 1_000_000 };
const IMMEDIATE_RETRIES_MAX = 5;

/** The delay after `failures` failures in a row. It doubles each time, but the first few lost races have none. */
export function retryDelayMs(kind: RetryKind, failures: number, { firstMs, maxMs }: BackoffLimits): number {
  if (kind === "failed") return backoffMs(failures, firstMs, maxMs);
  return failures <= IMMEDIATE_RETRIES_MAX ? 0 : backoffMs(failures, defaultBackoff.firstMs, maxMs);
}

export interface ObjectBackoff {
  readonly failures: number;
  readonly retryAtMs: number;
  /** The server's answer to the last attempt. Absent if that attempt only lost a race. */
  readonly refusal: StatusError | undefined;
}

/** The back-off of each object whose writes have failed, for a controller that writes many objects under one key. */
export class ObjectBackoffs {
  readonly #limits: BackoffLimits;
  /** Keyed by uid, with the object that failed longest ago first. */
  readonly #entries = new Map<string, ObjectBackoff>();

  constructor(limits: BackoffLimits) {
    this.#limits = limits;
  }

  get({ metadata }: KubeObject): ObjectBackoff | undefined {
    return this.#entries.get(metadata.uid);
  }

  clear({ metadata }: KubeObject): void {
    this.#entries.delete(metadata.uid);
  }

  recordFailure(object: KubeObject, refusal: StatusError | undefined, nowMs: number): ObjectBackoff {
    const failures = (this.get(object)?.failures ?? 0) + 1;
    const retryAtMs = nowMs + retryDelayMs(refusal ? "failed" : "stale", failures, this.#limits);
    const entry = { failures, retryAtMs, refusal };
    this.clear(object);
    this.#dropExpired(nowMs);
    this.#entries.set(object.metadata.uid, entry);
    return entry;
  }

  /** An object whose retry is long overdue has gone, or no longer needs the write. */
  #dropExpired(nowMs: number): void {
    for (const [uid, { retryAtMs }] of this.#entries) {
      if (retryAtMs + this.#limits.maxMs > nowMs) return;
      this.#entries.delete(uid);
    }
  }
}
