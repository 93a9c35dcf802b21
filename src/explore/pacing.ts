import { UserError } from "../model/meta/errors.ts";
import { keyOf } from "../model/meta/object.ts";
import type { ResourceId } from "../model/meta/resource.ts";
import type { FaultFreeRun, Learning } from "./learning.ts";
import type { Difference } from "./report.ts";
import { changedFields } from "./run/heartbeats.ts";
import type { Run } from "./run/run.ts";
import { isByOperator, type Trace } from "./run/trace.ts";
import { describeStep } from "./steps.ts";

/** The silence that ends a step whose outcome is as expected, and the least that does so after a fault. */
const BRIEF_MS = 100;
const AFTER_FAULT_MS_MIN = 400;
/** A wait is this many times as long as the pause that it must outlast. */
export const MARGIN = 1.5;
/** An operator that polls is given this many times `quietMs` to ask again. */
const POLL_PERIOD_LIMIT = 30;
const faultFreeLimits = { writesMax: 1_000, restartsMax: 0 };
/** As a kubelet would, a run with a fault starts an operator again that exits on an error. */
const RESTARTS_MAX = 5;

/** The operator went on after a silence that was taken for the end of its work. */
export class QuietTooShort extends Error {
  readonly pauseMs: number;

  constructor(pauseMs: number) {
    super("the operator pauses for longer than --quiet-after");
    this.pauseMs = pauseMs;
  }
}

export interface SettleOptions {
  readonly patienceMs: number;
  readonly unseenStep: number | undefined;
  /** Present right after a fault. Until it holds, a state that is as expected proves nothing. */
  readonly hasRecovered?: (() => boolean) | undefined;
}

const lastWriteIn = ({ writes }: Trace) => writes.findLast(isByOperator) ?? writes.at(-1);

function restlessnessIn(trace: Trace): Difference {
  const { object } = lastWriteIn(trace) ?? {};
  const last = object ? `: ${object.kind} ${keyOf(object.metadata)} is written again and again` : "";
  return { type: "restless", message: `The operator never goes quiet${last}` };
}

function restlessError({ trace, scenario }: Run): UserError {
  const { object, previous } = lastWriteIn(trace) ?? {};
  const fields =
    object && previous ? changedFields(previous, object).map(({ field }) => `${object.kind}.${field}`) : [];
  const advice =
    fields.length > 0 ? `\nIf it is meant to keep changing ${fields.join(" and ")}, pass that to --ignore.` : "";
  const step = describeStep(scenario.steps, trace.step);
  return new UserError(`${restlessnessIn(trace).message}, after ${step} and without a fault${advice}`);
}

/** Decides how long one run waits for its operator: briefly where it is as the fault-free runs were, and otherwise long. */
export class Pacing {
  readonly #run: Run;
  readonly #learning: Learning;

  constructor(run: Run, learning: Learning) {
    this.#run = run;
    this.#learning = learning;
  }

  /** Takes all steps. `silenceMsOf` gives the silence that must follow a step, even if it goes as expected. */
  async runFaultFree(silenceMsOf: (step: number) => number | undefined): Promise<FaultFreeRun> {
    const run = this.#run;
    const { trace, steps, scenario } = run;
    let firstWatches: ResourceId[] = [];
    let pollPeriodMs = 0;
    for (let step = 0; step <= scenario.steps.length; step++) {
      await run.performStep(step);
      const silenceMs = silenceMsOf(step);
      const isDone = silenceMs === undefined ? this.#isAsExpected() : undefined;
      const patienceMs = silenceMs ?? scenario.quietMs;
      const waited = await run.wait({ patienceMs, shortMs: BRIEF_MS, isDone, ...faultFreeLimits });
      if (waited === "restless") throw restlessError(run);
      if (step > 0) continue;
      if (this.#learning.runs.length === 0) pollPeriodMs = await this.#measurePollPeriod();
      firstWatches = [...trace.watched];
    }
    return { trace, steps, firstWatches, pollPeriodMs };
  }

  /** Waits until the run is as the fault-free ones were after this step, or stays otherwise. Returns how it differs. */
  async settle({ patienceMs, unseenStep, hasRecovered }: SettleOptions): Promise<Difference[]> {
    const { trace } = this.#run;
    const shortMs = hasRecovered ? this.#reactionMs : BRIEF_MS;
    const isAsExpected = this.#isAsExpected(unseenStep);
    const isDone = () => (hasRecovered?.() ?? true) && isAsExpected();
    // To recover, the operator may have to do all its work so far again, several times over.
    const limits = { restartsMax: RESTARTS_MAX, writesMax: 30 + 4 * this.#usualWrites };
    if ((await this.#run.wait({ patienceMs, shortMs, isDone, ...limits })) === "restless")
      return [restlessnessIn(trace)];
    return isAsExpected() ? [] : this.#learning.baseline.differencesAfter(trace.step, trace.writes, unseenStep);
  }

  /** Waits until the operator has reacted, while a fault keeps it from finishing. */
  async pause(): Promise<void> {
    // An operator may well loop meanwhile, as when it makes a child again and again for an owner that has gone.
    const limits = { restartsMax: RESTARTS_MAX, writesMax: 5 + 2 * this.#usualWrites };
    const isDone = () => this.#isInformed;
    await this.#run.wait({ patienceMs: this.#run.scenario.quietMs, shortMs: this.#reactionMs, isDone, ...limits });
  }

  async #measurePollPeriod(): Promise<number> {
    const { trace, scenario } = this.#run;
    const { requests } = trace.gaps;
    const isDone = () => !trace.isPolling || trace.gaps.requests > requests;
    const patienceMs = POLL_PERIOD_LIMIT * scenario.quietMs;
    if (!isDone()) await this.#run.wait({ patienceMs, shortMs: 0, isDone, ...faultFreeLimits });
    if (!trace.isPolling) return 0;
    if (MARGIN * trace.gaps.longestMs > scenario.quietMs) throw new QuietTooShort(trace.gaps.longestMs);
    return trace.gaps.longestMs;
  }

  /** The function compares again only after a new write. */
  #isAsExpected(unseenStep?: number): () => boolean {
    const { trace } = this.#run;
    let last: { readonly writes: number; readonly isSame: boolean } | undefined;
    return () => {
      if (!this.#isInformed) return false;
      if (last?.writes !== trace.writes.length) {
        const differences = this.#learning.baseline.differencesAfter(trace.step, trace.writes, unseenStep);
        last = { writes: trace.writes.length, isSame: differences.length === 0 };
      }
      return last.isSame;
    };
  }

  /** Whether the operator has had its chance to see the cluster as it is: it watches, or has begun another pass. */
  get #isInformed(): boolean {
    const { trace } = this.#run;
    const [learnt] = this.#learning.runs;
    if (!learnt) return false;
    return (
      learnt.firstWatches.every((resource) => trace.isWatching(resource)) &&
      trace.gaps.longestSinceWriteMs >= learnt.pollPeriodMs / 2
    );
  }

  get #reactionMs(): number {
    const pauseMs = this.#mostOf(({ steps }) => steps[this.#run.trace.step]?.longestPauseMs ?? 0);
    return Math.max(AFTER_FAULT_MS_MIN, Math.min(MARGIN * pauseMs, this.#run.scenario.quietMs));
  }

  /** The operator's writes up to the end of this step. */
  get #usualWrites(): number {
    const { step } = this.#run.trace;
    return this.#mostOf(({ trace }) => trace.writes.filter((write) => write.step <= step && write.request).length);
  }

  #mostOf(measure: (run: FaultFreeRun) => number): number {
    return Math.max(0, ...this.#learning.runs.map(measure));
  }
}
