// The messages between the page and the server. The server works out what to show, and the page only draws it.

import type { StringMap } from "../model/meta/object.ts";
import type { Plan } from "../plan/report/report.ts";
import type { Explanation } from "../why/explanation.ts";
import type { PodDisplayState } from "../workloads/pod-status.ts";
import type { WorkloadState } from "../workloads/status.ts";

/** The WebSocket's subprotocol. The secret is offered as a second one, since a browser can set no other header. */
export const PROTOCOL = "wherry-dashboard";

export interface WorkloadRef {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

/** The view that a browser tab shows. A tab watches one route at a time. */
export type PageRoute =
  { readonly view: "workloads" | "nodes" | "apply" } | { readonly view: "object"; readonly target: WorkloadRef };

export interface WorkloadRow extends WorkloadRef {
  readonly labels: StringMap;
  readonly images: readonly string[];
  readonly createdAtMs: number;
  readonly health: WorkloadState;
  /** The state in a word that suits the kind, such as `Suspended`. */
  readonly status: string;
  /** Why the workload is stuck, has failed or is paused. */
  readonly why: string | undefined;
  /** How far the workload is, such as `3/4 available`, or a CronJob's schedule. */
  readonly progress: string;
}

export interface Tile {
  readonly namespace: string;
  readonly name: string;
  /** The id of the TileGroup, or the name of the node, that the tile is drawn in. */
  readonly group: string;
  /** The number of the pod's revision, or 0 if its workload keeps no revisions. */
  readonly revision: number;
  readonly state: PodDisplayState;
  readonly status: string;
}

export interface TileGroup {
  readonly id: string;
  readonly kind: string;
  readonly name: string;
  /** Whether the object is itself a workload, and so has its own page. */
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

export interface TimelineSample {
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

export interface ObjectDetails {
  readonly owner: WorkloadRef | undefined;
  readonly labels: StringMap;
  readonly annotations: StringMap;
  readonly conditions: readonly ConditionRow[];
  readonly events: readonly EventRow[];
  readonly yaml: string;
}

/** The writes that led to an object, as `wherry why` prints them. */
export type CauseChain = Pick<Explanation, "writes" | "isComplete">;

export interface NamedImage {
  readonly name: string;
  readonly image: string;
}

export type WorkloadAction = "scale" | "setImage" | "restart" | "undo" | "pause" | "suspend";

export interface WorkloadPage extends ObjectDetails {
  readonly view: "workload";
  readonly chain: CauseChain;
  readonly row: WorkloadRow;
  readonly supportedActions: readonly WorkloadAction[];
  readonly replicas: number | undefined;
  readonly isPaused: boolean;
  readonly containers: readonly NamedImage[];
  readonly tileGroups: readonly TileGroup[];
  /** The workload's revisions, newest first. */
  readonly revisions: readonly RevisionRow[];
  readonly timeline: readonly TimelineSample[];
}

export interface PodPage extends ObjectDetails {
  readonly view: "pod";
  readonly chain: CauseChain;
  readonly target: WorkloadRef;
  readonly state: PodDisplayState;
  readonly status: string;
  readonly why: string | undefined;
  readonly node: string | undefined;
  readonly ip: string | undefined;
  readonly createdAtMs: number;
  readonly containers: readonly (NamedImage & { role: string; status: string; restarts: number })[];
  /** The names of the Secrets that the pod uses. Their values are sent only by `revealSecret`. */
  readonly secrets: readonly string[];
}

export interface Allocation {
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
  readonly milliCpu: Allocation;
  readonly memoryBytes: Allocation;
  readonly pods: Allocation;
}

export type Page =
  | { readonly view: "workloads"; readonly rows: readonly WorkloadRow[] }
  | { readonly view: "nodes"; readonly nodes: readonly NodeRow[] }
  | { readonly view: "apply" }
  | { readonly view: "missing"; readonly target: WorkloadRef }
  | WorkloadPage
  | PodPage;

export interface AppliedRow {
  readonly text: string;
  readonly isRefused: boolean;
  readonly warnings: readonly string[];
}

/** The commands that a page can send. One that changes the cluster answers with a sentence for the user. */
export interface Commands {
  scale(input: WorkloadRef & { replicas: number }): string;
  setImage(input: WorkloadRef & { containers: readonly NamedImage[] }): string;
  restart(input: WorkloadRef): string;
  setPaused(input: WorkloadRef & { isPaused: boolean }): string;
  /** Rolls back to the given revision, or else to the one before the latest. */
  undo(input: WorkloadRef & { revision?: number }): string;
  delete(input: WorkloadRef & { cascades: boolean }): string;
  cordon(input: { name: string; isCordoned: boolean }): string;
  setNodeDown(input: { name: string; isDown: boolean }): string;
  wind(input: { duration: string }): string;
  logs(input: WorkloadRef & { container: string; previous: boolean }): string;
  revealSecret(input: { namespace: string; name: string }): readonly (readonly [key: string, value: string])[];
  plan(input: { text: string; namespace: string }): Plan;
  apply(input: { text: string; namespace: string }): readonly AppliedRow[];
}

export type CommandName = keyof Commands;
export type InputOf<Name extends CommandName> = Parameters<Commands[Name]>[0];
export type ResultOf<Name extends CommandName> = ReturnType<Commands[Name]>;

export type PageRequest =
  | { readonly type: "watch"; readonly id: number; readonly route: PageRoute }
  | { readonly type: "command"; readonly id: number; readonly name: CommandName; readonly input: unknown };

/** What has changed since the last update of the same watch. An update comes every second, if only with the time. */
export interface PageUpdate {
  readonly type: "update";
  /** The id of the `watch` request. */
  readonly id: number;
  readonly nowMs: number;
  readonly canWind: boolean;
  readonly page: Page | undefined;
  readonly tiles: readonly Tile[];
  /** The pods whose tiles are to be removed, as `namespace/name`. */
  readonly removedTiles: readonly string[];
}

export interface CommandReply {
  readonly type: "reply";
  readonly id: number;
  readonly result?: unknown;
  readonly error?: string;
}
