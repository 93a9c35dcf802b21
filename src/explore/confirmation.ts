import type { FaultFreeRun, Learning } from "./learning.ts";
import { QuietTooShort } from "./pacing.ts";
import type { Pool } from "./pool.ts";
import type { Difference, Finding } from "./report.ts";
import type { Scenario } from "./run/run.ts";
import { describeTrial, idOf, type Trial, unseenStepOf } from "./trials/trial.ts";
import type { Deviation, Verdict } from "./trials/trial-run.ts";

/** A replay waits this many times `quietMs` for the operator to mend a difference. */
const PATIENCE = 6;

export interface Suspect extends Deviation {
  readonly trial: Trial;
}

/** Each gives `skipped` once the time budget is spent. */
export interface Runner {
  replay(trial: Trial, patienceMs: number): Promise<Verdict | "skipped">;
  /** A run without a fault that waits this long after one step. */
  linger(step: number, silenceMs: number): Promise<FaultFreeRun | "skipped">;
}

/** Names differ between the runs that show one bug, so they are left out. */
const symptomOf = ({ type, object, field }: Difference) => [type, object?.kind, field].join();

function isRepeatOf({ step, differences }: Suspect, replay: Deviation): boolean {
  const symptoms = differences.map(symptomOf);
  return replay.step === step && replay.differences.some((each) => symptoms.includes(symptomOf(each)));
}

/**
 * Replays suspects with the same fault and symptoms, one after another, until one repeats itself. Beside them a control
 * run without a fault waits as long after the same step, because a difference may be work that the operator had yet to do.
 */
export class Confirmation {
  readonly counts = { skipped: 0, unconfirmed: 0 };
  readonly #scenario: Scenario;
  readonly #learning: Learning;
  readonly #runner: Runner;
  readonly #pool: Pool;
  readonly #groups = new Map<string, { replaying?: Promise<void>; repeated?: Suspect }>();
  /** By step. Undefined for one that has not ended. */
  readonly #controls = new Map<number, FaultFreeRun | undefined>();

  constructor(scenario: Scenario, learning: Learning, runner: Runner, pool: Pool) {
    this.#scenario = scenario;
    this.#learning = learning;
    this.#runner = runner;
    this.#pool = pool;
  }

  /** Resolves when the runs for this suspect have ended. */
  async add(suspect: Suspect): Promise<void> {
    const { trial, step, differences } = suspect;
    const patienceMs = PATIENCE * this.#scenario.quietMs;
    const key = [trial.fault, ...new Set(differences.map(symptomOf).sort())].join();
    const group = this.#groups.get(key) ?? {};
    this.#groups.set(key, group);
    group.replaying = this.#pool.add(async () => {
      if (group.repeated) return;
      const verdict = await this.#runner.replay(trial, patienceMs);
      if (typeof verdict === "object" && isRepeatOf(suspect, verdict)) group.repeated = { ...verdict, trial };
      else this.counts[verdict === "skipped" ? verdict : "unconfirmed"]++;
    }, group.replaying);
    await Promise.all([group.replaying, this.#control(step, patienceMs)]);
  }

  /** Call this once the pool has finished. */
  findings(): Finding[] {
    for (const [step, run] of this.#controls) if (run) this.#learnFrom(step, run);
    return [...this.#groups.values()].flatMap(({ repeated }) => {
      if (!repeated) return [];
      const hasControl = this.#controls.get(repeated.step) !== undefined;
      const finding = hasControl ? this.#findingOf(repeated) : undefined;
      if (!finding) this.counts[hasControl ? "unconfirmed" : "skipped"]++;
      return finding ?? [];
    });
  }

  async #control(step: number, silenceMs: number): Promise<void> {
    if (this.#controls.has(step)) return;
    this.#controls.set(step, undefined);
    await this.#pool.add(async () => {
      const run = await this.#runner.linger(step, silenceMs);
      if (run !== "skipped") this.#controls.set(step, run);
    });
  }

  #learnFrom(step: number, control: FaultFreeRun): void {
    const pauseMs = control.steps[step]?.longestPauseMs ?? 0;
    const differs = this.#learning.baseline.differencesAfter(step, control.trace.writes).length > 0;
    if (differs && pauseMs >= this.#scenario.quietMs) throw new QuietTooShort(pauseMs);
    this.#learning.add([control]);
    this.#learning.requireAgreement();
  }

  /** Judges a replay again, now that the controls may have shown that a value varies by itself. */
  #findingOf({ trial, step, writes, timeline, differences: before }: Suspect): Finding | undefined {
    const { baseline } = this.#learning;
    const isAboutObjects = before.some(({ object }) => object);
    const differences = isAboutObjects ? baseline.differencesAfter(step, writes, unseenStepOf(trial)) : before;
    if (differences.length === 0) return undefined;
    const description = describeTrial(trial, this.#scenario.steps);
    return { fault: trial.fault, description, step, differences, writes: timeline.entries, id: idOf(trial) };
  }
}
