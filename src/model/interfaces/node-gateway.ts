import type { Pod } from "../generated/types.ts";
import type { ResourceList } from "../meta/object.ts";

export interface LogRequest {
  readonly container: string;
  /** The run before the present one. */
  readonly previous: boolean;
  /** Aborts when the reader has gone. Without it, the log is not followed. */
  readonly signal?: AbortSignal;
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

export interface StreamAddress {
  /** Of the runtime's, and good for one upgrade. */
  readonly url: string;
  /** Leads there already, if the runtime is on another host. */
  readonly connection?: NodeJS.ReadWriteStream;
}

/** A connection into a pod that has been allowed. */
export interface StreamTarget {
  readonly request: StreamRequest;
  open(): Promise<StreamAddress>;
}

/** How the API reaches a node. A simulated one has only logs. */
export interface NodeGateway {
  readLog(pod: Pod, request: LogRequest): Promise<Log>;
  openStream?(pod: Pod, request: StreamRequest): Promise<StreamAddress>;
  /** As last measured, if it has been. */
  containerUsage?(pod: Pod, container: string): ResourceList | undefined;
  nodeUsage?(): ResourceList | undefined;
}

export type NodeGateways = (nodeName: string | undefined) => NodeGateway;
