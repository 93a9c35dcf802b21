// A plan as a pull request's comment. The request's author chooses the names and values in it, so none of them may
// become markup, a link or a mention.
import type { ObjectPlan, Plan, PlanFinding } from "../../plan/report/report.ts";
import { describeRollout, kindOf, summaryOf, timeOf } from "../../plan/report/summary.ts";
import { hasNothingToReport, locationOf, nameOf, oneLine, timelineOf } from "./phrases.ts";

/**
 * Formats text as code. Text that could end the backticks or a table's cell, or that looks like markup, is written in
 * HTML entities instead.
 */
function code(raw: string): string {
  const text = oneLine(raw);
  if (text.trim() !== "" && !/[`|<>\\]|\]\(/.test(text)) return `\`${text}\``;
  return `<code>${text.replace(/[^\p{L}\p{N} ,"'=/-]/gu, (character) => `&#${character.codePointAt(0)};`)}</code>`;
}

const isPlainWord = (word: string) =>
  /^[\p{L}\p{N}.,;:'"()%/=-]*$/u.test(word) && !/:\/\/|www\.|:\S+:|mailto:/i.test(word);

/** Formats a sentence that may quote a manifest. Any word that could be markup is formatted as code. */
function prose(text: string): string {
  const word = (each: string) => {
    const [, body = "", stop = ""] = /^(.*?)([.,;:]?)$/s.exec(each) ?? [];
    return isPlainWord(each) ? each : code(body) + stop;
  };
  return oneLine(text).split(" ").map(word).join(" ");
}

const titleOf = (object: ObjectPlan) => code(`${kindOf(object)} ${nameOf(object)}`);
const row = (cells: readonly (string | number)[]) => `| ${cells.join(" | ")} |`;
const table = (head: readonly string[], rows: readonly string[]) =>
  rows.length > 0 ? [[row(head), row(head.map(() => "---")), ...rows].join("\n")] : [];
const list = (items: readonly string[]) => (items.length > 0 ? [items.map((item) => `- ${item}`).join("\n")] : []);

function overviewRow(object: ObjectPlan): string {
  const { action, rollout } = object;
  if (!rollout || rollout.outcome === "none")
    return row([titleOf(object), action, rollout?.outcome ?? "", "", "", "", ""]);
  const { outcome, podsCreated, podsDeleted, minAvailable, peakPods, seconds } = rollout;
  return row([
    titleOf(object),
    action,
    outcome,
    `+${podsCreated} −${podsDeleted}`,
    minAvailable,
    peakPods,
    timeOf(seconds),
  ]);
}

function findingItem(finding: PlanFinding): string {
  const { severity, message, remedy } = finding;
  return `**${severity}** ${code(finding.code)} at ${code(locationOf(finding))}: ${prose(message)} ${prose(remedy)}`;
}

function objectBlocks(object: ObjectPlan): string[] {
  const { changes, findings, warnings } = object;
  const timeline = timelineOf(object);
  if (changes.length + findings.length + warnings.length + timeline.length === 0) return [];
  const cell = (value: string | undefined) => (value === undefined ? "" : code(value));
  return [
    `### ${titleOf(object)}`,
    ...list([...findings.map(findingItem), ...warnings.map((warning) => `The server warns: ${prose(warning)}`)]),
    ...table(
      ["Field", "Before", "After"],
      changes.map(({ field, before, after }) => row([field, before, after].map(cell))),
    ),
    ...describeRollout(object).map(prose),
    ...(timeline.length > 0 ? [["```text", ...timeline, "```"].join("\n")] : []),
  ];
}

export function asMarkdown(plan: Plan): string {
  const shown = plan.objects.filter((object) => !hasNothingToReport(object));
  const section = (title: string, items: readonly string[]) =>
    items.length > 0 ? [`### ${title}`, ...list(items.map(prose))] : [];
  const blocks = [
    "## Plan",
    summaryOf(plan),
    ...table(
      ["Object", "Action", "Rollout", "Pods", "Lowest availability", "Peak pods", "Time"],
      shown.map(overviewRow),
    ),
    ...shown.flatMap(objectBlocks),
    ...section("Gaps", plan.gaps),
    ...section("Assumptions", plan.assumptions),
  ];
  return `${blocks.join("\n\n")}\n`;
}
