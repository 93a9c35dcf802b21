import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../../model/meta/errors.ts";
import { formatDuration } from "../../model/values/time.ts";
import type { IgnoredFields } from "../outcome/ignored-fields.ts";
import { performStep, type Step } from "../steps.ts";
import { expireLock } from "./leadership.ts";
import { type OperatorProcess, startOperator } from "./operator-process.ts";
import type { Fork, Origin } from "./origin.ts";
import { Trace } from "./trace.ts";

const POLL_MS = 50;
/** Time in which the operator works, or waits for a processor, counts for this much. So a busy machine is not silence. */
const BUSY_WEIGHT = 1 / 20;
/** These two limits are multiples of `quietMs`. */
const CONNECT_LIMIT = 5;
const WORK_LIMIT = 30;

/** What all runs of an exploration share. */
export interface Scenario {
  readonly origin: Origin;
  readonly steps: readonly Step[];
  readonly command: readonly string[];
  readonly ignored: IgnoredFields;
  /** The silence after which the operator is taken to have done all that it will. */
  readonly quietMs: number;
  readonly signal: AbortSignal;
  readonly onOutput?: ((text: string) => void) | undefined;
}

export interface Wait {
  /** The wait ends after this much silence, or after `shortMs` if `isDone`. */
  readonly patienceMs: number;
  readonly shortMs?: number;
  isDone?(): boolean;
  /** The operator is restless once it has made more writes than this. */
  readonly writesMax: number;
  /** The operator is started again this often when it exits by itself. */
  readonly restartsMax: number;
}

/** The operator did not connect, or did not keep running. */
export class OperatorFailure extends UserError {
  readonly problem: string;

  constructor(problem: string, { lastOutput }: OperatorProcess) {
    super(`the operator ${problem}${lastOutput ? `. Its last output:\n${lastOutput}` : ""}`);
    this.problem = problem;
  }
}

/** Winding the clock far can take minutes, which neither the budget nor Ctrl-C should wait for. */
async function unlessAborted(work: Promise<void>, signal: AbortSignal): Promise<void> {
  const ended = new AbortController();
  await Promise.race([work, signal.aborted || once(signal, "abort", ended)]).finally(() => ended.abort());
  signal.throwIfAborted();
}

/** The operator on a fork of its own. */
export class Run {
  readonly scenario: Scenario;
  readonly fork: Fork;
  readonly trace: Trace;
  /** By step: the revision before it, and the longest silence in it that more work followed. */
  readonly steps: { readonly startRevision: number; longestPauseMs: number }[] = [];
  readonly #folder: string;
  #operator: OperatorProcess | undefined;
  #stopping: Promise<void> | undefined;
  #settling: Promise<void> | undefined;
  #restarts = 0;

  /** Calls `work` with a new run, and leaves nothing of it behind. */
  static async use<T>(scenario: Scenario, work: (run: Run) => Promise<T>): Promise<T> {
    scenario.signal.throwIfAborted();
    const fork = await scenario.origin.fork();
    const folder = mkdtempSync(join(tmpdir(), "wherry-"));
    const run = new Run(scenario, fork, folder);
    try {
      return await work(run);
    } finally {
      await run.killOperator();
      await fork.stop();
      rmSync(folder, { recursive: true, force: true });
    }
  }

  private constructor(scenario: Scenario, fork: Fork, folder: string) {
    this.scenario = scenario;
    this.fork = fork;
    this.trace = new Trace(scenario.ignored);
    this.#folder = folder;
    fork.cluster.records.subscribe(this.trace.add);
  }

  /** Step 0 does nothing: the first wait starts the operator. */
  async performStep(number: number): Promise<void> {
    const { cluster } = this.fork;
    this.trace.step = number;
    this.steps[number] = { startRevision: cluster.storage.revision, longestPauseMs: 0 };
    const step = this.scenario.steps[number - 1];
    if (step) await unlessAborted(performStep(cluster, step), this.scenario.signal);
  }

  /** The next wait starts the operator again. */
  killOperator(): Promise<void> {
    this.#stopping = this.#operator?.kill() ?? this.#stopping;
    this.#operator = undefined;
    return this.#stopping ?? Promise.resolve();
  }

  /** Keeps the operator running until it and the cluster are quiet. Silence is counted in polls, which load cannot hurry. */
  async wait({
    patienceMs,
    shortMs = patienceMs,
    isDone,
    writesMax,
    restartsMax,
  }: Wait): Promise<"quiet" | "restless"> {
    const { trace } = this;
    const { quietMs } = this.scenario;
    const writesBefore = trace.operatorWrites;
    trace.expectWork();
    let { activity } = trace;
    let silenceMs = 0;
    for (let waitedMs = 0; waitedMs < patienceMs + WORK_LIMIT * quietMs; ) {
      const operator = await this.#runningOperator(restartsMax);
      const wasConnected = trace.isConnected;
      const hasSettled = await this.#poll();
      if (trace.operatorWrites - writesBefore > writesMax) break;
      const isBusy = trace.activity === activity && (!hasSettled || trace.isServing || operator.isWorking());
      const elapsedMs = isBusy ? POLL_MS * BUSY_WEIGHT : POLL_MS;
      waitedMs += elapsedMs;
      if (trace.activity !== activity || operator !== this.#operator || operator.ending) {
        if (wasConnected) this.#notePause(silenceMs);
        activity = trace.activity;
        silenceMs = 0;
        continue;
      }
      if (hasSettled) silenceMs += elapsedMs;
      if (trace.isConnected) {
        if (silenceMs >= patienceMs || (silenceMs >= shortMs && isDone?.())) return "quiet";
      } else if (silenceMs >= CONNECT_LIMIT * quietMs) {
        const limit = formatDuration(CONNECT_LIMIT * quietMs);
        throw new OperatorFailure(`did not connect within ${limit} to the cluster that $KUBECONFIG names`, operator);
      }
    }
    return "restless";
  }

  /** Returns whether the cluster has settled meanwhile. An operator in a loop can keep it from ever doing so. */
  async #poll(): Promise<boolean> {
    const onEnd = () => {
      this.#settling = undefined;
    };
    this.#settling ??= this.fork.settle().then(onEnd, onEnd);
    await sleep(POLL_MS, undefined, { signal: this.scenario.signal });
    return this.#settling === undefined;
  }

  #notePause(pauseMs: number): void {
    const step = this.steps[this.trace.step];
    if (step) step.longestPauseMs = Math.max(step.longestPauseMs, pauseMs);
  }

  async #runningOperator(restartsMax: number): Promise<OperatorProcess> {
    const current = this.#operator;
    if (current && !current.ending) return current;
    if (current && ++this.#restarts > restartsMax) {
      const when = this.trace.isConnected ? "" : " before it connected to the cluster that $KUBECONFIG names";
      throw new OperatorFailure(`${current.ending}${when}`, current);
    }
    await this.killOperator();
    for (const lock of this.trace.locks.values()) await expireLock(this.fork.cluster, lock);
    this.trace.onOperatorStart();
    const { command, onOutput } = this.scenario;
    this.#operator = await startOperator(command, { folder: this.#folder, kubeconfig: this.fork.kubeconfig, onOutput });
    return this.#operator;
  }
}
