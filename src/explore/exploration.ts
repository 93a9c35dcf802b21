import { UserError } from "../model/meta/errors.ts";
import { Confirmation, type Runner } from "./confirmation.ts";
import { type FaultFreeRun, Learning } from "./learning.ts";
import { Pacing } from "./pacing.ts";
import { Pool } from "./pool.ts";
import type { FaultType, Report } from "./report.ts";
import { OperatorFailure, Run, type Scenario } from "./run/run.ts";
import type { Trace } from "./run/trace.ts";
import { planTrials, whyNoPlaceFor } from "./trials/plan-trials.ts";
import { idOf, type Trial } from "./trials/trial.ts";
import { TrialRun, type Verdict } from "./trials/trial-run.ts";

export interface Progress {
  readonly phase: "learning" | "trying" | "confirming";
  readonly done: number;
  readonly total: number;
}

export interface ExplorationOptions {
  readonly faults: readonly FaultType[];
  /** The one fault to try, in place of all. */
  readonly replay: Trial | undefined;
  readonly jobs: number;
  onProgress(progress: Progress): void;
  onNote(message: string): void;
  /** Gets the operator's output in the run that confirms `replay`. */
  onOutput(text: string): void;
}

/** Learns from runs without a fault, tries each fault, and replays those that made a difference. */
export class Exploration {
  readonly #scenario: Scenario;
  readonly #options: ExplorationOptions;
  readonly #learning: Learning;
  #jobs: number;
  #phase: Progress["phase"] = "learning";
  #runs = 0;

  constructor(scenario: Scenario, options: ExplorationOptions) {
    this.#scenario = scenario;
    this.#options = options;
    this.#learning = new Learning(scenario, options.onNote);
    this.#jobs = options.jobs;
  }

  async run(): Promise<Report> {
    const { faults, replay } = this.#options;
    const trace = await this.#learn();
    const trials = replay ? [replay] : planTrials(trace, this.#scenario.steps, faults);
    const untried = faults.filter((fault) => !replay && !trials.some((trial) => trial.fault === fault));
    for (const fault of untried)
      this.#options.onNote(`the fault ${fault} is not tried, because ${whyNoPlaceFor[fault]}`);
    const counts = { planned: trials.length, tried: 0, notReached: 0, skipped: 0 };
    const [trying, confirming] = [this.#poolFor("trying"), this.#poolFor("confirming")];
    const confirmation = new Confirmation(this.#scenario, this.#learning, this.#runner, confirming);
    this.#phase = "trying";
    for (const trial of trials) {
      void trying.add(async () => {
        const verdict = await this.#runTrial(trial, this.#scenario);
        counts[verdict === "skipped" ? verdict : verdict === "not reached" ? "notReached" : "tried"]++;
        if (typeof verdict === "string") return;
        // Replays mostly wait, so they go beside the other runs, unless only one operator can run at a time.
        const confirmed = confirmation.add({ ...verdict, trial });
        if (this.#jobs === 1) await confirmed;
      });
    }
    await trying.finish().finally(() => {
      this.#phase = "confirming";
      this.#show("confirming", confirming);
      return confirming.finish();
    });
    const ids = trials.map(idOf);
    const findings = confirmation.findings().sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
    const { skipped, unconfirmed } = confirmation.counts;
    return { runs: this.#runs, findings, faults: { ...counts, skipped: counts.skipped + skipped, unconfirmed } };
  }

  /** Two runs wait out every silence. Two more come later, when values that follow the time have moved on. */
  async #learn(): Promise<Trace> {
    const { quietMs } = this.#scenario;
    const { onNote } = this.#options;
    const learning = this.#learning;
    const patient: FaultFreeRun[] = [];
    await this.#fillToTwo(patient, quietMs).catch((error) => {
      if (!(error instanceof OperatorFailure) || this.#jobs === 1 || patient.length === 0) throw error;
      onNote(`beside a second copy the operator ${error.problem}`);
      onNote("runs go one at a time, which is slower. If the operator listens on a port, switch that off");
      this.#jobs = 1;
      return this.#fillToTwo(patient, quietMs);
    });
    const denial = patient[0]?.trace.denial;
    if (denial) onNote(`the operator was refused: ${denial}`);
    if (patient.every(({ trace }) => trace.operatorWrites === 0))
      throw new UserError(
        "the operator wrote nothing, so there is nothing to explore: check the steps, or raise --quiet-after",
      );
    learning.add(patient);
    learning.add(await this.#fillToTwo([]));
    // One odd run in four may be chance that strikes often, so it takes more runs to leave it out.
    if (!learning.agrees) learning.add([...(await this.#fillToTwo([])), ...(await this.#fillToTwo([]))]);
    return learning.requireAgreement().trace;
  }

  async #fillToTwo(runs: FaultFreeRun[], silenceMs?: number): Promise<FaultFreeRun[]> {
    const pool = this.#poolFor("learning");
    for (let count = runs.length; count < 2; count++)
      void pool.add(async () => void runs.push(await this.#runFaultFree(() => silenceMs)));
    await pool.finish();
    return runs;
  }

  readonly #runner: Runner = {
    replay: (trial, patienceMs) => {
      const { replay, onOutput } = this.#options;
      return this.#runTrial(trial, { ...this.#scenario, onOutput: replay && onOutput }, patienceMs);
    },
    linger: (step, silenceMs) => this.#inTime(this.#runFaultFree((each) => (each === step ? silenceMs : undefined))),
  };

  async #runFaultFree(silenceMsOf: (step: number) => number | undefined): Promise<FaultFreeRun> {
    const run = await Run.use(this.#scenario, (run) => new Pacing(run, this.#learning).runFaultFree(silenceMsOf));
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

  #poolFor(phase: Progress["phase"]): Pool {
    return new Pool(this.#jobs, (pool) => this.#show(phase, pool));
  }

  #show(phase: Progress["phase"], { done, total }: Pool): void {
    if (phase === this.#phase) this.#options.onProgress({ phase, done, total });
  }
}
