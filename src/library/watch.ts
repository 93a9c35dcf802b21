import { EventEmitter, on } from "node:events";
import { checkOptions } from "../model/meta/options.ts";
import { selectionOptionTypes } from "./arguments.ts";
import { copyOf } from "./copies.ts";
import type { Harness } from "./harness.ts";
import { TEST_USER } from "./harness.ts";
import type { Selection, WatchEvent } from "./types.ts";

/** The watch starts at this call and not at the first `next()`, so that it misses no write in between. */
export function watch<T>(
  harness: Harness,
  kindName: string,
  selection: Selection = {},
): AsyncIterableIterator<WatchEvent<T>> {
  harness.requireRunning();
  checkOptions(selection, selectionOptionTypes, "watch");
  const { namespace, labelSelector, fieldSelector } = selection;
  const kind = harness.findKind(kindName, selection);
  const { group, version, plural, namespaced } = kind.resource;
  const { api } = harness.cluster;
  const emitter = new EventEmitter();
  const stopping = new AbortController();
  const events = on(emitter, "event", { close: ["end"] });
  const stop = () => stopping.abort();
  harness.signal.addEventListener("abort", stop, { signal: stopping.signal });
  // A `drop` fault must also end a watch that is still being opened.
  const cancelRemovalListener = api.registry.onRemoval(kind, stop);
  const target = { group, version, plural, namespace: namespaced ? namespace : undefined };
  api
    .watch({ ...target, user: harness.user, fieldManager: TEST_USER, verb: "watch", labelSelector, fieldSelector })
    .then(({ run }) => {
      cancelRemovalListener();
      return run((event) => emitter.emit("event", event), stopping.signal);
    })
    .then(
      () => emitter.emit("end"),
      (error) => emitter.listenerCount("error") > 0 && emitter.emit("error", error),
    )
    .finally(() => {
      cancelRemovalListener();
      stop();
    });
  return {
    [Symbol.asyncIterator]() {
      return this;
    },
    async next() {
      const { done, value } = await events.next();
      return done ? { done, value: undefined } : { done: false, value: copyOf(value[0]) };
    },
    async return() {
      stop();
      await events.return?.();
      return { done: true, value: undefined };
    },
  };
}
