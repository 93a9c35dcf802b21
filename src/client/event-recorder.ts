import type { Client } from "../model/client.ts";
import { hasReason } from "../model/errors.ts";
import { events } from "../model/generated/resources.ts";
import type { Event } from "../model/generated/types.ts";
import type { Draft, KubeObject } from "../model/object.ts";
import { formatTime } from "../model/time.ts";
import type { Environment } from "./informer.ts";

/** Something to tell the users of an object. */
export interface Note {
  readonly about: KubeObject;
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
  /** The part of the object, such as `spec.containers{web}`. */
  readonly fieldPath?: string;
  /** The node, for a component that runs on each. */
  readonly host?: string;
}

export const normal = (about: KubeObject, reason: string, message: string): Note => ({
  about,
  type: "Normal",
  reason,
  message,
});
export const warning = (about: KubeObject, reason: string, message: string): Note => ({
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

const OBJECTS_REMEMBERED_MAX = 4_096;
const SERIES_PER_OBJECT_MAX = 50;
const UNSENT_MAX = 5_000;
const BATCH_SIZE = 128;

/** One Event object, which repeats of a note count up. */
interface Series {
  name: string;
  readonly firstMs: number;
  note: Note;
  lastMs: number;
  count: number;
  isCreated: boolean;
}

interface History {
  tokens: number;
  refilledAtMs: number;
  readonly series: Map<string, Series>;
  readonly similar: Map<string, { messages: string[]; lastMs: number }>;
}

/** Writes notes as Events in the background: in batches, merged when they repeat, and dropped under overload. */
export class EventRecorder {
  readonly #client: Client;
  readonly #component: string;
  readonly #environment: Environment;
  readonly #unsent = new Set<Series>();
  #histories = new Map<string, History>();
  #olderHistories = new Map<string, History>();
  #lastNanos = 0n;
  #isSending = false;

  constructor(client: Client, component: string, environment: Environment) {
    this.#client = client;
    this.#component = component;
    this.#environment = environment;
  }

  record(note: Note): void {
    if (this.#unsent.size >= UNSENT_MAX) return;
    const nowMs = this.#environment.clock.now();
    const history = this.#historyOf(note.about, nowMs);
    const series = this.#seriesOf(note, history, nowMs);
    series.count++;
    series.lastMs = nowMs;
    history.tokens = Math.min(BURST_PER_OBJECT, history.tokens + (nowMs - history.refilledAtMs) / REFILL_MS);
    history.refilledAtMs = nowMs;
    if (history.tokens < 1) return;
    history.tokens--;
    this.#unsent.add(series);
    this.#sendSoon();
  }

  #historyOf({ metadata: { uid } }: KubeObject, nowMs: number): History {
    let history = this.#histories.get(uid);
    if (history) return history;
    history = this.#olderHistories.get(uid);
    history ??= { tokens: BURST_PER_OBJECT, refilledAtMs: nowMs, series: new Map(), similar: new Map() };
    if (this.#histories.size >= OBJECTS_REMEMBERED_MAX / 2) {
      this.#olderHistories = this.#histories;
      this.#histories = new Map();
    }
    this.#histories.set(uid, history);
    return history;
  }

  #seriesOf(note: Note, history: History, nowMs: number): Series {
    const topic = `${note.type} ${note.reason}`;
    const recent = history.similar.get(topic);
    const messages = recent && nowMs - recent.lastMs <= SIMILAR_WINDOW_MS ? recent.messages : [];
    if (!messages.includes(note.message)) messages.push(note.message);
    history.similar.set(topic, { messages, lastMs: nowMs });
    const combines = messages.length >= SIMILAR_MESSAGES_MAX;
    if (combines) messages.shift();

    const key = combines ? topic : `${topic} ${note.fieldPath} ${note.message}`;
    let series = history.series.get(key);
    if (!series) {
      if (history.series.size >= SERIES_PER_OBJECT_MAX) history.series.clear();
      series = { name: this.#nameFor(note, nowMs), note, firstMs: nowMs, lastMs: nowMs, count: 0, isCreated: false };
      history.series.set(key, series);
    }
    series.note = combines ? { ...note, message: `(combined from similar events): ${note.message}` } : note;
    return series;
  }

  /** Names carry the time in nanoseconds, and `kubectl describe` lists events in their order. */
  #nameFor({ about }: Note, nowMs: number): string {
    const nanos = BigInt(Math.floor(nowMs)) * 1_000_000n;
    this.#lastNanos = nanos > this.#lastNanos ? nanos : this.#lastNanos + 1n;
    return `${about.metadata.name.slice(0, 236)}.${this.#lastNanos.toString(16)}`;
  }

  #sendSoon(): void {
    if (this.#isSending || this.#unsent.size === 0) return;
    this.#isSending = true;
    this.#environment.clock.defer(() => void this.#sendBatch());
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
      // A namespace that is going, or gone, takes no events.
      if (result.status === "fulfilled" || signal.aborted || hasReason(result.reason, "Forbidden", "NotFound"))
        continue;
      reportError("recording an event", result.reason);
    }
    this.#isSending = false;
    this.#sendSoon();
  }

  async #send(series: Series): Promise<void> {
    const { about, type, reason, message, fieldPath, host } = series.note;
    const { name, namespace, uid, resourceVersion } = about.metadata;
    const metadata = { name: series.name, namespace: namespace ?? "default" };
    const latest = { message, count: series.count, lastTimestamp: formatTime(series.lastMs) };
    try {
      if (series.isCreated) return void (await this.#client.patch(events, metadata, { type: "merge", body: latest }));
    } catch (error) {
      if (!hasReason(error, "NotFound")) throw error;
    }
    const event: Draft<Event> = {
      metadata,
      involvedObject: {
        kind: about.kind,
        namespace,
        name,
        uid,
        apiVersion: about.apiVersion,
        resourceVersion,
        fieldPath,
      },
      reason,
      source: { component: this.#component, host },
      firstTimestamp: formatTime(series.firstMs),
      ...latest,
      type,
      reportingComponent: this.#component,
      reportingInstance: host,
    };
    try {
      await this.#client.create(events, event);
    } catch (error) {
      if (!hasReason(error, "AlreadyExists")) throw error;
      // Another recorder noted something about the same object in the same instant.
      series.name = this.#nameFor(series.note, series.firstMs);
      return this.#send(series);
    }
    series.isCreated = true;
  }
}
