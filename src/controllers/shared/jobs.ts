import type { Job, JobCondition } from "../../model/generated/types.ts";

/** The `Complete` or `Failed` condition of a Job that has finished. */
export function finishedConditionOf({ status }: Job): JobCondition | undefined {
  return status.conditions?.find(
    (each) => (each.type === "Complete" || each.type === "Failed") && each.status === "True",
  );
}
