// The helpers that plan's text and markdown formats share.

import type { ObjectPlan, PlanFinding, PodCounts, Rollout } from "../../plan/report/report.ts";
import { kindOf, timeOf } from "../../plan/report/summary.ts";
import { printable } from "../../wire/terminal-text.ts";

const TIMELINE_COLUMNS_MAX = 10;

/** Escapes line breaks, so that a name cannot add a line of its own to the report. */
export const oneLine = (text: string) => printable(text).replace(/[\n\u2028\u2029]/g, "\\n");

type Named = Pick<ObjectPlan, "environment" | "kind" | "group" | "namespace" | "name">;

export const titleOf = (object: Named) =>
  `${kindOf(object)} ${[object.namespace, object.name].filter(Boolean).join("/")}`;

/** Names an object among those of all environments. */
export const subjectOf = (object: Named) =>
  object.environment ? `${titleOf(object)} in ${object.environment}` : titleOf(object);

export const locationOf = ({ file, line }: PlanFinding) => `${file}:${line}`;

export const fullRemedyOf = ({ remedy, flagAdvice }: PlanFinding) => (flagAdvice ? `${remedy} ${flagAdvice}` : remedy);

/** Says why a finding is only a note, or else what to do about it. */
export function adviceOf(finding: PlanFinding): string {
  if (finding.accepted !== undefined) return `Accepted: ${finding.accepted}`;
  return finding.existing ? `The start has this too. ${fullRemedyOf(finding)}` : fullRemedyOf(finding);
}

/**
 * The timeline's columns: the counts before the change, and the last counts of each later second. If there are too
 * many, it keeps the one with the lowest availability and an even spread of the rest.
 */
function timelineColumnsOf({ timeline }: Rollout): PodCounts[] {
  const all = timeline.filter(({ seconds }, index) => index === 0 || seconds !== timeline[index + 1]?.seconds);
  if (all.length <= TIMELINE_COLUMNS_MAX) return all;
  const worst = all.reduce((a, b) => (b.available < a.available ? b : a));
  const steps = TIMELINE_COLUMNS_MAX - 2;
  const spread = Array.from({ length: steps + 1 }, (_, step) => all[Math.round((step * (all.length - 1)) / steps)]);
  return all.filter((counts) => counts === worst || spread.includes(counts));
}

/** The timeline as aligned rows, or no rows if no pod is replaced. They hold no text from a manifest. */
export function timelineOf({ rollout }: ObjectPlan): string[] {
  const columns = rollout && rollout.outcome !== "none" ? timelineColumnsOf(rollout) : [];
  if (columns.length < 2 || columns.every(({ old, new: upToDate }, index) => index > 0 || old + upToDate === 0))
    return [];
  const rowNames = (["old", "new", "terminating", "available"] as const).filter(
    (name) => name !== "terminating" || columns.some((counts) => counts[name] > 0),
  );
  const rows = [
    ["", ...columns.map(({ seconds }, index) => (index === 0 ? "before" : timeOf(seconds)))],
    ...rowNames.map((name) => [name, ...columns.map((counts) => String(counts[name]))]),
  ];
  const widthOf = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row.map((cell, at) => (at === 0 ? cell.padEnd(widthOf(0)) : cell.padStart(widthOf(at) + 2))).join(""),
  );
}
