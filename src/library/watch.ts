import { EventEmitter, on } from "node:events";
import { checkOptions, selectionShape } from "./arguments.ts";
import { copyOf } from "./copies.ts";
import type { Engine } from "./engine.ts";
import { TEST_USER } from "./engine.ts";
import type { Selection, WatchEvent } from "./types.ts";

/** Starts at the call, not at the first `next()`, so that no write made in between is missed. */
export function watch<T>(
  engine: Engine,
  kindName: string,
  selection: Selection = {},
): AsyncIterableIterator<WatchEvent<T>> {
  engine.requireRunning();
  checkOptions(selection, selectionShape, "watch");
  const { namespace, labelSelector, fieldSelector } = selection;
  const kind = engine.kindNamed(kindName, selection);
  const { group, version, plural, namespaced } = kind.resource;
  const { api } = engine.parts;
  const emitter = new EventEmitter();
  const leaving = new AbortController();
  const events = on(emitter, "event", { close: ["end"] });
  const leave = () => leaving.abort();
  engine.signal.addEventListener("abort", leave, { signal: leaving.signal });
  // It can be dropped while it is still being opened.
  const forgetOpening = api.registry.onRemoval(kind, leave);
  const target = { group, version, plural, namespace: namespaced ? namespace : undefined };
  api
    .watch({ ...target, user: engine.user, fieldManager: TEST_USER, verb: "watch", labelSelector, fieldSelector })
    .then(({ run }) => {
      forgetOpening();
      return run((event) => emitter.emit("event", event), leaving.signal);
    })
    .then(
      () => emitter.emit("end"),
      (error) => emitter.listenerCount("error") > 0 && emitter.emit("error", error),
    )
    .finally(() => {
      forgetOpening();
      leave();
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
      leave();
      await events.return?.();
      return { done: true, value: undefined };
    },
  };
}
