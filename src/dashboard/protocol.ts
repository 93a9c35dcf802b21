// What the page and the server say to each other. The server works out what to show, and the page only draws it.

import type { StringMap } from "../model/meta/object.ts";
import type { Plan } from "../plan/report/report.ts";
import type { PodState } from "../workloads/pod-status.ts";
import type { WorkloadState } from "../workloads/status.ts";

/** The WebSocket's subprotocol. The secret is offered as a second one, since a browser can set no other header. */
export const PROTOCOL = "wherry-dashboard";

export interface Target {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

/** What a browser watches. It watches one thing at a time. */
export type Subject =
  { readonly view: "workloads" | "nodes" | "apply" } | { readonly view: "object"; readonly target: Target };

export interface WorkloadRow extends Target {
  readonly labels: StringMap;
  readonly images: readonly string[];
  readonly createdAtMs: number;
  readonly health: WorkloadState;
  /** The health in a word that suits the kind, such as `Suspended`. */
  readonly status: string;
  /** Why it is stuck, has failed, or waits. */
  readonly why: string | undefined;
  /** `3/4 available`, or a schedule. */
  readonly progress: string;
}

export interface Tile {
  readonly namespace: string;
  readonly name: string;
  /** The id of the branch or the node that it is drawn in. */
  readonly group: string;
  /** 0 where there are none. */
  readonly revision: number;
  readonly state: PodState;
  readonly status: string;
}

export interface Branch {
  readonly id: string;
  readonly kind: string;
  readonly name: string;
  /** Whether it is a workload, with a page of its own. */
  readonly hasPage: boolean;
  readonly revision: number;
  readonly note: string;
}

export interface RevisionRow {
  readonly number: number;
  readonly isCurrent: boolean;
  readonly createdAtMs: number;
  readonly images: readonly string[];
  readonly cause: string | undefined;
  readonly templateYaml: string;
}

export interface Sample {
  readonly atMs: number;
  readonly old: number;
  readonly new: number;
  readonly available: number;
  /** The limits of a rolling update, if that is the strategy. */
  readonly podsMax?: number;
  readonly availableMin?: number;
}

export interface EventRow {
  readonly id: string;
  readonly isWarning: boolean;
  readonly reason: string;
  readonly message: string;
  readonly about: string;
  readonly count: number;
  readonly atMs: number;
}

export interface ConditionRow {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
}

export interface Details {
  readonly owner: Target | undefined;
  readonly labels: StringMap;
  readonly annotations: StringMap;
  readonly conditions: readonly ConditionRow[];
  readonly events: readonly EventRow[];
  readonly yaml: string;
}

export interface ContainerImage {
  readonly name: string;
  readonly image: string;
}

export type Ability = "scale" | "setImage" | "restart" | "undo" | "pause" | "suspend";

export interface WorkloadPage extends Details {
  readonly view: "workload";
  readonly row: WorkloadRow;
  readonly abilities: readonly Ability[];
  readonly replicas: number | undefined;
  readonly isPaused: boolean;
  readonly containers: readonly ContainerImage[];
  readonly branches: readonly Branch[];
  /** The newest is first. */
  readonly revisions: readonly RevisionRow[];
  readonly timeline: readonly Sample[];
}

export interface PodPage extends Details {
  readonly view: "pod";
  readonly target: Target;
  readonly state: PodState;
  readonly status: string;
  readonly why: string | undefined;
  readonly node: string | undefined;
  readonly ip: string | undefined;
  readonly createdAtMs: number;
  readonly containers: readonly (ContainerImage & { role: string; status: string; restarts: number })[];
  /** Only their names. */
  readonly secrets: readonly string[];
}

export interface Share {
  readonly requested: number;
  readonly allocatable: number;
}

export interface NodeRow {
  readonly name: string;
  readonly zone: string | undefined;
  readonly isReady: boolean;
  readonly isCordoned: boolean;
  readonly isSimulated: boolean;
  readonly isDown: boolean;
  readonly milliCpu: Share;
  readonly memoryBytes: Share;
  readonly pods: Share;
}

export type Page =
  | { readonly view: "workloads"; readonly rows: readonly WorkloadRow[] }
  | { readonly view: "nodes"; readonly nodes: readonly NodeRow[] }
  | { readonly view: "apply" }
  | { readonly view: "missing"; readonly target: Target }
  | WorkloadPage
  | PodPage;

export interface AppliedRow {
  readonly text: string;
  readonly isRefused: boolean;
  readonly warnings: readonly string[];
}

/** Those that change something answer with a sentence for the user. */
export interface Commands {
  scale(input: Target & { replicas: number }): string;
  setImage(input: Target & { containers: readonly ContainerImage[] }): string;
  restart(input: Target): string;
  setPaused(input: Target & { isPaused: boolean }): string;
  /** To the one before the latest, if no revision is named. */
  undo(input: Target & { revision?: number }): string;
  delete(input: Target & { cascades: boolean }): string;
  cordon(input: { name: string; isCordoned: boolean }): string;
  setPower(input: { name: string; isDown: boolean }): string;
  wind(input: { duration: string }): string;
  logs(input: Target & { container: string; previous: boolean }): string;
  revealSecret(input: { namespace: string; name: string }): readonly (readonly [key: string, value: string])[];
  plan(input: { text: string; namespace: string }): Plan;
  apply(input: { text: string; namespace: string }): readonly AppliedRow[];
}

export type CommandName = keyof Commands;
export type InputOf<Name extends CommandName> = Parameters<Commands[Name]>[0];
export type ResultOf<Name extends CommandName> = ReturnType<Commands[Name]>;

export type Request =
  | { readonly type: "watch"; readonly id: number; readonly subject: Subject }
  | { readonly type: "command"; readonly id: number; readonly name: CommandName; readonly input: unknown };

/** What has changed since the last update for the same watch. One comes every second, if only with the time. */
export interface Update {
  readonly type: "update";
  /** That of the `watch` request. */
  readonly id: number;
  readonly nowMs: number;
  readonly canWind: boolean;
  readonly page: Page | undefined;
  readonly tiles: readonly Tile[];
  /** Keys of pods, as `namespace/name`. */
  readonly goneTiles: readonly string[];
}

export interface Reply {
  readonly type: "reply";
  readonly id: number;
  readonly result?: unknown;
  readonly error?: string;
}
