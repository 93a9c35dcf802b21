// Folds what a report would otherwise repeat.

import { groupedBy } from "../../plan/grouping.ts";
import type { ObjectPlan, Plan, PlanFinding } from "../../plan/report/report.ts";
import { findingsOf, type PlacedFinding } from "../../plan/report/summary.ts";

/** One finding, with every object or file that it is found in. */
export interface FoldedFinding {
  readonly finding: PlanFinding;
  readonly places: readonly PlacedFinding[];
}

/** The findings, the worst first. Those that say the same of several objects or files come as one. */
export function foldedFindingsOf(plan: Plan): FoldedFinding[] {
  const keyOf = ({ finding: { code, severity, message, remedy, flagAdvice, existing, accepted } }: PlacedFinding) =>
    [code, severity, message, remedy, flagAdvice, existing, accepted].join("\n");
  return [...groupedBy(findingsOf(plan), keyOf).values()].flatMap((places) =>
    places[0] ? { finding: places[0].finding, places } : [],
  );
}

const isAsItWas = ({ action, rollout }: ObjectPlan) =>
  action === "unchanged" && (rollout?.outcome ?? "none") === "none";

/** The objects that change, by their environment's name. Those with an error come first, and then those with a warning. */
export function changedObjectsOf({ objects }: Plan): Map<string | undefined, ObjectPlan[]> {
  const rankOf = ({ findings }: ObjectPlan) =>
    ["error", "warning", undefined].findIndex((level) => !level || findings.some(({ severity }) => severity === level));
  const changed = objects.filter((object) => !isAsItWas(object)).sort((a, b) => rankOf(a) - rankOf(b));
  return groupedBy(changed, ({ environment }) => environment);
}

export function verdictOf(plan: Plan): string {
  const worst = findingsOf(plan)[0]?.finding.severity;
  return worst === "error"
    ? "The change has errors"
    : worst === "warning"
      ? "The change has warnings"
      : "No new problem";
}
