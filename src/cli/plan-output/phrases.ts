// What the text and the markdown say alike.
import type { Finding, Moment, ObjectPlan, Rollout } from "../../plan/report/report.ts";
import { timeOf } from "../../plan/report/summary.ts";
import { printable } from "../terminal.ts";

const TIMELINE_COLUMNS_MAX = 10;

/** A line break in a name must not pass for a line of the report. */
export const oneLine = (text: string) => printable(text).replace(/[\n\u2028\u2029]/g, "\\n");

export const nameOf = ({ namespace, name }: ObjectPlan) => (namespace ? `${namespace}/${name}` : name);
export const placeOf = ({ file, line }: Finding) => `${file}:${line}`;

export function isQuiet({ action, rollout, findings }: ObjectPlan): boolean {
  return action === "unchanged" && findings.length === 0 && (rollout?.outcome ?? "none") === "none";
}

/** The start, and how each later instant ends. If those are too many, the worst and an even spread of the rest. */
function keyMoments({ timeline }: Rollout): Moment[] {
  const all = timeline.filter(({ seconds }, index) => index === 0 || seconds !== timeline[index + 1]?.seconds);
  if (all.length <= TIMELINE_COLUMNS_MAX) return all;
  const worst = all.reduce((a, b) => (b.available < a.available ? b : a));
  const steps = TIMELINE_COLUMNS_MAX - 2;
  const spread = Array.from({ length: steps + 1 }, (_, step) => all[Math.round((step * (all.length - 1)) / steps)]);
  return all.filter((moment) => moment === worst || spread.includes(moment));
}

/** Aligned rows that hold only numbers and our own words. None if pods are not replaced. */
export function timelineOf({ rollout }: ObjectPlan): string[] {
  const moments = rollout && rollout.outcome !== "none" ? keyMoments(rollout) : [];
  if (moments.length < 2 || moments.every(({ old, new: fresh }, index) => index > 0 || old + fresh === 0)) return [];
  const counts = (["old", "new", "terminating", "available"] as const).filter(
    (name) => name !== "terminating" || moments.some((moment) => moment[name] > 0),
  );
  const rows = [
    ["", ...moments.map(({ seconds }, index) => (index === 0 ? "before" : timeOf(seconds)))],
    ...counts.map((name) => [name, ...moments.map((moment) => String(moment[name]))]),
  ];
  const widthOf = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row.map((cell, at) => (at === 0 ? cell.padEnd(widthOf(0)) : cell.padStart(widthOf(at) + 2))).join(""),
  );
}
