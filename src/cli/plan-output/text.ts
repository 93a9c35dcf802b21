import type { ObjectPlan, Plan, PlanFinding } from "../../plan/report/report.ts";
import { describeRollout, kindOf, summaryOf } from "../../plan/report/summary.ts";
import { hasNothingToReport, locationOf, nameOf, oneLine, timelineOf } from "./phrases.ts";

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

function findingLines(finding: PlanFinding, paint: Styler): string[] {
  const { severity, code, message, remedy } = finding;
  return [
    `${paint(colours[severity], `${severity} ${code}`)} at ${oneLine(locationOf(finding))}`,
    `  ${oneLine(message)}`,
    `  ${oneLine(remedy)}`,
  ];
}

function objectLines(object: ObjectPlan, paint: Styler): string[] {
  const { action, changes, findings, warnings } = object;
  const [mark, colour] = symbols[action];
  const heading = `${paint(colour, mark)} ${paint("bold", oneLine(`${kindOf(object)} ${nameOf(object)}`))} ${paint(colour, action)}`;
  if (hasNothingToReport(object)) return [heading];
  const details = [
    ...changes.map(({ field, before = "(none)", after = "(none)" }) => oneLine(`${field}: ${before} → ${after}`)),
    ...(action === "update" && changes.length === 0 ? ["Only kubectl's record of the manifest changes."] : []),
    ...describeRollout(object).map(oneLine),
    ...timelineOf(object).map((row) => paint("dim", `  ${row}`)),
    ...findings.flatMap((finding) => findingLines(finding, paint)),
    ...warnings.map((warning) => oneLine(`The server warns: ${warning}`)),
  ];
  return [heading, ...details.map((line) => `    ${line}`)];
}

export function asText(plan: Plan, isColoured: boolean): string {
  const paint: Styler = (style, text) => (isColoured ? `\x1b[${codes[style]}m${text}\x1b[0m` : text);
  const section = (title: string, items: readonly string[]) =>
    items.length > 0 ? ["", paint("bold", title), ...items.map((item) => `  ${oneLine(item)}`)] : [];
  return [
    ...plan.objects.flatMap((object) => objectLines(object, paint)),
    ...section("Gaps", plan.gaps),
    ...section("Assumptions", plan.assumptions),
    "",
    paint("bold", summaryOf(plan)),
    "",
  ].join("\n");
}
