import type { Watch } from "../api/verbs/watch.ts";
import { asStatusError } from "../model/meta/errors.ts";
import type { JsonObject } from "../model/values/json.ts";
import { joinJsonInChunks } from "../wire/json-bytes.ts";
import type { Chunk, HttpResponse } from "./http.ts";
import { mediaTypes } from "./media.ts";
import { protobufSchemaOf } from "./protobuf-schemas.ts";
import { WatchThrottle } from "./watch-throttle.ts";

/** A watcher this far behind is closed, and resumes from the last event that it did get. */
const BACKLOG_MAX = 20_000;
/** A watcher is also closed if it has this many events waiting, and has read nothing for `STALL_MS_MAX`. */
const STALLED_BACKLOG_MAX = 1_000;
const STALL_MS_MAX = 2_000;
const STALL_CHECK_INTERVAL_MS = 500;
const EVENTS_PER_BATCH_MAX = 128;
const BOOKMARK_INTERVAL_MS = 60_000;
/** As upstream, a watch that asks for no timeout ends after 30 to 60 minutes, and its client is authorized afresh. */
const DEFAULT_TIMEOUT_SECONDS_MIN = 1_800;
/** Checking a token costs more than sending an event, so a busy watch does it only this often. */
const CREDENTIAL_CHECK_INTERVAL_MS = 1_000;
const TIMEOUT_SECONDS_MAX = 24 * 24 * 3600;

/** Only time in which this process had nothing to do counts against a watcher: when it is busy, the delay is its own. */
const idleMs = () => performance.eventLoopUtilization().idle;

/** All watches of the process share one throttle, since they share one thread. */
const throttle = new WatchThrottle();

const openingOf = (type: string) => Buffer.from(`{"type":"${type}","object":`);
const openings = {
  ADDED: openingOf("ADDED"),
  MODIFIED: openingOf("MODIFIED"),
  DELETED: openingOf("DELETED"),
  BOOKMARK: openingOf("BOOKMARK"),
  ERROR: openingOf("ERROR"),
};
const CLOSING = Buffer.from("}\n");

interface Event {
  readonly type: keyof typeof openings;
  readonly object: JsonObject;
}

interface QueuedEvent extends Event {
  readonly replacedBytes: number;
}

export interface StreamOptions {
  readonly isProtobuf: boolean;
  readonly timeoutSeconds: number | undefined;
  readonly signal: AbortSignal;
  isStillAuthenticated(): boolean;
  reshape(event: Event): JsonObject;
}

/** Batches of events. The queue holds objects that all watchers share, and they are encoded only when they can be sent. */
async function* batchesOf(watch: Watch, options: StreamOptions, ending: AbortController): AsyncIterable<Event[]> {
  const { signal, isStillAuthenticated } = options;
  const timeoutSeconds = options.timeoutSeconds || DEFAULT_TIMEOUT_SECONDS_MIN * (1 + Math.random());
  let checkedAtMs = Number.NEGATIVE_INFINITY;
  const end = () => ending.abort();
  const stalledBacklogMax = STALLED_BACKLOG_MAX + watch.initialCount;
  let queue: QueuedEvent[] = [];
  let queuedBytes = 0;
  let isOver = false;
  let isDropped = false;
  let wake: (() => void) | undefined;
  /** The process's idle time when the last batch was sent. It is set only while that batch waits to be read. */
  let idleAtSendMs: number | undefined;
  let stallCheck: NodeJS.Timeout | undefined;
  const drop = () => {
    [queue, isDropped] = [[], true];
    end();
  };
  const dropIfStalled = () => {
    if (queue.length <= stalledBacklogMax) {
      clearInterval(stallCheck);
      stallCheck = undefined;
    } else if (idleAtSendMs !== undefined && idleMs() - idleAtSendMs >= STALL_MS_MAX) drop();
  };
  const enqueue = ({ type, object }: Event, replacedBytes = 0) => {
    if (isDropped) return;
    throttle.onWrite();
    queue.push({ type, object, replacedBytes });
    queuedBytes += replacedBytes;
    if (queue.length > BACKLOG_MAX + watch.initialCount || queuedBytes > watch.backlogBytesMax) drop();
    if (queue.length > stalledBacklogMax && !isOver) stallCheck ??= setInterval(dropIfStalled, STALL_CHECK_INTERVAL_MS);
    wake?.();
  };
  const bookmarks = setInterval(watch.sendBookmark, BOOKMARK_INTERVAL_MS);
  const timeOut = () => {
    watch.sendBookmark();
    end();
  };
  const timeout = setTimeout(timeOut, Math.min(timeoutSeconds, TIMEOUT_SECONDS_MAX) * 1000);
  signal.addEventListener("abort", end);
  if (signal.aborted) end();
  void watch
    .run(enqueue, ending.signal)
    .catch((error) => enqueue({ type: "ERROR", object: asStatusError(error).status }))
    .finally(() => {
      isOver = true;
      clearInterval(bookmarks);
      clearInterval(stallCheck);
      clearTimeout(timeout);
      wake?.();
    });
  try {
    while (!isOver || queue.length > 0) {
      if (queue.length === 0) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
        wake = undefined;
        continue;
      }
      await throttle.pass(() => Math.min(queue.length, EVENTS_PER_BATCH_MAX));
      if (performance.now() - checkedAtMs >= CREDENTIAL_CHECK_INTERVAL_MS) {
        if (!isStillAuthenticated()) return;
        checkedAtMs = performance.now();
      }
      const batch = queue.splice(0, EVENTS_PER_BATCH_MAX);
      for (const { replacedBytes } of batch) queuedBytes -= replacedBytes;
      idleAtSendMs = idleMs();
      if (batch.length > 0) yield batch;
      idleAtSendMs = undefined;
    }
  } finally {
    end();
  }
}

async function* chunksOf(batches: AsyncIterable<Event[]>, options: StreamOptions): AsyncIterable<Chunk> {
  const protobuf = options.isProtobuf ? await import("../wire/protobuf.ts") : undefined;
  for await (const batch of batches) {
    yield* joinJsonInChunks(batch, (event, jsonOf) => {
      const object = options.reshape(event);
      if (!protobuf) return [openings[event.type], jsonOf(object), CLOSING];
      const schema = protobufSchemaOf(String(object.apiVersion), String(object.kind));
      if (!schema) throw new Error(`${object.kind} has no protobuf form`);
      return [protobuf.encodeProtobufWatchEvent(event.type, object, schema)];
    });
  }
}

export function watchResponse(watch: Watch, options: StreamOptions): HttpResponse {
  const contentType = options.isProtobuf ? `${mediaTypes.protobuf};stream=watch` : mediaTypes.json;
  const ending = new AbortController();
  const body = chunksOf(batchesOf(watch, options, ending), options);
  return { status: 200, headers: { "content-type": contentType }, body, ended: ending.signal };
}
