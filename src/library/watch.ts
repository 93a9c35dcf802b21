import { EventEmitter, on } from "node:events";
import { copyOf } from "./copies.ts";
import type { Engine } from "./engine.ts";
import type { Selection, WatchEvent } from "./types.ts";

/** Starts at the call, not at the first `next()`, so that no write made in between is missed. */
export function watch<T>(
  engine: Engine,
  kind: string,
  selection: Selection = {},
): AsyncIterableIterator<WatchEvent<T>> {
  engine.requireRunning();
  const { namespace, labelSelector, fieldSelector } = selection;
  const { resource } = engine.kindNamed(kind, selection);
  const [emitter, leaving] = [new EventEmitter(), new AbortController()];
  const events = on(emitter, "event", { close: ["end"] });
  const leave = () => leaving.abort();
  engine.signal.addEventListener("abort", leave, { signal: leaving.signal });
  engine.client
    .watch(resource, { namespace, labelSelector, fieldSelector, signal: leaving.signal }, (event) =>
      emitter.emit("event", event),
    )
    .then(
      () => emitter.emit("end"),
      (error) => emitter.listenerCount("error") > 0 && emitter.emit("error", error),
    )
    .finally(leave);
  return {
    [Symbol.asyncIterator]() {
      return this;
    },
    async next() {
      const { done, value } = await events.next();
      return done ? { done, value: undefined } : { done: false, value: copyOf(value[0]) };
    },
    async return() {
      leave();
      await events.return?.();
      return { done: true, value: undefined };
    },
  };
}
