import type { Container, Pod } from "../model/generated/types.ts";

export interface Exit {
  readonly code: number;
  readonly reason: string;
  readonly atMs: number;
  readonly message?: string | undefined;
}

/** One run of a container. A restart is a new run. */
export interface Run {
  readonly id: string;
  readonly image: string;
  readonly imageId: string;
  /** How many runs came before it. */
  readonly attempt: number;
  readonly startedAtMs: number;
  /** Whether its startup probe, and its readiness probe, have passed. */
  readonly hasStarted: boolean;
  readonly isReady: boolean;
  readonly exit?: Exit | undefined;
  /** Its `postStart` hook is running, which the containers after it wait for. */
  readonly isInPostStart?: boolean;
  /** It ran in a sandbox that has been replaced, as after a reboot. Init containers then run again. */
  readonly isStale?: boolean;
  readonly isStopping?: boolean;
  /** It was stopped for failing a probe or a hook, which counts as a failure whatever its exit code. */
  readonly hasFailed?: boolean;
  /** When to look again, if the runtime knows. */
  readonly changesAtMs?: number | undefined;
}

export interface ContainerRuns {
  readonly latest: Run;
  readonly before?: Run | undefined;
}

/** No address means that it is still being made. */
export interface Sandbox {
  readonly ip?: string | undefined;
  readonly changesAtMs?: number;
}

export interface PodState {
  readonly sandbox: Sandbox | undefined;
  /** By container name. A container that has never run is absent. */
  readonly containers: Map<string, ContainerRuns>;
}

export interface StopRequest {
  readonly sinceMs: number;
  /** When asking turns into killing. */
  readonly deadlineMs: number;
  /** The container makes way for one with another image, and a real one gets the pod's grace period on top. */
  readonly isReplacement?: boolean;
}

export type ImageState = "present" | "pulling" | "pulled";

/** Why a container cannot start, with the reason that its status is to show. */
export class StartError extends Error {
  readonly reason: string;

  constructor(reason: string, message: string) {
    super(message);
    this.reason = reason;
  }
}

/** What runs containers. Order, restarts, back-off, readiness and status are the agent's, whatever the runtime. */
export interface Runtime {
  /** What it does stays done, even if the agent's report of it is refused. */
  readonly hasEffects?: boolean;
  inspect(pod: Pod): Promise<PodState>;
  startSandbox(pod: Pod): Promise<Sandbox>;
  /** Says whether it had to fetch the image. Rejects if it cannot be had. */
  ensureImage(pod: Pod, container: Container): Promise<ImageState>;
  /** Rejects with a `StartError` where a later try may succeed. */
  startContainer(pod: Pod, container: Container, attempt: number): Promise<Run>;
  /** Does not wait: gives the run as it is now, and is called again until that has an exit. */
  stopContainer(pod: Pod, container: Container, run: Run, request: StopRequest): Promise<Run>;
  /** Frees what a finished pod holds, and keeps its logs. */
  releasePod?(pod: Pod): Promise<void>;
  removePod(pod: Pod): Promise<void>;
}
