import type { Node, Taint } from "../generated/types.ts";

/** How many simulated nodes a cluster can be started with. */
export const NODES_MAX = 10_000;

/** What a simulated container answers to an `exec`. */
export interface ExecReply {
  /** Matches the command's words, joined by spaces. `*` stands for any text. The default matches every command. */
  readonly command?: string;
  readonly stdout?: string;
  readonly stderr?: string;
  readonly exitCode?: number;
}

/** Says how some simulated containers act. Durations are texts such as `5s`, `1m30s` or `forever`. */
export interface Behavior {
  /** Matches containers, init containers too. `*` stands for any text, and a name with no tag matches every tag. */
  readonly image?: string;
  /** Matches the main containers of pods that have all these labels. */
  readonly labels?: Readonly<Record<string, string>>;
  /** Matches containers of this name, init containers too. */
  readonly container?: string;

  /** The pod stays `Pending` this long. */
  readonly startAfter?: string;
  /** False keeps the container from ever being ready. */
  readonly ready?: boolean;
  readonly readyAfter?: string;
  readonly runFor?: string;
  readonly exitCode?: number;
  /** If true, the container fails as if it had run out of memory: with code 137 and the reason `OOMKilled`. */
  readonly oomKilled?: boolean;
  /** The container fails this many times, with `exitCode` or 1, and then succeeds. */
  readonly failures?: number;
  /** The container takes this long to stop, up to the grace period. */
  readonly stopAfter?: string;
  readonly logs?: readonly string[];
  /** The first reply that matches a command answers it. */
  readonly exec?: readonly ExecReply[];
  /** The container's usage, for `kubectl top` and autoscalers. */
  readonly cpu?: string;
  readonly memory?: string;
}

/** How a simulated node differs from the usual one. */
export interface NodeShape {
  readonly labels?: Readonly<Record<string, string>>;
  readonly taints?: readonly Taint[];
  /** The node's resources, such as `{ cpu: "2", "nvidia.com/gpu": "1" }`. */
  readonly capacity?: Readonly<Record<string, string>>;
}

/** What an administrator can do to a simulated cluster, and to no real one. */
export interface SimulationControls {
  readonly canWind: boolean;
  now(): number;
  /** If `signal` aborts, the clock stays where it has got to. */
  advance(durationMs: number, signal?: AbortSignal): Promise<void>;
  addNode(name?: string, shape?: NodeShape): Promise<Node>;
  failNode(name: string): Promise<void>;
  reviveNode(name: string): Promise<void>;
}
