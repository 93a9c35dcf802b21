// The sentences that sum up a plan, which the terminal and the dashboard share.
import { formatDuration } from "../../model/values/time.ts";
import { counted } from "../../model/values/wording.ts";
import type { ObjectPlan, Plan } from "./report.ts";
import { listed } from "./wording.ts";

export const timeOf = (seconds: number) => formatDuration(Math.round(seconds) * 1000);

/** The object's kind as a report prints it: `Deployment`, or `Deployment.example.com` for a custom one. */
export const kindOf = ({ kind, group }: ObjectPlan) => (group ? `${kind}.${group}` : kind);

export function summaryOf({ objects }: Plan): string {
  const findings = objects.flatMap((object) => object.findings);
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
  const [errors, warnings] = ["error", "warning"].map((level) =>
    counted(findings.filter(({ severity }) => severity === level).length, level),
  );
  return `${counts.join(", ") || "Nothing to do"}. ${errors}, ${warnings}.`;
}

export function describeRollout({ action, rollout }: ObjectPlan): string[] {
  if (!rollout || action === "rejected") return [];
  const { outcome, podsCreated, podsDeleted, minAvailable, peakPods, seconds, causes, newRevisions } = rollout;
  if (outcome === "none") return ["No pod comes or goes."];
  const ending = { complete: "Complete in", stuck: "Stuck after", manual: "Waits for you after" }[outcome];
  const revisions = newRevisions.length > 0 ? `New: ${listed(newRevisions)}.` : undefined;
  return [
    `${ending} ${timeOf(seconds)}: ${counted(podsCreated, "pod")} created, ${podsDeleted} deleted; at least ${minAvailable} available, at most ${peakPods} at once.`,
    ...(causes.length > 0 ? [`Caused by ${listed(causes, 5)}. ${revisions ?? "No new revision."}`] : []),
  ];
}
