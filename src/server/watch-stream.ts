import type { Watch } from "../api/verbs/watch.ts";
import { asStatusError } from "../model/meta/errors.ts";
import type { Schemas } from "../model/schema/schema.ts";
import type { JsonObject } from "../model/values/json.ts";
import { type JsonOf, joinJson, joinJsonInChunks } from "../wire/encoded-objects.ts";
import type { Chunk, HttpResponse, Upgrade } from "./http.ts";
import { mediaTypes } from "./media.ts";
import { protobufSchemaOf } from "./protobuf-schemas.ts";
import { type Event, WatchQueue } from "./watch-queue.ts";
import { WatchThrottle } from "./watch-throttle.ts";

const BOOKMARK_INTERVAL_MS = 60_000;
/** As upstream, a watch that asks for no timeout ends after 30 to 60 minutes, and its client is authorized afresh. */
const DEFAULT_TIMEOUT_SECONDS_MIN = 1_800;
/** Checking a token costs more than sending an event, so a busy watch does it only this often. */
const CREDENTIAL_CHECK_INTERVAL_MS = 1_000;
const TIMEOUT_SECONDS_MAX = 24 * 24 * 3600;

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

export interface StreamOptions {
  readonly isProtobuf: boolean;
  readonly schemas: Schemas;
  readonly timeoutSeconds: number | undefined;
  readonly signal: AbortSignal;
  isStillAuthenticated(): boolean;
  reshape(event: Event): JsonObject;
}

/** Runs the watch, with its bookmarks, until its time is up or `ending` aborts. */
async function runTimed(watch: Watch, onEvent: WatchQueue["push"], options: StreamOptions, ending: AbortController) {
  const timeoutSeconds = options.timeoutSeconds || DEFAULT_TIMEOUT_SECONDS_MIN * (1 + Math.random());
  const timeOut = () => {
    watch.sendBookmark();
    ending.abort();
  };
  const bookmarks = setInterval(watch.sendBookmark, BOOKMARK_INTERVAL_MS);
  const timeout = setTimeout(timeOut, Math.min(timeoutSeconds, TIMEOUT_SECONDS_MAX) * 1000);
  try {
    await watch.run(onEvent, ending.signal);
  } catch (error) {
    onEvent({ type: "ERROR", object: asStatusError(error).status });
  } finally {
    clearInterval(bookmarks);
    clearTimeout(timeout);
  }
}

async function* batchesOf(
  watch: Watch,
  options: StreamOptions,
  ending: AbortController,
): AsyncIterable<readonly Event[]> {
  const { signal, isStillAuthenticated } = options;
  if (signal.aborted) return;
  const queue = new WatchQueue(watch, () => ending.abort());
  signal.addEventListener("abort", () => queue.close());
  let checkedAtMs = Number.NEGATIVE_INFINITY;
  let isOver = false;
  let wake: (() => void) | undefined;
  const enqueue: WatchQueue["push"] = (event, change) => {
    throttle.onWrite();
    queue.push(event, change);
    wake?.();
  };
  void runTimed(watch, enqueue, options, ending).then(() => {
    isOver = true;
    wake?.();
  });
  try {
    while (!isOver || queue.nextBatchLength > 0) {
      if (queue.nextBatchLength === 0) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
        wake = undefined;
        continue;
      }
      await throttle.pass(() => queue.nextBatchLength);
      if (performance.now() - checkedAtMs >= CREDENTIAL_CHECK_INTERVAL_MS) {
        if (!isStillAuthenticated()) return;
        checkedAtMs = performance.now();
      }
      yield queue.takeBatch();
      queue.onBatchRead();
    }
  } finally {
    queue.close();
  }
}

async function encoderFor({ isProtobuf, schemas, reshape }: StreamOptions) {
  const protobuf = isProtobuf ? await import("../wire/protobuf.ts") : undefined;
  return (event: Event, jsonOf: JsonOf): Uint8Array[] => {
    const object = reshape(event);
    if (!protobuf) return [openings[event.type], jsonOf(object), CLOSING];
    const schema = protobufSchemaOf(String(object.apiVersion), String(object.kind), schemas);
    if (!schema) throw new Error(`${object.kind} has no protobuf form`);
    return [protobuf.encodeProtobufWatchEvent(event.type, object, schema)];
  };
}

async function* chunksOf(batches: AsyncIterable<readonly Event[]>, options: StreamOptions): AsyncIterable<Chunk> {
  const encode = await encoderFor(options);
  for await (const batch of batches) yield* joinJsonInChunks(batch, encode);
}

async function* messagesOf(
  batches: AsyncIterable<readonly Event[]>,
  options: StreamOptions,
): AsyncIterable<Uint8Array> {
  const encode = await encoderFor(options);
  // A message has a length of its own, so a protobuf event goes without the four bytes that give it.
  const start = options.isProtobuf ? 4 : 0;
  for await (const batch of batches) {
    for (const event of batch) yield joinJson((jsonOf) => encode(event, jsonOf)).subarray(start);
  }
}

export async function webSocketWatchResponse(
  watch: Watch,
  options: StreamOptions,
  upgrade: Upgrade,
): Promise<HttpResponse> {
  const { watchOverWebSocket } = await import("./streams/message-socket.ts");
  const ending = new AbortController();
  const messages = messagesOf(batchesOf(watch, options, ending), options);
  return watchOverWebSocket(upgrade, { messages, isBinary: options.isProtobuf, ended: ending.signal });
}

export function watchResponse(watch: Watch, options: StreamOptions): HttpResponse {
  const contentType = options.isProtobuf ? `${mediaTypes.protobuf};stream=watch` : mediaTypes.json;
  const ending = new AbortController();
  const body = chunksOf(batchesOf(watch, options, ending), options);
  return { status: 200, headers: { "content-type": contentType }, body, ended: ending.signal };
}
