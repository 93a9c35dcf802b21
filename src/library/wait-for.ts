import { sleep } from "../model/interfaces/clock.ts";
import { UserError } from "../model/meta/errors.ts";
import { type KubeObject, keyOf } from "../model/meta/object.ts";
import { formatDuration } from "../model/values/time.ts";
import { realClock } from "../time/real-clock.ts";
import { checkName, checkOptions, type Shape, scopeShape } from "./arguments.ts";
import { copyOf } from "./copies.ts";
import type { Engine } from "./engine.ts";
import { nameIn } from "./kinds.ts";
import { millisecondsOf } from "./options.ts";
import type { WaitOptions } from "./types.ts";

const VIRTUAL_TIMEOUT_MS = 600_000;
/** Under the 5 s after which test runners give up, so that it is this timeout's message that is seen. */
const REAL_TIMEOUT_MS = 4_000;

const waitShape: Shape<WaitOptions> = { ...scopeShape, timeout: "any" };

export interface Wish<T> {
  readonly kind: string;
  readonly name: string;
  readonly test: "deleted" | ((object: T) => unknown);
  readonly options: WaitOptions | undefined;
  readonly windsClock: boolean;
}

/** Tests of the object that have not yet answered. */
type Looks = ReadonlySet<Promise<void>>;

/** Says whether they answered in good time. */
async function answered(looks: Looks, signal: AbortSignal): Promise<boolean> {
  if (looks.size === 0 || signal.aborted) return true;
  const ended = new AbortController();
  const end = () => ended.abort();
  signal.addEventListener("abort", end, { signal: ended.signal });
  void Promise.all(looks).then(end);
  await sleep(realClock, REAL_TIMEOUT_MS, ended.signal);
  const isInTime = ended.signal.aborted;
  end();
  return isInTime;
}

/** One instant at a time, so that waits side by side take turns, and time stands still while a test is under way. */
async function windUntil({ clock }: Engine, deadlineMs: number, looks: Looks, signal: AbortSignal): Promise<void> {
  const cancel = clock.at(deadlineMs, () => {});
  try {
    do {
      let instants = 0;
      const stops = () => signal.aborted || looks.size > 0 || clock.now() >= deadlineMs || instants++ > 0;
      await clock.advance(Number.POSITIVE_INFINITY, stops);
      if (!(await answered(looks, signal))) {
        throw new UserError(
          `the test of waitFor gave no answer within ${formatDuration(REAL_TIMEOUT_MS)} of real time`,
        );
      }
    } while (!signal.aborted && (clock.now() < deadlineMs || looks.size > 0));
  } finally {
    cancel();
  }
}

export async function waitFor<T>(engine: Engine, wish: Wish<T>): Promise<T | undefined> {
  engine.requireRunning();
  const { kind, name, test, options, windsClock } = wish;
  checkName(name);
  checkOptions(options, waitShape, "waitFor");
  if (test !== "deleted" && typeof test !== "function") throw new UserError('the test is a function, or "deleted"');
  const timeoutMs = millisecondsOf(options?.timeout ?? (windsClock ? VIRTUAL_TIMEOUT_MS : REAL_TIMEOUT_MS));
  const deadlineMs = windsClock ? engine.clock.now() + timeoutMs : Number.POSITIVE_INFINITY;
  const { resource, storedAs } = engine.kindNamed(kind, options);
  const target = nameIn(resource, name, options);
  const over = new AbortController();
  const looks = new Set<Promise<void>>();
  let outcome: { readonly object: T | undefined } | undefined;
  let last: KubeObject | undefined;
  let thrown: unknown;

  async function judge(stored: KubeObject | undefined): Promise<void> {
    try {
      // Never from within the write, since a test may write too.
      const object = await (stored && storedAs ? storedAs.fromStored(stored) : stored);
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

  function look(stored: KubeObject | undefined): void {
    if (engine.clock.now() > deadlineMs) return;
    const looking = judge(stored).finally(() => looks.delete(looking));
    looks.add(looking);
  }

  // Straight from the cache, so that no injected fault gets in the way.
  const { storage } = engine.parts;
  const kept = storedAs?.resource ?? resource;
  const unsubscribe = storage.watch(kept, storage.revision, ({ object, deleted }) => {
    if (keyOf(object.metadata) === keyOf(target)) look(deleted ? undefined : object);
  });
  engine.signal.addEventListener("abort", () => over.abort(), { signal: over.signal });
  try {
    look(storage.get(kept, target));
    if (windsClock) await windUntil(engine, deadlineMs, looks, over.signal);
    else await sleep(realClock, timeoutMs, over.signal);
  } finally {
    over.abort();
    unsubscribe();
  }
  await engine.settling(() => {});
  if (outcome) return outcome.object;
  const { describeTimeout } = await import("./timeout-details.ts");
  const goal = test === "deleted" ? "was not deleted" : last ? "did not pass the test" : "did not appear";
  const waited = `${formatDuration(timeoutMs)} of ${windsClock ? "virtual" : "real"} time`;
  const headline = `${kind} ${keyOf(target)} ${goal} within ${waited}`;
  const details = describeTimeout(storage, { resource, target, object: last, thrown, nowMs: engine.clock.now() });
  throw new Error(`${headline}\n${details}`, { cause: thrown });
}
