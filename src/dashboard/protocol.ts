// The messages between the page and the server. The server works out what to show, and the page only draws it.

import type { StringMap } from "../model/meta/object.ts";
import type { Plan } from "../plan/report/report.ts";
import type { Explanation } from "../why/explanation.ts";
import type { PodDisplayState } from "../workloads/pod-status.ts";
import type { WorkloadState } from "../workloads/status.ts";

/** The WebSocket's subprotocol. The secret is offered as a second one, since a browser can set no other header. */
export const PROTOCOL = "wherry-dashboard";

export interface ObjectRef {
  /** A custom kind has its group, as in `Widget.example.com`. A bare kind is a built-in workload's. */
  readonly kind: string;
  /** Empty for a cluster-scoped object. */
  readonly namespace: string;
  readonly name: string;
}

/** The view that a browser tab shows. A tab watches one route at a time. */
export type PageRoute =
  | { readonly view: "workloads" | "custom" | "nodes" | "apply" }
  | { readonly view: "object"; readonly target: ObjectRef };

export interface WorkloadRow extends ObjectRef {
  readonly labels: StringMap;
  readonly images: readonly string[];
  readonly createdAtMs: number;
  readonly health: WorkloadState;
  /** The state in a word that suits the kind, such as `Suspended`. */
  readonly status: string;
  /** Why the workload is stuck, has failed or is paused, or what is amiss although it is healthy. */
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
  /** The kind and the name of the ReplicaSet or the ControllerRevision. */
  readonly kind: string;
  readonly name: string;
  /** The numbers that it had before it was reused. */
  readonly formerNumbers: readonly string[];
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
  /** Whether the condition was observed for an earlier generation of the object. */
  readonly isStale: boolean;
}

/** The writes that led to an object and what it waits for now, as `wherry why` prints them. */
export type CauseChain = Pick<Explanation, "writes" | "isComplete" | "now">;

/** What every object's page has. */
export interface ObjectDetails {
  readonly target: ObjectRef;
  readonly uid: string;
  readonly createdAtMs: number;
  readonly chain: CauseChain;
  readonly owner: ObjectRef | undefined;
  readonly labels: StringMap;
  readonly annotations: StringMap;
  readonly conditions: readonly ConditionRow[];
  readonly events: readonly EventRow[];
  readonly yaml: string;
}

export interface NamedImage {
  readonly name: string;
  readonly image: string;
}

export type WorkloadAction = "scale" | "setImage" | "restart" | "undo" | "pause" | "suspend";

export interface WorkloadPage extends ObjectDetails {
  readonly view: "workload";
  readonly row: WorkloadRow;
  readonly supportedActions: readonly WorkloadAction[];
  /** Why a new size, or a new template, would not reach the pods as one may expect. */
  readonly caveats: Readonly<Record<"scale" | "template", string | undefined>>;
  /** The pod whose deletion lets a stuck rollout go on. */
  readonly podToDelete: (ObjectRef & { readonly uid: string }) | undefined;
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
  readonly state: PodDisplayState;
  readonly status: string;
  readonly why: string | undefined;
  readonly node: string | undefined;
  readonly ip: string | undefined;
  readonly containers: readonly (NamedImage & { role: string; status: string; restarts: number })[];
  /** The names of the Secrets that the pod uses. Their values are sent only by `revealSecret`. */
  readonly secrets: readonly string[];
}

export interface CustomRow extends ObjectRef {
  readonly cells: readonly string[];
  readonly conditions: readonly ConditionRow[];
}

/** The objects of one custom kind, as `kubectl get` lists them. */
export interface CustomTable {
  readonly kind: string;
  readonly apiVersion: string;
  readonly isNamespaced: boolean;
  /** The names of the printer columns. */
  readonly columns: readonly string[];
  readonly rows: readonly CustomRow[];
}

export interface OwnedRow extends ObjectRef {
  readonly hasPage: boolean;
  /** How the object is doing, if it is a workload. */
  readonly workload: Pick<WorkloadRow, "health" | "status" | "progress" | "why"> | undefined;
}

export interface CustomObjectPage extends ObjectDetails {
  readonly view: "customObject";
  readonly apiVersion: string;
  readonly isDeleting: boolean;
  /** Every printer column with its value, the wide ones too. */
  readonly columns: readonly (readonly [name: string, value: string])[];
  readonly owned: readonly OwnedRow[];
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
  | { readonly view: "custom"; readonly tables: readonly CustomTable[] }
  | { readonly view: "nodes"; readonly nodes: readonly NodeRow[] }
  | { readonly view: "apply" }
  | { readonly view: "missing"; readonly target: ObjectRef }
  | WorkloadPage
  | PodPage
  | CustomObjectPage;

export interface ManifestDraft {
  readonly text: string;
  readonly namespace: string;
}

export interface Planned {
  readonly type: "planned";
  readonly plan: Plan;
  /** Identifies what the plan promises. `apply` writes nothing unless a new plan promises the same. */
  readonly digest: string;
}

export interface Unreadable {
  readonly type: "unreadable";
  readonly problem: string;
  readonly line: number | undefined;
}

export interface Applied {
  readonly type: "applied";
  readonly rows: readonly AppliedRow[];
}

export interface AppliedRow {
  readonly text: string;
  /** The line that a refusal is about. */
  readonly line?: number;
  readonly isRefused: boolean;
  readonly warnings: readonly string[];
}

/**
 * The commands that a page can send. One that changes the cluster answers with a sentence for the user. Each names the
 * state that it wants, and not a step from the present one, so sending it twice does not undo it.
 */
export interface Commands {
  scale(input: ObjectRef & { replicas: number }): string;
  setImage(input: ObjectRef & { containers: readonly NamedImage[] }): string;
  restart(input: ObjectRef): string;
  setPaused(input: ObjectRef & { isPaused: boolean }): string;
  /** The revision is given by its name, because a rollback renumbers it. */
  undo(input: ObjectRef & { revision: string }): string;
  /** The uid spares a newer object of the same name. */
  delete(input: ObjectRef & { uid: string; cascades: boolean }): string;
  cordon(input: { name: string; isCordoned: boolean }): string;
  setNodeDown(input: { name: string; isDown: boolean }): string;
  wind(input: { duration: string }): string;
  logs(input: ObjectRef & { container: string; previous: boolean }): string;
  revealSecret(input: { namespace: string; name: string }): readonly (readonly [key: string, value: string])[];
  plan(input: ManifestDraft): Planned | Unreadable;
  /** Answers with a new plan if the one that the user saw no longer holds. */
  apply(input: ManifestDraft & { digest: string }): Applied | Planned | Unreadable;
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
