import type { Container, Pod } from "../model/generated/types.ts";

export interface Exit {
  readonly code: number;
  readonly reason: string;
  readonly atMs: number;
  readonly message?: string | undefined;
}

export interface RunResize {
  readonly from: Container["resources"];
  /** Whether the container's `resizePolicy` asks for a new run. */
  readonly needsRestart: boolean;
  /** Why the runtime could not resize the run. */
  readonly error?: string;
}

/** One run of a container. A restart is a new run. */
export interface Run {
  readonly id: string;
  readonly image: string;
  readonly imageId: string;
  /** How many runs of the container came before this one. */
  readonly attempt: number;
  readonly startedAtMs: number;
  /** Whether the startup probe has passed. `isReady` says the same of the readiness probe. */
  readonly hasStarted: boolean;
  readonly isReady: boolean;
  readonly exit?: Exit | undefined;
  /** Whether the `postStart` hook is running. The containers after this one wait for it. */
  readonly isInPostStart?: boolean;
  /** Whether the run's sandbox has been replaced, as after a reboot. Init containers then run again. */
  readonly isStale?: boolean;
  readonly isStopping?: boolean;
  /** Whether the run was stopped for failing a probe or a hook. That counts as a failure, whatever the exit code. */
  readonly hasFailed?: boolean;
  /** Set by the agent while the run has yet to get its container's resources. */
  readonly resize?: RunResize | undefined;
  /** When the run will next change, if the runtime knows. */
  readonly changesAtMs?: number | undefined;
}

export interface ContainerRuns {
  readonly latest: Run;
  readonly before?: Run | undefined;
}

/** A pod's sandbox. It has no address while it is still being created. */
export interface Sandbox {
  readonly ip?: string | undefined;
  readonly changesAtMs?: number;
}

export interface PodState {
  readonly sandbox: Sandbox | undefined;
  /** The runs of each container, keyed by name. A container that has never run has no entry. */
  readonly containers: Map<string, ContainerRuns>;
}

export interface StopRequest {
  readonly sinceMs: number;
  /** When the container is killed if it has not stopped. */
  readonly deadlineMs: number;
  /**
   * Whether the container is replaced by one with another image or size. A real one then gets the pod's grace period after the
   * deadline.
   */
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

/**
 * A runtime runs containers. The agent handles their order, restarts, back-off, readiness and status, whatever the
 * runtime.
 */
export interface Runtime {
  /** Whether the runtime's actions last even if the agent's status write fails, as those on real containers do. */
  readonly hasEffects?: boolean;
  /** Runs one pass over a pod. A removal of the pod comes wholly before it or wholly after it. */
  exclusively?<T>(pod: Pod, work: () => Promise<T>): Promise<T>;
  inspect(pod: Pod): Promise<PodState>;
  startSandbox(pod: Pod): Promise<Sandbox>;
  /** Pulls an image if necessary, and says whether it did. It rejects if the image cannot be pulled. */
  ensureImage(pod: Pod, container: Container): Promise<ImageState>;
  /** Starts a container. It rejects with a `StartError` if a later attempt may succeed. */
  startContainer(pod: Pod, container: Container, attempt: number): Promise<Run>;
  /**
   * Asks a container to stop, and returns its run without waiting. The agent calls it again until the run has an exit.
   */
  stopContainer(pod: Pod, container: Container, run: Run, request: StopRequest): Promise<Run>;
  /** Gives a running container the resources in its spec. */
  resizeContainer?(pod: Pod, container: Container, run: Run): Promise<void>;
  /** Frees what a finished pod holds, and keeps its logs. */
  releasePod?(pod: Pod): Promise<void>;
  removePod(pod: Pod): Promise<void>;
}
