import type { Node, Taint } from "./generated/types.ts";

/** How a simulated node differs from the usual one. */
export interface NodeShape {
  readonly labels?: Readonly<Record<string, string>>;
  readonly taints?: readonly Taint[];
  /** Such as `{ cpu: "2", "nvidia.com/gpu": "1" }`. */
  readonly capacity?: Readonly<Record<string, string>>;
}

/** What an administrator can do to a simulated cluster, and to no real one. */
export interface SimulationControls {
  readonly canWind: boolean;
  now(): number;
  advance(durationMs: number): Promise<void>;
  addNode(name?: string, shape?: NodeShape): Promise<Node>;
  failNode(name: string): Promise<void>;
  reviveNode(name: string): Promise<void>;
}
