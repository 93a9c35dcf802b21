// The sentences that sum up a plan, which the terminal and the dashboard share.
import { formatDuration } from "../../model/values/time.ts";
import { counted } from "../../model/values/wording.ts";
import { type ObjectPlan, type Plan, type PlanFinding, type Severity, severities } from "./report.ts";
import { listed } from "./wording.ts";

export const timeOf = (seconds: number) => formatDuration(Math.round(seconds) * 1000);

/** The object's kind as a report prints it: `Deployment`, or `Deployment.example.com` for a custom one. */
export const kindOf = ({ kind, group }: Pick<ObjectPlan, "kind" | "group">) => (group ? `${kind}.${group}` : kind);

/** A finding, with its object if it is about one. */
export interface PlacedFinding {
  readonly finding: PlanFinding;
  readonly object?: ObjectPlan;
}

const severityOrder: readonly Severity[] = ["error", "warning", "info"];
const codeOrder = Object.keys(severities);

/** Every finding of the plan, the worst first. */
export function findingsOf({ objects, findings }: Plan): PlacedFinding[] {
  const rankOf = ({ finding: { severity, code } }: PlacedFinding) =>
    severityOrder.indexOf(severity) * codeOrder.length + codeOrder.indexOf(code);
  return [
    ...objects.flatMap((object) => object.findings.map((finding) => ({ finding, object }))),
    ...findings.map((finding) => ({ finding })),
  ].sort((a, b) => rankOf(a) - rankOf(b));
}

/** Such as `1 error, 0 warnings`. */
export function findingCountsOf(plan: Plan): string {
  const findings = findingsOf(plan);
  return ["error", "warning"]
    .map((level) => counted(findings.filter(({ finding }) => finding.severity === level).length, level))
    .join(", ");
}

export function summaryOf(plan: Plan): string {
  const { objects } = plan;
  const actions = {
    create: "to create",
    update: "to update",
    delete: "to delete",
    rejected: "rejected",
    unchanged: "unchanged",
  };
  const counts = Object.entries(actions).flatMap(([action, words]) => {
    const { length } = objects.filter((object) => object.action === action);
    return length > 0 ? `${length} ${words}` : [];
  });
  return `${counts.join(", ") || "Nothing to do"}. ${findingCountsOf(plan)}.`;
}

export function describeRollout({ action, rollout }: ObjectPlan): string[] {
  if (!rollout || action === "rejected") return [];
  const { outcome, podsCreated, podsDeleted, minAvailable, peakPods, seconds, causes, newRevisions } = rollout;
  const adoption = rollout.podsAdopted > 0 ? [`It adopts ${counted(rollout.podsAdopted, "existing pod")}.`] : [];
  if (outcome === "none") return [...adoption, "No pod comes or goes."];
  const ending = { complete: "Complete in", stuck: "Stuck after", manual: "Waits for you after" }[outcome];
  const revisions = newRevisions.length > 0 ? `New: ${listed(newRevisions)}.` : undefined;
  return [
    ...adoption,
    `${ending} ${timeOf(seconds)}: ${counted(podsCreated, "pod")} created, ${podsDeleted} deleted; at least ${minAvailable} available, at most ${peakPods} at once.`,
    ...(causes.length > 0 ? [`Caused by ${listed(causes, 5)}. ${revisions ?? "No new revision."}`] : []),
  ];
}
