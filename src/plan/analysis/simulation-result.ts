import type { SandboxApplyResult } from "../apply/apply-result.ts";
import type { RootManifest } from "../deployers/root.ts";
import type { Redactor } from "../diff/redactor.ts";
import type { Change } from "../plan-request.ts";
import type { Recording, SandboxWrite } from "../sandbox/recording.ts";
import type { SandboxState } from "../sandbox/state.ts";
import type { InitialState } from "../start/initial-state.ts";
import type { Need } from "../start/needs.ts";

/** Why a workload's next pod would not run. */
export interface FailedTrial {
  /** Completes the sentence "The next pod …". */
  readonly problem: string;
  /** What to do, if that is not to provide the `need` or to change the pod template. */
  readonly remedy?: string | undefined;
  /** The object that the pod lacks, or lacks a key of. */
  readonly need?: Need;
  readonly lacksObject?: boolean;
  /** Whether it is for the number of Jobs, to which any Job or CronJob of the namespace adds. */
  readonly isOfJobCount?: boolean;
  /** Whether the real cluster may well have what the sandbox lacks, such as a pool of nodes that starts on demand. */
  readonly isDoubtful?: boolean;
}

/** The failed trials, by the `objectIdOf` of their workloads. */
export type PodTrials = ReadonlyMap<string, FailedTrial>;

export interface SimulationResult {
  readonly change: Change & { readonly kubeMinor: number };
  /** The earlier manifests in the API versions that they were written in. */
  readonly written: readonly RootManifest[];
  /** The last of those for each `manifestIdOf`. */
  readonly writtenById: ReadonlyMap<string, RootManifest>;
  readonly initial: InitialState;
  readonly before: SandboxState;
  readonly after: SandboxState;
  readonly writes: readonly SandboxWrite[];
  readonly recording: Recording;
  readonly results: readonly SandboxApplyResult[];
  readonly trials: { readonly before: PodTrials; readonly after: PodTrials };
  readonly redactor: Redactor;
}
