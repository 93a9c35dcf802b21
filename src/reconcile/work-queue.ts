import type { Change } from "../informers/informer.ts";
import type { Cancel } from "../model/interfaces/clock.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import type { KubeObject } from "../model/meta/object.ts";
import { isDeleting, revisionOf } from "../model/meta/object.ts";
import { QueueMeter } from "../model/telemetry/queue-meter.ts";
import type { RetryKind } from "./backoff.ts";
import { defaultBackoff, retryDelayMs } from "./backoff.ts";

export interface ReconcileResult {
  /** When to run the key again if nothing else asks for it. */
  readonly wakeAtMs?: number | undefined;
  /** Asks to run the key again in the next turn. */
  readonly repeats?: boolean | undefined;
  /** Set if the work did not succeed, and is to be tried again. */
  readonly retry?: RetryKind | undefined;
}

/** Reconciles one key. `trigger` is the revision of the write that asked for this pass, if one did. */
type Reconcile = (key: string, trigger: number | undefined) => Promise<ReconcileResult>;

/**
 * Whether a change asks for something, as opposed to reporting status. Of merged changes, such a change is the better
 * trigger.
 */
function changesIntent({ previous, next }: Change<KubeObject>): boolean {
  if (!next) return true;
  if (!previous) return !next.metadata.ownerReferences;
  return next.metadata.generation !== previous.metadata.generation || isDeleting(next) !== isDeleting(previous);
}

const RUNNING_MAX = 128;

/** A queue of keys to reconcile. Duplicates merge, and a key never runs twice at once. */
export class WorkQueue {
  readonly #name: string;
  readonly #environment: Environment;
  readonly #work: Reconcile;
  readonly #meter: QueueMeter;
  readonly #waiting = new Set<string>();
  /** Each running key, and whether it has been asked for again since it began. */
  readonly #running = new Map<string, boolean>();
  readonly #timers = new Map<string, { atMs: number; cancel: Cancel }>();
  readonly #failures = new Map<string, number>();
  readonly #triggers = new Map<string, { revision: number; isIntent: boolean }>();
  #state: "held" | "idle" | "due" = "held";

  constructor(name: string, environment: Environment, work: Reconcile) {
    this.#name = name;
    this.#environment = environment;
    this.#work = work;
    this.#meter = environment.meterOf?.(name.replace(/ controller$/, "").replaceAll(" ", "-")) ?? new QueueMeter();
    this.#meter.queues.push(this.#waiting);
    environment.signal.addEventListener("abort", () => {
      for (const { cancel } of this.#timers.values()) cancel();
      // The meter outlives this queue when a server loses the lead, so it must stop counting the queue's depth.
      this.#meter.queues.splice(this.#meter.queues.indexOf(this.#waiting), 1);
    });
  }

  /** Starts running keys. Keys can be added earlier, and wait until this is called. */
  start(): void {
    this.#state = "idle";
    this.#schedule();
  }

  add(key: string, change?: Change<KubeObject>): void {
    if (change) {
      const isIntent = changesIntent(change);
      if (isIntent || !this.#triggers.has(key))
        this.#triggers.set(key, { revision: revisionOf(change.object), isIntent });
    }
    this.#meter.adds++;
    if (this.#running.has(key)) this.#running.set(key, true);
    else this.#waiting.add(key);
    this.#schedule();
  }

  // Work starts in a later turn, so that a burst of changes costs one pass and requests are served in between.
  #schedule(): void {
    if (this.#state !== "idle" || this.#waiting.size === 0 || this.#running.size >= RUNNING_MAX) return;
    this.#state = "due";
    this.#environment.clock.defer(() => {
      for (const key of this.#waiting) {
        if (this.#running.size >= RUNNING_MAX || this.#environment.signal.aborted) break;
        this.#waiting.delete(key);
        void this.#run(key);
      }
      this.#state = "idle";
    });
  }

  async #run(key: string): Promise<void> {
    const { clock, signal, reportError, retryMsMax = defaultBackoff.maxMs } = this.#environment;
    this.#running.set(key, false);
    const startMs = performance.now();
    const trigger = this.#triggers.get(key);
    this.#triggers.delete(key);
    const outcome = await this.#work(key, trigger?.revision).catch((error): ReconcileResult => {
      if (!signal.aborted) reportError(`${this.#name} ${key}`, error);
      return { retry: "failed" };
    });
    if (signal.aborted) return;
    this.#meter.work.recordSince(startMs);
    if (outcome.retry) this.#meter.retries++;
    const { retry, wakeAtMs = Number.POSITIVE_INFINITY } = outcome;
    const failures = retry ? (this.#failures.get(key) ?? 0) + 1 : 0;
    if (retry) this.#failures.set(key, failures);
    else this.#failures.delete(key);
    const delayMs = retry && retryDelayMs(retry, failures, { ...defaultBackoff, maxMs: retryMsMax });
    this.#wakeAt(key, delayMs ? Math.min(wakeAtMs, clock.now() + delayMs) : wakeAtMs);
    const continues = delayMs === 0 || outcome.repeats;
    // A pass that goes on with unfinished work has the same trigger, unless a newer write has asked for something else.
    if (continues && trigger && !this.#triggers.get(key)?.isIntent) this.#triggers.set(key, trigger);
    if (continues || this.#running.get(key)) this.#waiting.add(key);
    this.#running.delete(key);
    this.#schedule();
  }

  /** Sets a key's timer. The latest pass has the newest state, so its time replaces any earlier one. */
  #wakeAt(key: string, atMs: number): void {
    const timer = this.#timers.get(key);
    if (timer?.atMs === atMs) return;
    timer?.cancel();
    this.#timers.delete(key);
    if (atMs === Number.POSITIVE_INFINITY) return;
    const cancel = this.#environment.clock.at(atMs, () => {
      this.#timers.delete(key);
      this.add(key);
    });
    this.#timers.set(key, { atMs, cancel });
  }
}
