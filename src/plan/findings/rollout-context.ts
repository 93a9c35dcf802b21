import type { Workload } from "../../workloads/workload.ts";
import type { WriteOrigins } from "../analysis/write-origins.ts";
import type { SandboxApplyResult } from "../apply/apply-result.ts";
import type { Rollout } from "../report/report.ts";
import type { WorkloadChange } from "../rollout.ts";
import type { Recording } from "../sandbox/recording.ts";

/** What the checks of one workload's rollout share. */
export interface RolloutContext {
  readonly change: WorkloadChange;
  readonly workload: Workload;
  readonly rollout: Rollout;
  /** The result of applying the workload's manifest. Undefined if the change has no manifest for it. */
  readonly result: SandboxApplyResult | undefined;
  /** The other objects of the change that made the workload's pods come or go. */
  readonly otherOrigins: readonly SandboxApplyResult[];
  readonly origins: WriteOrigins;
  readonly recording: Recording;
}
