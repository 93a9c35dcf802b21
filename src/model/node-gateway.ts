import type { Pod } from "./generated/types.ts";

export interface LogRequest {
  readonly container: string;
  /** The run before the present one. */
  readonly previous: boolean;
}

export interface LogLine {
  readonly atMs: number;
  readonly text: string;
}

export interface Log {
  /** What has been written so far. */
  readonly lines: readonly LogLine[];
  /** What comes after, until the container ends. */
  follow(signal: AbortSignal): AsyncIterable<LogLine>;
}

/** How the API reaches the node that a pod runs on. */
export interface NodeGateway {
  readLog(pod: Pod, request: LogRequest): Promise<Log>;
}
