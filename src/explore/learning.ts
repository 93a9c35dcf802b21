import assert from "node:assert";
import { UserError } from "../model/meta/errors.ts";
import type { ResourceId } from "../model/meta/resource.ts";
import { Baseline } from "./outcome/baseline.ts";
import type { Difference } from "./report.ts";
import type { Run, Scenario } from "./run/run.ts";
import { describeStep } from "./steps.ts";

/** An operator is too erratic to explore once this many runs, and this share of them, differ before their fault. */
const ERRATIC_RUNS_MIN = 3;
const ERRATIC_SHARE_MIN = 1 / 5;

export interface FaultFreeRun extends Pick<Run, "trace" | "steps"> {
  /** What the operator watches once it has started. */
  readonly firstWatches: readonly ResourceId[];
  /** The time between its passes if it polls, and otherwise 0. */
  readonly pollPeriodMs: number;
}

function disagreementError(disagreement: string): UserError {
  const advice =
    "The operator has a race, or needs a longer --quiet-after. To leave a kind or a field out, pass --ignore.";
  return new UserError(`runs without a fault disagree ${disagreement}\n${advice}`);
}

/** What fault-free runs teach: the outcome of each step, and whether they agree on it. */
export class Learning {
  baseline: Baseline;
  runs: readonly FaultFreeRun[] = [];
  readonly #scenario: Scenario;
  readonly #onNote: (message: string) => void;
  /** By step: the runs that took it before their fault, and how many of them differed. */
  readonly #beforeFaults: { all: number; differing: number }[] = [];

  constructor(scenario: Scenario, onNote: (message: string) => void) {
    this.#scenario = scenario;
    this.#onNote = onNote;
    this.baseline = this.#baselineOf([]);
  }

  add(runs: readonly FaultFreeRun[]): void {
    this.#use([...this.runs, ...runs]);
  }

  /** Until its fault, every run is a fault-free one. So these show the chance that a few runs can hide. */
  addStepBeforeFault(step: number, differences: readonly Difference[]): void {
    const tally = this.#beforeFaults[step] ?? { all: 0, differing: 0 };
    this.#beforeFaults[step] = tally;
    tally.all++;
    if (differences.length === 0) return;
    tally.differing++;
    if (tally.differing < Math.max(ERRATIC_RUNS_MIN, ERRATIC_SHARE_MIN * tally.all)) return;
    const lines = differences.map(({ message }) => message.replace("without the fault", "in other runs"));
    throw disagreementError(this.#describe(step, lines));
  }

  /**
   * Returns a typical run, or throws a `UserError` if the runs do not end each step with the same objects. A single run
   * that differs is left out, since a bug that a fault brings out may also show now and then by itself.
   */
  requireAgreement(): FaultFreeRun {
    const disagreement = this.#disagreementIn(this.baseline);
    if (disagreement) {
      const agreeing = this.runs
        .map((_, index) => this.runs.toSpliced(index, 1))
        .find((runs) => !this.#disagreementIn(this.#baselineOf(runs)));
      if (!agreeing) throw disagreementError(disagreement);
      this.#onNote(
        `the operator may have a race: one run without a fault is left out, because it differs ${disagreement}`,
      );
      this.#use(agreeing);
    }
    const [typical] = this.runs;
    assert(typical);
    return typical;
  }

  get agrees(): boolean {
    return !this.#disagreementIn(this.baseline);
  }

  #use(runs: readonly FaultFreeRun[]): void {
    this.runs = runs;
    this.baseline = this.#baselineOf(runs);
  }

  #baselineOf(runs: readonly FaultFreeRun[]): Baseline {
    const { origin, ignored } = this.#scenario;
    const writes = runs.map(({ trace }) => trace.writes);
    return new Baseline(origin.snapshot, writes, ignored);
  }

  #disagreementIn(baseline: Baseline): string | undefined {
    for (let step = 0; step <= this.#scenario.steps.length; step++) {
      const lines = baseline.disagreementsAfter(step);
      if (lines.length > 0) return this.#describe(step, lines);
    }
    return undefined;
  }

  #describe(step: number, lines: readonly string[]): string {
    return [`after ${describeStep(this.#scenario.steps, step)}:`, ...lines].join("\n  ");
  }
}
