import type { FieldChange, ObjectPlan, Plan } from "../../plan/report/report.ts";
import { describeRollout, summaryOf } from "../../plan/report/summary.ts";
import { changedObjectsOf, type FoldedFinding, foldedFindingsOf, verdictOf } from "./folding.ts";
import { adviceOf, locationOf, oneLine, subjectOf, timelineOf, titleOf } from "./phrases.ts";

const NOTE_PLACES_MAX = 3;
/** A report of more lines than a terminal shows ends with its verdict again. */
const SHORT_REPORT_LINES_MAX = 24;
const codes = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
type Styler = (style: keyof typeof codes, text: string) => string;

const symbols = {
  create: ["+", "green"],
  update: ["~", "yellow"],
  delete: ["-", "red"],
  rejected: ["!", "red"],
  unchanged: ["=", "dim"],
} as const;
const colours = { error: "red", warning: "yellow", info: "cyan" } as const;

function findingLines({ finding, places }: FoldedFinding, paint: Styler): string[] {
  const { severity, code, message } = finding;
  const shown = severity === "info" ? places.slice(0, NOTE_PLACES_MAX) : places;
  const headings = shown.map(({ finding: each, object }) => {
    const place = object ? `${locationOf(each)}: ${subjectOf(object)}` : locationOf(each);
    return `${paint(colours[severity], `${severity} ${code}`)} at ${oneLine(place)}`;
  });
  const more = places.length > shown.length ? [`and ${places.length - shown.length} more`] : [];
  return [...headings, ...[...more, message, adviceOf(finding)].map((line) => `    ${oneLine(line)}`)];
}

function changeLines({ field, before = "(none)", after = "(none)", diff }: FieldChange, paint: Styler): string[] {
  if (!diff) return [oneLine(`${field}: ${before} → ${after}`)];
  const styleOf = (line: string) => (line.startsWith("+") ? "green" : line.startsWith("-") ? "red" : "dim");
  return [oneLine(`${field}:`), ...diff.map((line) => `  ${paint(styleOf(line), oneLine(line))}`)];
}

function objectLines(object: ObjectPlan, paint: Styler): string[] {
  const { action, changes, warnings } = object;
  const [mark, colour] = symbols[action];
  const heading = `${paint(colour, mark)} ${paint("bold", oneLine(titleOf(object)))} ${paint(colour, action)}`;
  const details = [
    ...changes.flatMap((change) => changeLines(change, paint)),
    ...(action === "update" && changes.length === 0 ? ["Only kubectl's record of the manifest changes."] : []),
    ...describeRollout(object).map(oneLine),
    ...timelineOf(object).map((row) => paint("dim", `  ${row}`)),
    ...warnings.map((warning) => oneLine(`The server warns: ${warning}`)),
  ];
  return [heading, ...details.map((line) => `    ${line}`)];
}

function section(title: string | undefined, lines: readonly string[], paint: Styler): string[] {
  return lines.length > 0 ? ["", ...(title ? [paint("bold", oneLine(title))] : []), ...lines] : [];
}

/** The verdict and the findings, then the body, and then the notes, gaps and assumptions. */
export function textReport(
  plan: Plan,
  verdict: string,
  body: (paint: Styler) => string[],
  isColoured: boolean,
): string {
  const paint: Styler = (style, text) => (isColoured ? `\x1b[${codes[style]}m${text}\x1b[0m` : text);
  const indented = (items: readonly string[]) => items.map((item) => `  ${oneLine(item)}`);
  const folded = foldedFindingsOf(plan);
  const findings = (isNote: boolean) =>
    folded
      .filter(({ finding }) => (finding.severity === "info") === isNote)
      .flatMap((each) => findingLines(each, paint));
  const notes = findings(true).map((line) => `  ${line}`);
  const heading = paint("bold", verdict);
  const lines = [
    heading,
    ...section(undefined, findings(false), paint),
    ...body(paint),
    ...section("Notes", notes, paint),
    ...section("Gaps", indented(plan.gaps), paint),
    ...section("Assumptions", indented(plan.assumptions), paint),
  ];
  return [...lines, ...(lines.length > SHORT_REPORT_LINES_MAX ? ["", heading] : []), ""].join("\n");
}

export function asText(plan: Plan, isColoured: boolean): string {
  const changes = (paint: Styler) =>
    [...changedObjectsOf(plan)].flatMap(([environment, objects]) => {
      const lines = objects.flatMap((object) => objectLines(object, paint));
      return section(environment && `Environment ${environment}`, lines, paint);
    });
  return textReport(plan, `${verdictOf(plan)}. ${summaryOf(plan)}`, changes, isColoured);
}
