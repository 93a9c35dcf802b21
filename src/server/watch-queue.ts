import type { Watch } from "../api/verbs/watch.ts";
import type { JsonObject } from "../model/values/json.ts";

/** A watcher this far behind is closed, and resumes from the last event that it did get. */
const EVENTS_MAX = 20_000;
/** A watcher is also closed if it has this many events waiting, and has read nothing for `STALL_MS_MAX`. */
const STALLED_EVENTS_MAX = 1_000;
const STALL_MS_MAX = 2_000;
const STALL_CHECK_INTERVAL_MS = 500;
const EVENTS_PER_BATCH_MAX = 128;

/** Only time in which this process had nothing to do counts against a watcher: when it is busy, the delay is its own. */
const idleMs = () => performance.eventLoopUtilization().idle;

export interface Event {
  readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK" | "ERROR";
  readonly object: JsonObject;
}

type Backlog = ReturnType<Watch["openBacklog"]>;
type Change = Backlog["changes"][number];
type QueuedEvent = Event & { readonly isChange: boolean };

/** The events that one watcher has yet to read. They hold objects that all watchers share, and are encoded only when sent. */
export class WatchQueue {
  readonly #initialCount: number;
  readonly #backlog: Backlog;
  readonly #onClose: () => void;
  #events: QueuedEvent[] = [];
  #batch: QueuedEvent[] = [];
  /** The process's idle time when the last batch was taken. It is set only while that batch waits to be read. */
  #idleAtSendMs: number | undefined;
  #stallCheck: NodeJS.Timeout | undefined;
  #isClosed = false;

  /** The queue closes itself if its watcher falls too far behind. */
  constructor(watch: Watch, onClose: () => void) {
    this.#initialCount = watch.initialCount;
    this.#backlog = watch.openBacklog(() => this.close());
    this.#onClose = onClose;
  }

  get nextBatchLength(): number {
    return Math.min(this.#events.length, EVENTS_PER_BATCH_MAX);
  }

  push({ type, object }: Event, change?: Change): void {
    if (this.#isClosed) return;
    if (change) this.#backlog.push(change);
    const behind = this.#events.push({ type, object, isChange: change !== undefined }) - this.#initialCount;
    if (behind > EVENTS_MAX) this.close();
    else if (behind > STALLED_EVENTS_MAX)
      this.#stallCheck ??= setInterval(() => this.#closeIfStalled(), STALL_CHECK_INTERVAL_MS);
  }

  /** The batch stays charged until `onBatchRead`. It is emptied if the queue closes before that. */
  takeBatch(): readonly Event[] {
    this.#batch = this.#events.splice(0, EVENTS_PER_BATCH_MAX);
    this.#idleAtSendMs = idleMs();
    return this.#batch;
  }

  onBatchRead(): void {
    this.#backlog.dropOldest(this.#batch.reduce((count, { isChange }) => count + Number(isChange), 0));
    this.#batch.length = 0;
    this.#idleAtSendMs = undefined;
  }

  close(): void {
    this.#isClosed = true;
    this.#events = [];
    this.#batch.length = 0;
    this.#backlog.close();
    clearInterval(this.#stallCheck);
    this.#onClose();
  }

  #closeIfStalled(): void {
    if (this.#events.length - this.#initialCount <= STALLED_EVENTS_MAX) {
      clearInterval(this.#stallCheck);
      this.#stallCheck = undefined;
    } else if (this.#idleAtSendMs !== undefined && idleMs() - this.#idleAtSendMs >= STALL_MS_MAX) this.close();
  }
}
