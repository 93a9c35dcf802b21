// A drill as data. It extends a plan, so that findings are sorted, accepted and printed in the same way.

import type { ObjectPlan, Plan } from "../plan/report/report.ts";

export type DrillName = "drain" | "zone";

export interface WorkloadReport extends Pick<ObjectPlan, "environment" | "kind" | "namespace" | "name"> {
  /** The pods that were ready at the start. */
  readonly available: number;
  /** The fewest that were ready at any moment. */
  readonly minAvailable: number;
  /** The node or zone whose loss first led to that. Undefined if the workload lost no pod. */
  readonly during: string | undefined;
  /** The pods that were ready once all had settled, with that zone still lost. */
  readonly endAvailable: number;
  /** Why the others did not come back. */
  readonly blocker: string | undefined;
}

/** `objects` are only those with findings. */
export interface DrillReport extends Plan {
  readonly workloads: readonly WorkloadReport[];
}
