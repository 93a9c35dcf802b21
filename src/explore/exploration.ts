import pLimit, { type LimitFunction } from "p-limit";
import { UserError } from "../model/meta/errors.ts";
import { type FaultFreeRun, Learning } from "./learning.ts";
import type { Difference, FaultType, Finding, Report } from "./report.ts";
import { OperatorFailure, Run, type Scenario } from "./run/run.ts";
import { interleaved, planTrials } from "./trials/plan-trials.ts";
import { describeTrial, idOf, type Trial, unseenStepOf } from "./trials/trial.ts";
import { type Deviation, TrialRun, type Verdict } from "./trials/trial-run.ts";

/** A replay waits this many times `quietMs` for the operator to mend a difference. */
const REPLAY_PATIENCE = 6;
/** Once there is something to replay, this share of the time budget is kept for it. */
const REPLAY_SHARE = 0.3;

export interface Progress {
  readonly phase: "learning" | "trying" | "confirming";
  readonly done: number;
  readonly total: number;
}

export interface ExplorationOptions {
  readonly faults: readonly FaultType[];
  /** The one fault to try, in place of all. */
  readonly replay: Trial | undefined;
  readonly ignored: readonly string[];
  readonly jobs: number;
  /** The share of the time budget that is left. The scenario's signal aborts when none is. */
  budgetLeft(): number;
  onProgress(progress: Progress): void;
  onNote(message: string): void;
  /** Gets the operator's output in the run of `replay`. */
  onOutput(text: string): void;
}

/** The operator went on after a silence that was taken for the end of its work. */
export class QuietTooShort extends Error {
  readonly pauseMs: number;

  constructor(pauseMs: number) {
    super("the operator pauses for longer than --quiet-after");
    this.pauseMs = pauseMs;
  }
}

interface Suspect extends Deviation {
  readonly trial: Trial;
}

/** Names differ between the runs that show one bug, so they are left out. */
const symptomOf = ({ type, object, field }: Difference) => [type, object?.kind, field].join();
const groupOf = ({ trial, differences }: Suspect) =>
  [trial.fault, ...new Set(differences.map(symptomOf).sort())].join();

/** Learns from runs without a fault, tries each fault, and replays those that made a difference. */
export class Exploration {
  readonly #scenario: Scenario;
  readonly #options: ExplorationOptions;
  readonly #learning: Learning;
  readonly #limit: LimitFunction;
  readonly #counts = { planned: 0, tried: 0, notReached: 0, skipped: 0, unconfirmed: 0 };
  #runs = 0;

  constructor(scenario: Scenario, options: ExplorationOptions) {
    this.#scenario = scenario;
    this.#options = options;
    this.#learning = new Learning(scenario, options.ignored);
    this.#limit = pLimit(options.jobs);
  }

  async run(): Promise<Report> {
    const { faults, replay } = this.#options;
    const { trace } = await this.#learn();
    const trials = replay ? [replay] : planTrials(trace, this.#scenario.steps, faults);
    this.#counts.planned = trials.length;
    const findings = await this.#confirm(await this.#try(trials));
    return { runs: this.#runs, findings, faults: this.#counts };
  }

  /** Two runs wait out every silence. Two more come later, when values that follow the time have moved on. */
  async #learn(): Promise<FaultFreeRun> {
    const learning = this.#learning;
    const twice = (silenceMs?: number) =>
      this.#inParallel(
        "learning",
        [0, 1].map(() => () => this.#runFaultFree(() => silenceMs)),
      );
    const patient = await twice(this.#scenario.quietMs).catch(async (error) => {
      if (!(error instanceof OperatorFailure) || this.#limit.concurrency === 1 || this.#runs === 0) throw error;
      this.#options.onNote(
        `runs go one at a time, which is slower, because beside a second copy the operator ${error.problem}. If it listens on a port, switch that off`,
      );
      this.#limit.concurrency = 1;
      return twice(this.#scenario.quietMs);
    });
    const [first] = patient;
    const denial = first?.trace.denial;
    if (denial) this.#options.onNote(`the operator was refused: ${denial}`);
    if (!first?.trace.operatorWrites)
      throw new UserError(
        "the operator wrote nothing, so there is nothing to explore: check the steps, or raise --quiet-after",
      );
    learning.add(patient);
    learning.add(await twice());
    return first;
  }

  async #try(trials: readonly Trial[]): Promise<Suspect[]> {
    let hasSuspect = false;
    const tryOne = async (trial: Trial) => {
      const isOutOfTime = hasSuspect && this.#options.budgetLeft() < REPLAY_SHARE;
      const verdict = isOutOfTime ? "skipped" : await this.#runTrial(trial, this.#scenario);
      this.#counts[verdict === "skipped" ? verdict : verdict === "not reached" ? "notReached" : "tried"]++;
      if (typeof verdict === "string") return [];
      hasSuspect = true;
      return [{ ...verdict, trial }];
    };
    return (
      await this.#inParallel(
        "trying",
        trials.map((trial) => () => tryOne(trial)),
      )
    ).flat();
  }

  /**
   * Replays suspects until one of each group repeats itself. Beside them, a fault-free run waits as long after the same
   * step, because a difference may be no more than work that the operator had yet to do.
   */
  async #confirm(suspects: readonly Suspect[]): Promise<Finding[]> {
    const patienceMs = REPLAY_PATIENCE * this.#scenario.quietMs;
    const controls = new Map<number, FaultFreeRun | "skipped">();
    const repeated = new Map<string, Suspect>();
    const control = (step: number) => async () => {
      controls.set(step, await this.#inTime(this.#runFaultFree((each) => (each === step ? patienceMs : undefined))));
    };
    const replay = (suspect: Suspect) => async () => {
      const group = groupOf(suspect);
      if (repeated.has(group)) return;
      const onOutput = this.#options.replay && this.#options.onOutput;
      const verdict = await this.#runTrial(suspect.trial, { ...this.#scenario, onOutput }, patienceMs);
      const symptoms = suspect.differences.map(symptomOf);
      const isRepeated =
        typeof verdict === "object" &&
        verdict.step === suspect.step &&
        verdict.differences.some((each) => symptoms.includes(symptomOf(each)));
      if (!isRepeated) this.#counts[verdict === "skipped" ? verdict : "unconfirmed"]++;
      else if (!repeated.has(group)) repeated.set(group, { ...verdict, trial: suspect.trial });
    };
    const groups = [...new Set(suspects.map(groupOf))];
    const inTurn = interleaved(groups.map((group) => suspects.filter((each) => groupOf(each) === group)));
    const steps = [...new Set(suspects.map(({ step }) => step))];
    await this.#inParallel("confirming", [...steps.map(control), ...inTurn.map(replay)]);

    for (const [step, run] of controls) if (run !== "skipped") this.#learnFromControl(step, run);
    return groups.flatMap((group) => {
      const suspect = repeated.get(group);
      if (!suspect) return [];
      const hasControl = controls.get(suspect.step) !== "skipped";
      const finding = hasControl ? this.#findingOf(suspect) : undefined;
      if (!finding) this.#counts[hasControl ? "unconfirmed" : "skipped"]++;
      return finding ?? [];
    });
  }

  #learnFromControl(step: number, run: FaultFreeRun): void {
    const pauseMs = run.steps[step]?.longestPauseMs ?? 0;
    const differs = this.#learning.baseline.differencesAfter(step, run.trace.writes).length > 0;
    if (differs && pauseMs >= this.#scenario.quietMs) throw new QuietTooShort(pauseMs);
    this.#learning.add([run]);
  }

  /** Judges a replay again, now that more fault-free runs may have shown that a value varies by itself. */
  #findingOf({ trial, step, writes, timeline, differences: before }: Suspect): Finding | undefined {
    const isAboutObjects = before.some(({ object }) => object);
    const differences = isAboutObjects
      ? this.#learning.baseline.differencesAfter(step, writes, unseenStepOf(trial))
      : before;
    if (differences.length === 0) return undefined;
    const description = describeTrial(trial, this.#scenario.steps);
    return { fault: trial.fault, description, step, differences, writes: timeline.entries, id: idOf(trial) };
  }

  async #runFaultFree(silenceMsOf: (step: number) => number | undefined): Promise<FaultFreeRun> {
    const run = await this.#learning.runFaultFree(silenceMsOf);
    this.#runs++;
    return run;
  }

  #runTrial(trial: Trial, scenario: Scenario, patienceMs = scenario.quietMs): Promise<Verdict | "skipped"> {
    const running = Run.use(scenario, async (run) => {
      const verdict = await new TrialRun(run, trial, this.#learning, patienceMs).perform();
      this.#runs++;
      return verdict;
    });
    return this.#inTime(running);
  }

  #inTime<T>(running: Promise<T>): Promise<T | "skipped"> {
    return running.catch((error) => {
      if (this.#scenario.signal.aborted) return "skipped";
      throw error;
    });
  }

  /** If a task fails, those under way still end before this rejects, so that no process is left. */
  async #inParallel<T>(phase: Progress["phase"], tasks: readonly (() => Promise<T>)[]): Promise<T[]> {
    let done = 0;
    let failure: { readonly error: unknown } | undefined;
    const report = () => this.#options.onProgress({ phase, done, total: tasks.length });
    report();
    const results: T[] = [];
    const perform = async (task: () => Promise<T>, index: number) => {
      try {
        if (!failure) results[index] = await task();
      } catch (error) {
        failure ??= { error };
      }
      done++;
      report();
    };
    await Promise.all(tasks.map((task, index) => this.#limit(perform, task, index)));
    if (failure) throw failure.error;
    return results;
  }
}
