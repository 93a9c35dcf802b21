import type { Container, Pod } from "../model/generated/types.ts";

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
  readonly exit?: { readonly code: number; readonly reason: string; readonly atMs: number } | undefined;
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
}

/** What runs containers. Order, restarts, back-off, readiness and status are the agent's, whatever the runtime. */
export interface Runtime {
  inspect(pod: Pod): Promise<PodState>;
  startSandbox(pod: Pod): Promise<Sandbox>;
  /** Says whether it had to fetch the image. Rejects if it cannot be had. */
  ensureImage(pod: Pod, container: Container): Promise<"present" | "pulled">;
  startContainer(pod: Pod, container: Container, attempt: number): Promise<Run>;
  /** Does not wait: gives the run as it is now, and is called again until that has an exit. */
  stopContainer(pod: Pod, container: Container, run: Run, request: StopRequest): Promise<Run>;
  removePod(pod: Pod): Promise<void>;
}
