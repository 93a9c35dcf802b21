import type { Pod } from "../generated/types.ts";
import type { ResourceList } from "../meta/object.ts";
import type { ExecReply } from "../simulation/controls.ts";

export interface LogRequest {
  readonly container: string;
  /** Asks for the log of the container's previous run. */
  readonly previous: boolean;
  /** Aborts when the reader has gone. A request without a signal does not follow the log. */
  readonly signal?: AbortSignal;
}

export interface LogLine {
  readonly atMs: number;
  readonly text: string;
  /** The line does not end in a line break. */
  readonly isUnfinished?: boolean;
}

export interface Log {
  /** The lines that the container has written so far. */
  readonly lines: readonly LogLine[];
  /** Yields the lines that are written afterwards, until the container ends. */
  follow(signal: AbortSignal): AsyncIterable<LogLine>;
}

export interface ProcessStreams {
  readonly stdin: boolean;
  readonly stdout: boolean;
  readonly stderr: boolean;
  readonly tty: boolean;
}

export interface ProcessRequest extends ProcessStreams {
  readonly type: "exec" | "attach";
  readonly container: string;
  readonly command: readonly string[];
}

export type StreamRequest = ProcessRequest | { readonly type: "portforward"; readonly ports: readonly number[] };

export interface StreamAddress {
  /** A URL on the runtime's streaming server, which is good for one upgrade. */
  readonly url: string;
  /** An open connection to that server, if the runtime is on another host. */
  readonly connection?: NodeJS.ReadWriteStream;
}

/** An `exec`, `attach` or `port-forward` that has been authorized, and can now be opened. */
export interface StreamTarget {
  readonly request: StreamRequest;
  open(): Promise<StreamAddress>;
}

/** An `exec` that has been authorized, and that a simulated container answers with a reply from its behaviour. */
export interface ScriptedExec {
  readonly request: ProcessRequest;
  readonly reply: ExecReply;
}

/** How the API server reaches a node. A simulated node opens no stream. */
export interface NodeGateway {
  readLog(pod: Pod, request: LogRequest): Promise<Log>;
  openStream?(pod: Pod, request: StreamRequest): Promise<StreamAddress>;
  execRepliesOf?(pod: Pod, container: string): readonly ExecReply[] | undefined;
  /** The container's last measured usage, if it has been measured. */
  containerUsage?(pod: Pod, container: string): ResourceList | undefined;
  nodeUsage?(): ResourceList | undefined;
}

export type NodeGateways = (nodeName: string | undefined) => NodeGateway;
