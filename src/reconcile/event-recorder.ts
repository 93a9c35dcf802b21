import { HEAP_BUDGET_BYTES } from "../heap/budget.ts";
import { events } from "../model/generated/resources.ts";
import type { Event } from "../model/generated/types.ts";
import type { Client } from "../model/interfaces/client.ts";
import type { Clock } from "../model/interfaces/clock.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { hasReason } from "../model/meta/errors.ts";
import type { Draft, KubeObject } from "../model/meta/object.ts";
import { formatMicroTime, formatTime } from "../model/values/time.ts";

/** An event that a component wants to record about an object. */
export interface EventDraft {
  readonly about: KubeObject;
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
  /** The part of the object that the event is about, such as `spec.containers{web}`. */
  readonly fieldPath?: string;
  /** The node's name, for a component that runs on each node. */
  readonly host?: string;
  /** What the component was doing. An event with an action has the form of `events.k8s.io`, as the scheduler's do. */
  readonly action?: string;
  readonly related?: KubeObject;
}

export const normal = (about: KubeObject, reason: string, message: string): EventDraft => ({
  about,
  type: "Normal",
  reason,
  message,
});
export const warning = (about: KubeObject, reason: string, message: string): EventDraft => ({
  about,
  type: "Warning",
  reason,
  message,
});

// Upstream's limits, which decide what `kubectl describe` shows for a busy object.
const BURST_PER_OBJECT = 25;
const REFILL_MS = 300_000;
const SIMILAR_MESSAGES_MAX = 10;
const SIMILAR_WINDOW_MS = 600_000;
const MESSAGE_LENGTH_MAX = 1_024;

const OBJECTS_REMEMBERED_MAX = 4_096;
/** A series takes about 500 bytes, which in a small heap adds up before the objects are too many. */
const SERIES_REMEMBERED_MAX = HEAP_BUDGET_BYTES / 20_000;
const SERIES_PER_OBJECT_MAX = 50;
const UNSENT_MAX = 20_000;
const BATCH_SIZE = 48;

/**
 * The last timestamp used in an event's name. Recorders on one clock share it, so that names are distinct and in order.
 */
const lastNanos = new WeakMap<Clock, bigint>();

type Reference = ReturnType<typeof referenceTo>;

/** A draft as it is remembered: with references, so that it does not keep replaced objects in memory. */
interface KeptDraft extends Omit<EventDraft, "about" | "related"> {
  readonly about: Reference;
  readonly related: Reference | undefined;
}

/** One Event object, whose count rises each time that the same event is recorded. */
interface EventSeries {
  name: string;
  readonly firstMs: number;
  draft: KeptDraft;
  lastMs: number;
  count: number;
  isCreated: boolean;
}

interface ObjectEventHistory {
  tokens: number;
  refilledAtMs: number;
  readonly series: Map<string, EventSeries>;
  readonly similar: Map<string, { messages: string[]; lastMs: number }>;
}

function referenceTo({ kind, apiVersion, metadata: { namespace, name, uid, resourceVersion } }: KubeObject) {
  return { kind, namespace, name, uid, apiVersion, resourceVersion };
}

/** The fields that change when an event repeats. */
function repeatedFieldsOf({ draft: { message, action }, count, lastMs }: EventSeries) {
  if (!action) return { message, count, lastTimestamp: formatTime(lastMs) };
  return {
    message: message.length > MESSAGE_LENGTH_MAX ? `${message.slice(0, MESSAGE_LENGTH_MAX - 4)} ...` : message,
    series: count > 1 ? { count, lastObservedTime: formatMicroTime(lastMs) } : undefined,
  };
}

/**
 * Writes events when the process has time. They are sent in batches, merged when they repeat, and dropped under
 * overload.
 */
export class EventRecorder {
  readonly #client: Client;
  readonly #component: string;
  readonly #environment: Environment;
  readonly #unsent = new Set<EventSeries>();
  #histories = new Map<string, ObjectEventHistory>();
  #olderHistories = new Map<string, ObjectEventHistory>();
  /** How many series `#histories` has gained since it was begun. */
  #seriesCount = 0;
  #isSending = false;

  constructor(client: Client, component: string, environment: Environment) {
    this.#client = client;
    this.#component = component;
    this.#environment = environment;
  }

  record(draft: EventDraft): void {
    if (this.#unsent.size >= UNSENT_MAX || (draft.type === "Normal" && this.#environment.omitsNormalEvents)) return;
    const nowMs = this.#environment.clock.now();
    const history = this.#historyOf(draft.about, nowMs);
    const kept = { ...draft, about: referenceTo(draft.about), related: draft.related && referenceTo(draft.related) };
    const series = this.#seriesOf(kept, history, nowMs);
    series.count++;
    series.lastMs = nowMs;
    history.tokens = Math.min(BURST_PER_OBJECT, history.tokens + (nowMs - history.refilledAtMs) / REFILL_MS);
    history.refilledAtMs = nowMs;
    if (history.tokens < 1) return;
    history.tokens--;
    this.#unsent.add(series);
    this.#sendSoon();
  }

  #historyOf({ metadata: { uid } }: KubeObject, nowMs: number): ObjectEventHistory {
    let history = this.#histories.get(uid);
    if (history) return history;
    history = this.#olderHistories.get(uid);
    history ??= { tokens: BURST_PER_OBJECT, refilledAtMs: nowMs, series: new Map(), similar: new Map() };
    if (this.#histories.size >= OBJECTS_REMEMBERED_MAX / 2 || this.#seriesCount >= SERIES_REMEMBERED_MAX / 2) {
      this.#olderHistories = this.#histories;
      this.#histories = new Map();
      this.#seriesCount = 0;
    }
    this.#seriesCount += history.series.size;
    this.#histories.set(uid, history);
    return history;
  }

  #seriesOf(draft: KeptDraft, history: ObjectEventHistory, nowMs: number): EventSeries {
    const typeAndReason = `${draft.type} ${draft.reason}`;
    const recent = history.similar.get(typeAndReason);
    const messages = recent && nowMs - recent.lastMs <= SIMILAR_WINDOW_MS ? recent.messages : [];
    if (!messages.includes(draft.message)) messages.push(draft.message);
    history.similar.set(typeAndReason, { messages, lastMs: nowMs });
    const combines = !draft.action && messages.length >= SIMILAR_MESSAGES_MAX;
    if (messages.length >= SIMILAR_MESSAGES_MAX) messages.shift();

    const key = combines ? typeAndReason : `${typeAndReason} ${draft.fieldPath} ${draft.message}`;
    let series = history.series.get(key);
    if (!series) {
      if (history.series.size >= SERIES_PER_OBJECT_MAX) history.series.clear();
      series = { name: this.#nameFor(draft, nowMs), draft, firstMs: nowMs, lastMs: nowMs, count: 0, isCreated: false };
      history.series.set(key, series);
      this.#seriesCount++;
    }
    series.draft = combines ? { ...draft, message: `(combined from similar events): ${draft.message}` } : draft;
    return series;
  }

  /**
   * A new event's name. It holds the time in nanoseconds, since `kubectl describe` lists events in the order of their
   * names.
   */
  #nameFor({ about }: KeptDraft, nowMs: number): string {
    const { clock } = this.#environment;
    const nanos = BigInt(Math.floor(nowMs)) * 1_000_000n;
    const last = lastNanos.get(clock) ?? 0n;
    const next = nanos > last ? nanos : last + 1n;
    lastNanos.set(clock, next);
    return `${about.name.slice(0, 236)}.${next.toString(16)}`;
  }

  #sendSoon(): void {
    if (this.#isSending || this.#unsent.size === 0) return;
    this.#isSending = true;
    this.#environment.clock.whenIdle(() => this.#sendBatch());
  }

  async #sendBatch(): Promise<void> {
    const { signal, reportError } = this.#environment;
    if (signal.aborted) return;
    const sending: Promise<void>[] = [];
    for (const series of this.#unsent) {
      this.#unsent.delete(series);
      if (sending.push(this.#send(series)) >= BATCH_SIZE) break;
    }
    for (const result of await Promise.allSettled(sending)) {
      // These errors are expected, since a namespace that is terminating or gone accepts no events.
      if (result.status === "fulfilled" || signal.aborted || hasReason(result.reason, "Forbidden", "NotFound"))
        continue;
      reportError("recording an event", result.reason);
    }
    this.#isSending = false;
    this.#sendSoon();
  }

  async #send(series: EventSeries): Promise<void> {
    const { about, type, reason, fieldPath, host, action, related } = series.draft;
    const metadata = { name: series.name, namespace: about.namespace ?? "default" };
    const latest = repeatedFieldsOf(series);
    try {
      if (series.isCreated) return void (await this.#client.patch(events, metadata, { type: "merge", body: latest }));
    } catch (error) {
      if (!hasReason(error, "NotFound")) throw error;
    }
    const event: Draft<Event> = {
      metadata,
      involvedObject: { ...about, fieldPath },
      reason,
      ...latest,
      type,
      reportingComponent: this.#component,
      ...(action
        ? {
            action,
            related,
            eventTime: formatMicroTime(series.firstMs),
            reportingInstance: `${this.#component}-wherry`,
          }
        : {
            source: { component: this.#component, host },
            firstTimestamp: formatTime(series.firstMs),
            reportingInstance: host,
          }),
    };
    try {
      await this.#client.create(events, event);
    } catch (error) {
      if (!hasReason(error, "AlreadyExists")) throw error;
      // Another process recorded an event about the same object at the same instant.
      series.name = this.#nameFor(series.draft, series.firstMs);
      return this.#send(series);
    }
    series.isCreated = true;
  }
}
