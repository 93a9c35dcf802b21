// A plan as data. Nothing in it holds a Secret's value.

/** `info` never fails a plan. */
export type Severity = "error" | "warning" | "info";

export const severities = {
  invalid: "error",
  "immutable-field": "error",
  "removed-api": "error",
  "ownership-conflict": "error",
  downtime: "error",
  "stuck-rollout": "error",
  "service-unreachable": "error",
  "service-interrupted": "warning",
  "replicas-reset": "warning",
  "autoscaler-conflict": "warning",
  "manual-update": "warning",
  "stale-config": "warning",
  "missing-config": "warning",
  "selector-overlap": "warning",
  "revision-reused": "info",
  "not-simulated": "info",
} as const satisfies Record<string, Severity>;

export interface Finding {
  readonly code: keyof typeof severities;
  readonly severity: Severity;
  readonly message: string;
  readonly remedy: string;
  /** Empty if it is about the whole object. */
  readonly field: string;
  readonly file: string;
  readonly line: number;
}

/** Values are written as JSON, and are absent where the field is. */
export interface FieldChange {
  readonly field: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

/** A workload's pods at one moment. `old` and `new` leave out those that are terminating or finished. */
export interface Moment {
  readonly seconds: number;
  readonly old: number;
  readonly new: number;
  readonly terminating: number;
  readonly available: number;
}

export interface Rollout {
  readonly outcome: "none" | "complete" | "stuck" | "manual";
  readonly podsCreated: number;
  readonly podsDeleted: number;
  readonly minAvailable: number;
  readonly peakPods: number;
  readonly seconds: number;
  /** The changed fields that make pods come or go. */
  readonly causes: readonly string[];
  /** The ReplicaSets and ControllerRevisions that were made. */
  readonly newRevisions: readonly string[];
  /** The first is the state before the change. */
  readonly timeline: readonly Moment[];
}

export interface ObjectPlan {
  readonly kind: string;
  /** Empty for an object of the whole cluster. */
  readonly namespace: string;
  readonly name: string;
  readonly action: "create" | "update" | "unchanged" | "delete" | "rejected";
  readonly changes: readonly FieldChange[];
  readonly rollout?: Rollout | undefined;
  readonly findings: readonly Finding[];
  /** What the API server would warn of. */
  readonly warnings: readonly string[];
}

export interface Plan {
  readonly objects: readonly ObjectPlan[];
  readonly assumptions: readonly string[];
  /** What the plan could not see or set up, and may therefore be wrong about. */
  readonly gaps: readonly string[];
}
