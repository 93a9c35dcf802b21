// A plan as data. Nothing in it holds a Secret's value.

/** A finding of severity `info` never fails a plan. */
export type Severity = "error" | "warning" | "info";

export const severities = {
  invalid: "error",
  "immutable-field": "error",
  "removed-api": "error",
  "ownership-conflict": "error",
  "release-pending": "error",
  "duplicate-object": "error",
  "render-failed": "error",
  "data-loss": "error",
  "result-differs": "error",
  downtime: "error",
  "stuck-rollout": "error",
  "service-unreachable": "error",
  "cannot-replace": "error",
  "broken-reference": "error",
  "traffic-blocked": "error",
  "drain-blocked": "error",
  "port-mismatch": "warning",
  "volume-conflict": "warning",
  "service-interrupted": "warning",
  "replicas-reset": "warning",
  "autoscaler-conflict": "warning",
  "manual-update": "warning",
  "stale-config": "warning",
  "missing-config": "warning",
  "selector-overlap": "warning",
  "unverified-reference": "warning",
  "not-rendered": "warning",
  "no-effect": "warning",
  "not-deployed": "warning",
  recreated: "info",
  "revision-reused": "info",
  "not-simulated": "info",
} as const satisfies Record<string, Severity>;

export interface PlanFinding {
  readonly code: keyof typeof severities;
  readonly severity: Severity;
  readonly message: string;
  readonly remedy: string;
  /** Advice that needs a command line. The CLI prints it after the remedy, and the dashboard leaves it out. */
  readonly flagAdvice?: string | undefined;
  /** The field's path. It is empty if the finding is about the whole object. */
  readonly field: string;
  readonly file: string;
  readonly line: number;
  /** Whether the start has the finding too. Its severity is then `info`. */
  readonly existing?: true;
  /** The reason for which the repository accepts the finding. Its severity is then `info`. */
  readonly accepted?: string;
}

/** One changed field. Its values are JSON text, and undefined on the side that lacks the field. */
export interface FieldChange {
  readonly field: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
  /** The lines of a unified diff, for a value that has several lines or is too long to be shown whole. */
  readonly diff?: readonly string[] | undefined;
}

/** A workload's pods at one moment. `old` and `new` leave out those that are terminating or finished. */
export interface PodCounts {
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
  /** The pods that ran before the change without this workload, and that it takes over. */
  readonly podsAdopted: number;
  readonly minAvailable: number;
  readonly peakPods: number;
  readonly seconds: number;
  /** What makes pods come or go: the workload's changed fields, and phrases for other objects of the change. */
  readonly causes: readonly string[];
  /** The ReplicaSets and ControllerRevisions that the rollout creates. */
  readonly newRevisions: readonly string[];
  /** The pod counts over time. The first entry is from before the change. */
  readonly timeline: readonly PodCounts[];
}

export interface ObjectPlan {
  /** The environment's name, only if the change has several. */
  readonly environment?: string | undefined;
  readonly kind: string;
  /** The API group, only for a custom kind that has the name of a built-in one. */
  readonly group?: string | undefined;
  /** The namespace is empty for a cluster-scoped object. */
  readonly namespace: string;
  readonly name: string;
  /** The file of the object's manifest. Undefined if it has none. */
  readonly file?: string | undefined;
  readonly action: "create" | "update" | "unchanged" | "delete" | "rejected";
  readonly changes: readonly FieldChange[];
  readonly rollout?: Rollout | undefined;
  readonly findings: readonly PlanFinding[];
  /** The warnings that the API server would send. */
  readonly warnings: readonly string[];
}

export interface Plan {
  readonly objects: readonly ObjectPlan[];
  /** The findings that are about a file, and not about an object. */
  readonly findings: readonly PlanFinding[];
  readonly assumptions: readonly string[];
  /** What the plan could not see or set up, and may therefore be wrong about. */
  readonly gaps: readonly string[];
}
