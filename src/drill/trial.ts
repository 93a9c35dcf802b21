// A trial does harm to a fresh copy of the start. A drain is one trial, and each lost zone is one.

import type { Pod } from "../model/generated/types.ts";
import type { SandboxWrite } from "../plan/sandbox/recording.ts";
import type { PlanSandbox } from "../plan/sandbox/sandbox.ts";
import type { SandboxState } from "../plan/sandbox/state.ts";

/** A pod that kept its node from being drained. */
export interface Holdout {
  readonly pod: Pod;
  readonly obstacle: "budget" | "budgets" | "termination";
}

export interface Trial {
  /** The zone that is lost. Undefined for a drain. */
  readonly zone?: string;
  /** Does the harm, and gives the pods that held it up. */
  run(sandbox: PlanSandbox): Promise<Holdout[]>;
}

export interface TrialResult extends Pick<Trial, "zone"> {
  readonly holdouts: readonly Holdout[];
  readonly writes: readonly SandboxWrite[];
  readonly end: SandboxState;
}

export interface Drill {
  trialsFor(start: SandboxState): Trial[];
  readonly assumptions: readonly string[];
  gapsIn(start: SandboxState, results: readonly TrialResult[]): string[];
}
