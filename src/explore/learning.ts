import { UserError } from "../model/meta/errors.ts";
import { keyOf } from "../model/meta/object.ts";
import type { ResourceId } from "../model/meta/resource.ts";
import { Baseline } from "./outcome/baseline.ts";
import type { Difference } from "./report.ts";
import { Run, type Scenario } from "./run/run.ts";
import { isByOperator, type Trace } from "./run/trace.ts";
import { describeStep } from "./steps.ts";

/** The silence that ends a step whose outcome is as expected, and the least that does so after a fault. */
const BRIEF_MS = 100;
const AFTER_FAULT_MS_MIN = 400;
const FAULT_FREE_WRITES_MAX = 1_000;

export interface FaultFreeRun extends Pick<Run, "trace" | "steps"> {
  /** What the operator watches once it has started. */
  readonly firstWatches: readonly ResourceId[];
}

export interface SettleOptions {
  readonly patienceMs: number;
  readonly restartsMax: number;
  readonly isAfterFault?: boolean;
  readonly unseenStep?: number | undefined;
  readonly awaitedWatch?: ResourceId | undefined;
}

function restlessnessIn({ writes }: Trace): Difference {
  const { object } = writes.findLast(isByOperator) ?? writes.at(-1) ?? {};
  const last = object ? `: ${object.kind} ${keyOf(object.metadata)} is written again and again` : "";
  return { type: "restless", message: `The operator never goes quiet${last}` };
}

/** What fault-free runs teach: the outcome of each step, and how the operator gets there. */
export class Learning {
  baseline: Baseline;
  readonly #scenario: Scenario;
  readonly #ignored: readonly string[];
  readonly #onNote: (message: string) => void;
  #runs: readonly FaultFreeRun[] = [];

  constructor(scenario: Scenario, ignored: readonly string[], onNote: (message: string) => void) {
    this.#scenario = scenario;
    this.#ignored = ignored;
    this.#onNote = onNote;
    this.baseline = this.#baselineOf([]);
  }

  /** Makes a run without a fault. `silenceMsOf` gives the silence that must follow a step, even if it goes as expected. */
  runFaultFree(silenceMsOf: (step: number) => number | undefined): Promise<FaultFreeRun> {
    const { steps, quietMs } = this.#scenario;
    return Run.use(this.#scenario, async (run) => {
      const { trace } = run;
      let firstWatches: ResourceId[] = [];
      for (let step = 0; step <= steps.length; step++) {
        await run.performStep(step);
        const silenceMs = silenceMsOf(step);
        const isDone = silenceMs === undefined ? this.#isAsExpected(run) : undefined;
        const limits = { writesMax: FAULT_FREE_WRITES_MAX, restartsMax: 0 };
        const waited = await run.wait({ patienceMs: silenceMs ?? quietMs, shortMs: BRIEF_MS, isDone, ...limits });
        if (waited === "restless")
          throw new UserError(
            `${restlessnessIn(trace).message}, after ${describeStep(steps, step)} and without a fault`,
          );
        if (step === 0) firstWatches = [...trace.watched];
      }
      return { trace, steps: run.steps, firstWatches };
    });
  }

  add(runs: readonly FaultFreeRun[]): void {
    this.#use([...this.#runs, ...runs]);
  }

  /**
   * Returns a typical run, or throws a `UserError` if the runs do not end each step with the same objects. A single run
   * that differs is left out, since a bug that a fault brings out may also show now and then by itself.
   */
  requireAgreement(): FaultFreeRun {
    const disagreement = this.#disagreementIn(this.baseline);
    const agreeing = disagreement
      ? this.#runs
          .map((_, index) => this.#runs.toSpliced(index, 1))
          .find((runs) => !this.#disagreementIn(this.#baselineOf(runs)))
      : this.#runs;
    if (!agreeing?.[0]) {
      const advice =
        "The operator has a race, or needs a longer --quiet-after. To leave a kind out, pass --ignore KIND.";
      throw new UserError(`runs without a fault disagree ${disagreement}\n${advice}`);
    }
    if (disagreement) {
      this.#onNote(
        `the operator may have a race: one run without a fault is left out, because it differs ${disagreement}`,
      );
      this.#use(agreeing);
    }
    return agreeing[0];
  }

  /** Waits until a run is as the fault-free ones were after this step, or stays otherwise. Returns how it differs. */
  async settle(
    run: Run,
    { patienceMs, restartsMax, isAfterFault, awaitedWatch, unseenStep }: SettleOptions,
  ): Promise<Difference[]> {
    const { trace } = run;
    const shortMs = isAfterFault ? this.#reactionMsIn(trace.step) : BRIEF_MS;
    const isAsExpected = this.#isAsExpected(run, unseenStep);
    const isDone = () => (!awaitedWatch || trace.isWatching(awaitedWatch)) && isAsExpected();
    // To recover, the operator may have to do all its work so far again, several times over.
    const writesMax = 30 + 4 * this.#usualWritesUpTo(trace.step);
    const waited = await run.wait({ patienceMs, shortMs, isDone, restartsMax, writesMax });
    return waited === "quiet"
      ? this.baseline.differencesAfter(trace.step, trace.writes, unseenStep)
      : [restlessnessIn(trace)];
  }

  /** Waits until the operator has reacted, while a fault keeps it from finishing. */
  async pause(run: Run, restartsMax: number): Promise<void> {
    const { step } = run.trace;
    // An operator may well loop meanwhile, as when it makes a child again and again for an owner that has gone.
    const limits = { restartsMax, writesMax: 5 + 2 * this.#usualWritesUpTo(step) };
    const isDone = () => this.#hasStarted(run);
    await run.wait({ patienceMs: this.#scenario.quietMs, shortMs: this.#reactionMsIn(step), isDone, ...limits });
  }

  #use(runs: readonly FaultFreeRun[]): void {
    this.#runs = runs;
    this.baseline = this.#baselineOf(runs);
  }

  #baselineOf(runs: readonly FaultFreeRun[]): Baseline {
    return new Baseline(
      this.#scenario.origin.snapshot,
      runs.map(({ trace }) => trace.writes),
      this.#ignored,
    );
  }

  #disagreementIn(baseline: Baseline): string | undefined {
    const { steps } = this.#scenario;
    for (let step = 0; step <= steps.length; step++) {
      const lines = baseline.disagreementsAfter(step);
      if (lines.length > 0) return [`after ${describeStep(steps, step)}:`, ...lines].join("\n  ");
    }
    return undefined;
  }

  #isAsExpected(run: Run, unseenStep?: number): () => boolean {
    const { trace } = run;
    let differsAt: number | undefined;
    return () => {
      if (differsAt === trace.writes.length || !this.#hasStarted(run)) return false;
      if (this.baseline.differencesAfter(trace.step, trace.writes, unseenStep).length === 0) return true;
      differsAt = trace.writes.length;
      return false;
    };
  }

  #hasStarted({ trace }: Run): boolean {
    return this.#runs[0]?.firstWatches.every((resource) => trace.isWatching(resource)) ?? false;
  }

  #reactionMsIn(step: number): number {
    const pausesMs = this.#runs.map(({ steps }) => steps[step]?.longestPauseMs ?? 0);
    return Math.min(Math.max(AFTER_FAULT_MS_MIN, 1.5 * Math.max(...pausesMs)), this.#scenario.quietMs);
  }

  #usualWritesUpTo(step: number): number {
    const usual = this.#runs.map(
      ({ trace }) => trace.writes.filter((write) => write.step <= step && write.request).length,
    );
    return Math.max(...usual);
  }
}
