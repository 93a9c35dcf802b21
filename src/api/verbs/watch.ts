import type { WatchEvent } from "../../model/interfaces/client.ts";
import { type KubeObject, withMetadata } from "../../model/meta/object.ts";
import type { Backlog, StoredChange } from "../../store/memory/replaced-versions.ts";
import type { Registry } from "../registry.ts";
import { type Call, storedResourceOf } from "./call.ts";
import { refuseFutureRevision, requestedRevision, validateListOptions } from "./list-options.ts";
import { snapshotAt } from "./read.ts";
import { selectionOf } from "./selection.ts";

/** An event that reports a change comes with it, for a listener that queues events and must charge their memory. */
type Listener = (event: WatchEvent<KubeObject>, change?: StoredChange) => void;

/** A watch that has been accepted. An error from here on is sent as an event in the stream. */
export interface Watch {
  /** How many events describe the state at the start, before any change. */
  readonly initialCount: number;
  /** For the changes that a listener has queued. If memory is short, `giveUp` is called and must close the backlog. */
  openBacklog(giveUp: () => void): Backlog;
  /** Resolves when the signal aborts or the kind goes. `onEvent` is called from within writes, so it must not block. */
  run(onEvent: Listener, signal: AbortSignal): Promise<void>;
  /** Tells the watcher how far the cluster has got, if it asked for bookmarks. */
  sendBookmark(): void;
}

/** To a watcher, an object that enters its selection is new, and one that leaves it is gone. */
function eventOf(
  change: StoredChange,
  selects: ((object: KubeObject) => boolean) | undefined,
): WatchEvent<KubeObject> | undefined {
  const { object, previous, deleted } = change;
  const wasSelected = previous !== undefined && (selects?.(previous) ?? true);
  if (!deleted && (selects?.(object) ?? true)) return { type: wasSelected ? "MODIFIED" : "ADDED", object };
  if (!wasSelected) return undefined;
  const { resourceVersion } = object.metadata;
  return { type: "DELETED", object: deleted ? object : withMetadata(previous, { resourceVersion }) };
}

export async function openWatch(call: Call, registry: Registry): Promise<Watch> {
  const { kind, storage, request } = call;
  validateListOptions(call);
  const selects = selectionOf(kind, request);
  const requested = requestedRevision(call);
  const { sendInitialEvents = requested === 0, allowWatchBookmarks, namespace } = request;
  if (sendInitialEvents) refuseFutureRevision(call, requested);
  const start = sendInitialEvents || requested === 0 ? (request.staleRevision ?? storage.revision) : requested;
  const snapshot = sendInitialEvents ? await snapshotAt(call, start) : [];
  let initial = selects ? snapshot.filter(selects) : snapshot;

  const bookmark = (revision: number, annotations?: Record<string, string>): WatchEvent<KubeObject> => {
    const { apiVersion, kind: kindName } = kind.resource;
    const metadata = { resourceVersion: String(revision), annotations };
    return { type: "BOOKMARK", object: { kind: kindName, apiVersion, metadata } as KubeObject };
  };
  let sendBookmark = () => {};

  function run(onEvent: Listener, signal: AbortSignal): Promise<void> {
    if (signal.aborted || registry.find(kind.resource) !== kind) return Promise.resolve();
    for (const object of initial) onEvent({ type: "ADDED", object });
    initial = [];
    if (request.sendInitialEvents && allowWatchBookmarks)
      onEvent(bookmark(start, { "k8s.io/initial-events-end": "true" }));

    const cleanups: (() => void)[] = [];
    return new Promise<void>((resolve, reject) => {
      // Conversion may call a webhook, and events must keep their order meanwhile.
      let converting = Promise.resolve();
      const inOrder = (step: () => void | Promise<void>) => {
        converting = converting.then(step).catch(reject);
      };
      let stop = () => {};
      const deliver = (change: StoredChange, served = change) => {
        try {
          const event = eventOf(served, selects);
          if (event) onEvent(event, change);
        } catch (error) {
          // This runs inside a commit, which one watcher's error must not break.
          stop();
          reject(error);
        }
      };
      const { storedAs } = kind;
      stop = storage.watch(storedResourceOf(kind), start, (change) => {
        if (namespace && change.object.metadata.namespace !== namespace) return;
        if (!storedAs) return deliver(change);
        inOrder(async () => {
          const previous = selects && change.previous ? await storedAs.fromStored(change.previous) : change.previous;
          deliver(change, { ...change, object: await storedAs.fromStored(change.object), previous });
        });
      });
      const end = () => {
        stop();
        inOrder(resolve);
      };
      sendBookmark = () => {
        const event = bookmark(Math.max(storage.revision, start));
        if (allowWatchBookmarks) storedAs ? inOrder(() => onEvent(event)) : onEvent(event);
      };
      signal.addEventListener("abort", end);
      cleanups.push(stop, registry.onRemoval(kind, end), () => signal.removeEventListener("abort", end));
    }).finally(() => {
      sendBookmark = () => {};
      for (const cleanup of cleanups) cleanup();
    });
  }

  return {
    initialCount: initial.length,
    openBacklog: (giveUp) => storage.memory.replaced.openBacklog(giveUp),
    run,
    sendBookmark: () => sendBookmark(),
  };
}
