import type { Pod } from "../generated/types.ts";
import type { ResourceList } from "../meta/object.ts";
import type { ExecReply } from "../simulation/controls.ts";

export interface LogRequest {
  readonly container: string;
  /** Asks for the log of the container's previous run. */
  readonly previous: boolean;
  /** Starts this many lines before the end. */
  readonly tailLines?: number | undefined;
  /** Leaves out the lines that were written earlier. */
  readonly sinceMs: number;
  readonly timestamps: boolean;
  /** Goes on with what is written afterwards, until the container ends. */
  readonly follow: boolean;
}

/** A log as the client gets it. It is read only as fast as it is taken. */
export type Log = AsyncIterable<Uint8Array>;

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

/** A request through a `proxy` subresource that has been authorized, and can now be sent. */
export interface ProxyTarget {
  readonly isTls: boolean;
  /** The `HOST:PORT` that the connection leads to. */
  readonly address: string;
  open(): Promise<NodeJS.ReadWriteStream>;
}

/** How the API server reaches a node. A simulated node opens no stream. */
export interface NodeGateway {
  /** `signal` aborts when the reader has gone. */
  readLog(pod: Pod, request: LogRequest, signal: AbortSignal): Promise<Log>;
  /** Opens a TCP connection to a port of one of the node's pods, or else of the node itself. */
  connect?(port: number, pod?: Pod): Promise<NodeJS.ReadWriteStream>;
  openStream?(pod: Pod, request: StreamRequest): Promise<StreamAddress>;
  execRepliesOf?(pod: Pod, container: string): readonly ExecReply[] | undefined;
  /** The container's last measured usage, if it has been measured. */
  containerUsage?(pod: Pod, container: string): ResourceList | undefined;
  nodeUsage?(): ResourceList | undefined;
}

export type NodeGateways = (nodeName: string | undefined) => NodeGateway;

export type RealGateway = Required<Omit<NodeGateway, "execRepliesOf">>;
