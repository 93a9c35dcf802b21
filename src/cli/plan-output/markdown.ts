// A plan as a pull request's comment. What matters most comes first, and what does not fit is counted.

import type { FieldChange, ObjectPlan, Plan } from "../../plan/report/report.ts";
import { describeRollout, summaryOf, timeOf } from "../../plan/report/summary.ts";
import { listed } from "../../plan/report/wording.ts";
import { changedObjectsOf, type FoldedFinding, foldedFindingsOf, verdictOf } from "./folding.ts";
import { code, fenced, prose, row, tableHead } from "./markdown-text.ts";
import { adviceOf, locationOf, subjectOf, timelineOf } from "./phrases.ts";

/** GitHub takes 65,536 characters. Bytes are counted, which are never fewer, and some are left for a bot's marker. */
const COMMENT_BYTES_MAX = 65_000;
const OBJECT_BYTES_MAX = 12_000;
const TEXT_LENGTH_MAX = 700;
const PLACES_MAX = 25;
/** Room for a section's count of what was left out. */
const OMISSION_BYTES = 100;

const bytesOf = (text: string) => Buffer.byteLength(text);
export const clipped = (text: string) => (text.length > TEXT_LENGTH_MAX ? `${text.slice(0, TEXT_LENGTH_MAX)}…` : text);

interface Section {
  readonly head: string;
  readonly items: readonly string[];
  readonly separator?: string;
  readonly foot?: string;
  /** The most that it may take of the room that the sections before it have left. */
  readonly share: number;
}

/** The section with as many of its items as fit. */
function fitted({ head, items, separator = "\n", foot = "" }: Omit<Section, "share">, bytesMax: number): string {
  if (items.length === 0) return "";
  let room = bytesMax - bytesOf(head + foot) - OMISSION_BYTES;
  const shown = items.filter((item) => {
    const bytes = bytesOf(item + separator);
    if (bytes > room) return false;
    room -= bytes;
    return true;
  });
  const omitted = items.length - shown.length;
  const omission = omitted > 0 ? `\n\n… and ${omitted} more, which \`-o text\` and \`-o json\` show.` : "";
  return `${head}${shown.join(separator)}${omission}${foot}`;
}

const folded = (title: string) => ({ head: `<details><summary>${title}</summary>\n\n`, foot: "\n\n</details>" });

function findingItem({ finding, places }: FoldedFinding): string {
  const placeTexts = places.map(({ finding: each, object }) =>
    [object && code(clipped(subjectOf(object))), code(clipped(locationOf(each)))].filter(Boolean).join(" at "),
  );
  const where = listed(placeTexts, finding.severity === "info" ? 3 : PLACES_MAX);
  const text = [finding.message, adviceOf(finding)].map((each) => prose(clipped(each))).join(" ");
  return `- **${finding.severity}** ${code(finding.code)} in ${where}: ${text}`;
}

function overviewRow(object: ObjectPlan): string {
  const { action, rollout } = object;
  const subject = code(clipped(subjectOf(object)));
  if (!rollout || rollout.outcome === "none") return row([subject, action, rollout?.outcome ?? "", "", "", "", ""]);
  const { outcome, podsCreated, podsDeleted, minAvailable, peakPods, seconds } = rollout;
  return row([subject, action, outcome, `+${podsCreated} −${podsDeleted}`, minAvailable, peakPods, timeOf(seconds)]);
}

function diffBlock({ field, diff = [] }: FieldChange): string {
  let room = OBJECT_BYTES_MAX / 2;
  const shown = diff.map(clipped).filter((line) => {
    room -= bytesOf(line) + 1;
    return room >= 0;
  });
  const omission = shown.length < diff.length ? [`… and ${diff.length - shown.length} more lines`] : [];
  return `${code(clipped(field))}\n\n${fenced("diff", [...shown, ...omission])}`;
}

function objectItem(object: ObjectPlan): string[] {
  const { changes, warnings } = object;
  const timeline = timelineOf(object);
  if (changes.length + warnings.length + timeline.length === 0) return [];
  const cell = (value: string | undefined) => (value === undefined ? "" : code(clipped(value)));
  const rows = changes
    .filter(({ diff }) => !diff)
    .map(({ field, before, after }) => row([field, before, after].map(cell)));
  const blocks = [
    fitted({ head: `${tableHead(["Field", "Before", "After"])}\n`, items: rows }, OBJECT_BYTES_MAX / 3),
    ...describeRollout(object).map((text) => prose(clipped(text))),
    timeline.length > 0 ? fenced("text", timeline) : "",
    ...warnings.map((warning) => `The server warns: ${prose(clipped(warning))}`),
    ...changes.filter(({ diff }) => diff).map(diffBlock),
  ];
  const head = `#### ${code(clipped(subjectOf(object)))}\n\n`;
  return [fitted({ head, items: blocks.filter(Boolean), separator: "\n\n" }, OBJECT_BYTES_MAX)];
}

/** The heading and the findings, then the body, and then the gaps, notes and assumptions. */
export function markdownReport(plan: Plan, heading: string, body: readonly Section[]): string {
  const findings = foldedFindingsOf(plan);
  const itemsOf = (isNote: boolean) =>
    findings.filter(({ finding }) => (finding.severity === "info") === isNote).map(findingItem);
  const sentences = (texts: readonly string[]) => texts.map((text) => `- ${prose(clipped(text))}`);
  const notes = itemsOf(true);
  const sections: Section[] = [
    { head: "", items: itemsOf(false), share: 0.6 },
    ...body,
    { ...folded(`Gaps (${plan.gaps.length})`), items: sentences(plan.gaps), share: 0.4 },
    { ...folded(`Notes (${notes.length})`), items: notes, share: 0.5 },
    { ...folded("Assumptions"), items: sentences(plan.assumptions), share: 0.9 },
  ];
  let text = heading;
  for (const section of sections) {
    const part = fitted(section, section.share * (COMMENT_BYTES_MAX - bytesOf(text)));
    if (part) text += `\n${part}\n`;
  }
  return text;
}

export function asMarkdown(plan: Plan): string {
  const weightOf = ({ findings: own, rollout }: ObjectPlan) =>
    own.some(({ severity }) => severity !== "info") ? 0 : rollout && rollout.outcome !== "none" ? 1 : 2;
  const objects = [...changedObjectsOf(plan).values()].flat().sort((a, b) => weightOf(a) - weightOf(b));
  const columns = ["Object", "Action", "Rollout", "Pods", "Lowest availability", "Peak pods", "Time"];
  const details = objects.flatMap(objectItem);
  return markdownReport(plan, `## ${verdictOf(plan)}\n\n${summaryOf(plan)}\n`, [
    { head: `${tableHead(columns)}\n`, items: objects.map(overviewRow), share: 0.25 },
    { ...(details.length > 3 ? folded("Changes") : { head: "" }), items: details, separator: "\n\n", share: 0.8 },
  ]);
}
