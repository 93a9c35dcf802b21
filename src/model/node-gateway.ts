import type { Pod } from "./generated/types.ts";
import type { ResourceList } from "./object.ts";

export interface LogRequest {
  readonly container: string;
  /** The run before the present one. */
  readonly previous: boolean;
}

export interface LogLine {
  readonly atMs: number;
  readonly text: string;
  /** It has no line break. */
  readonly isUnfinished?: boolean;
}

export interface Log {
  /** What has been written so far. */
  readonly lines: readonly LogLine[];
  /** What comes after, until the container ends. */
  follow(signal: AbortSignal): AsyncIterable<LogLine>;
}

export interface ProcessStreams {
  readonly stdin: boolean;
  readonly stdout: boolean;
  readonly stderr: boolean;
  readonly tty: boolean;
}

export type StreamRequest =
  | (ProcessStreams & {
      readonly type: "exec" | "attach";
      readonly container: string;
      readonly command: readonly string[];
    })
  | { readonly type: "portforward"; readonly ports: readonly number[] };

/** A connection into a pod that has been allowed. */
export interface StreamTarget {
  readonly request: StreamRequest;
  /** Gives a URL of the runtime's, good for one upgrade. */
  open(): Promise<string>;
}

/** How the API reaches a node. A simulated one has only logs. */
export interface NodeGateway {
  readLog(pod: Pod, request: LogRequest): Promise<Log>;
  openStream?(pod: Pod, request: StreamRequest): Promise<string>;
  /** As last measured, if it has been. */
  containerUsage?(pod: Pod, container: string): ResourceList | undefined;
  nodeUsage?(): ResourceList | undefined;
}

export type NodeGateways = (nodeName: string | undefined) => NodeGateway;
