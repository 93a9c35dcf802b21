import { realClock } from "../cluster/real-clock.ts";
import { sleep } from "../model/clock.ts";
import { type KubeObject, keyOf } from "../model/object.ts";
import { formatDuration } from "../model/time.ts";
import { copyOf } from "./copies.ts";
import type { Engine } from "./engine.ts";
import { nameIn } from "./kinds.ts";
import { millisecondsOf } from "./options.ts";
import type { WaitOptions } from "./types.ts";

const VIRTUAL_TIMEOUT = "10m";
/** Under the 5 s after which test runners give up, so that it is this timeout's message that is seen. */
const REAL_TIMEOUT = "4s";

export interface Wish<T> extends WaitOptions {
  readonly kind: string;
  readonly name: string;
  readonly test: "deleted" | ((object: T) => unknown);
  readonly windsClock: boolean;
}

export async function waitFor<T>(engine: Engine, wish: Wish<T>): Promise<T | undefined> {
  engine.requireRunning();
  const { kind, name, test, windsClock, timeout = windsClock ? VIRTUAL_TIMEOUT : REAL_TIMEOUT } = wish;
  const timeoutMs = millisecondsOf(timeout);
  const { resource, storedAs } = engine.kindNamed(kind, wish);
  const target = nameIn(resource, name, wish);
  const over = new AbortController();
  let outcome: { readonly object: T | undefined } | undefined;
  let [last, thrown]: [KubeObject | undefined, unknown] = [undefined, undefined];

  async function look(stored: KubeObject | undefined): Promise<void> {
    try {
      const object = stored && storedAs ? await storedAs.fromStored(stored) : stored;
      if (outcome) return;
      [last, thrown] = [object, undefined];
      const copy = copyOf<T | undefined>(object);
      if (test === "deleted" ? !object : copy && (await test(copy))) outcome ??= { object: copy };
    } catch (error) {
      // A test may be an assertion, or may reach into a status that is not there yet.
      thrown = error;
    }
    if (outcome) over.abort();
  }

  // Straight from the cache, so that no injected fault gets in the way.
  const { storage } = engine.parts;
  const kept = storedAs?.resource ?? resource;
  const unsubscribe = storage.watch(kept, storage.revision, ({ object, deleted }) => {
    if (keyOf(object.metadata) === keyOf(target)) void engine.clock.hold(look(deleted ? undefined : object));
  });
  engine.signal.addEventListener("abort", () => over.abort(), { signal: over.signal });
  try {
    await look(storage.get(kept, target));
    if (windsClock) await engine.clock.advance(timeoutMs, () => over.signal.aborted);
    else await sleep(realClock, timeoutMs, over.signal);
  } finally {
    over.abort();
    unsubscribe();
  }
  await engine.settling(() => {});
  if (outcome) return outcome.object;
  const { describe } = await import("./description.ts");
  const goal = test === "deleted" ? "was not deleted" : last ? "did not pass the test" : "did not appear";
  const waited = `${formatDuration(timeoutMs)} of ${windsClock ? "virtual" : "real"} time`;
  const headline = `${kind} ${keyOf(target)} ${goal} within ${waited}`;
  throw new Error(`${headline}\n${describe(storage, resource, target, last, thrown)}`, { cause: thrown });
}
