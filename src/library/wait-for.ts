import { sleep } from "../model/interfaces/clock.ts";
import { UserError } from "../model/meta/errors.ts";
import { type KubeObject, keyOf } from "../model/meta/object.ts";
import { checkOptions, millisecondsOf, type OptionTypes } from "../model/meta/options.ts";
import { formatDuration } from "../model/values/time.ts";
import { realClock } from "../time/real-clock.ts";
import { checkName, objectNameOf, scopeOptionTypes } from "./arguments.ts";
import { copyOf } from "./copies.ts";
import type { Harness } from "./harness.ts";
import type { WaitOptions } from "./types.ts";

const VIRTUAL_TIMEOUT_MS = 600_000;
/** Test runners give up after 5 s. This is shorter, so that users see this timeout's message and not the runner's. */
const REAL_TIMEOUT_MS = 4_000;

const waitOptionTypes: OptionTypes<WaitOptions> = { ...scopeOptionTypes, timeout: "any" };

export interface WaitRequest<T> {
  readonly kind: string;
  readonly name: string;
  readonly test: "deleted" | ((object: T) => unknown);
  readonly options: WaitOptions | undefined;
  readonly advancesClock: boolean;
}

/** The calls of the user's test function that have not yet returned. */
type PendingTests = ReadonlySet<Promise<void>>;

/** Waits for the pending tests, and gives false if they take longer than the real-time limit. */
async function finishInTime(pendingTests: PendingTests, signal: AbortSignal): Promise<boolean> {
  if (pendingTests.size === 0 || signal.aborted) return true;
  const ended = new AbortController();
  const end = () => ended.abort();
  signal.addEventListener("abort", end, { signal: ended.signal });
  void Promise.all(pendingTests).then(end);
  await sleep(realClock, REAL_TIMEOUT_MS, ended.signal);
  const isInTime = ended.signal.aborted;
  end();
  return isInTime;
}

/**
 * Advances the clock one timer instant at a time, so that concurrent waits take turns, and virtual time stands still
 * while a test function runs.
 */
async function advanceUntil(
  { clock }: Harness,
  deadlineMs: number,
  pendingTests: PendingTests,
  signal: AbortSignal,
): Promise<void> {
  const cancel = clock.at(deadlineMs, () => {});
  try {
    do {
      let instants = 0;
      const stops = () => signal.aborted || pendingTests.size > 0 || clock.now() >= deadlineMs || instants++ > 0;
      await clock.advance(Number.POSITIVE_INFINITY, stops);
      if (!(await finishInTime(pendingTests, signal))) {
        throw new UserError(
          `the test of waitFor gave no answer within ${formatDuration(REAL_TIMEOUT_MS)} of real time`,
        );
      }
    } while (!signal.aborted && (clock.now() < deadlineMs || pendingTests.size > 0));
  } finally {
    cancel();
  }
}

export async function waitFor<T>(harness: Harness, request: WaitRequest<T>): Promise<T | undefined> {
  harness.requireRunning();
  const { kind, name, test, options, advancesClock } = request;
  checkName(name);
  checkOptions(options, waitOptionTypes, "waitFor");
  if (test !== "deleted" && typeof test !== "function") throw new UserError('the test is a function, or "deleted"');
  const timeoutMs = millisecondsOf(options?.timeout ?? (advancesClock ? VIRTUAL_TIMEOUT_MS : REAL_TIMEOUT_MS));
  const deadlineMs = advancesClock ? harness.clock.now() + timeoutMs : Number.POSITIVE_INFINITY;
  const { resource, storedAs } = harness.findKind(kind, options);
  const target = objectNameOf(resource, name, options);
  const finished = new AbortController();
  const pendingTests = new Set<Promise<void>>();
  let outcome: { readonly object: T | undefined } | undefined;
  let last: KubeObject | undefined;
  let thrown: unknown;

  async function runTest(stored: KubeObject | undefined): Promise<void> {
    try {
      // This always awaits, so that the test function, which may write, never runs inside the write that triggered it.
      const object = await (stored && storedAs ? storedAs.fromStored(stored) : stored);
      if (outcome) return;
      [last, thrown] = [object, undefined];
      const copy = copyOf<T | undefined>(object);
      if (test === "deleted" ? !object : copy && (await test(copy))) outcome ??= { object: copy };
    } catch (error) {
      // A test function that throws has not passed yet: it may be an assertion, or read a status that is not there yet.
      thrown = error;
    }
    if (outcome) finished.abort();
  }

  function startTest(stored: KubeObject | undefined): void {
    if (harness.clock.now() > deadlineMs) return;
    const pending = runTest(stored).finally(() => pendingTests.delete(pending));
    pendingTests.add(pending);
  }

  // The object is read from the cache and not through the API, so that injected faults do not affect the wait.
  const { storage } = harness.cluster;
  const storedResource = storedAs?.resource ?? resource;
  const unsubscribe = storage.watch(storedResource, storage.revision, ({ object, deleted }) => {
    if (keyOf(object.metadata) === keyOf(target)) startTest(deleted ? undefined : object);
  });
  harness.signal.addEventListener("abort", () => finished.abort(), { signal: finished.signal });
  try {
    startTest(storage.get(storedResource, target));
    if (advancesClock) await advanceUntil(harness, deadlineMs, pendingTests, finished.signal);
    else await sleep(realClock, timeoutMs, finished.signal);
  } finally {
    finished.abort();
    unsubscribe();
  }
  await harness.runAndSettle(() => {});
  if (outcome) return outcome.object;
  const { describeTimeout } = await import("./timeout-details.ts");
  const goal = test === "deleted" ? "was not deleted" : last ? "did not pass the test" : "did not appear";
  const waited = `${formatDuration(timeoutMs)} of ${advancesClock ? "virtual" : "real"} time`;
  const headline = `${kind} ${keyOf(target)} ${goal} within ${waited}`;
  const details = describeTimeout(storage, { resource, target, object: last, thrown, nowMs: harness.clock.now() });
  throw new Error(`${headline}\n${details}`, { cause: thrown });
}
