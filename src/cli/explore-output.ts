import type { Progress } from "../explore/exploration.ts";
import type { Finding, Report, TimelineEntry } from "../explore/report.ts";
import { describeStep, type Step } from "../explore/steps.ts";
import { counted } from "../model/values/wording.ts";
import { printableLine, shellQuoted } from "../wire/terminal-text.ts";

const DIFFERENCES_MAX = 8;
const WRITES_MAX = 20;

/** The command line that was given, for one fault alone. */
function replayCommandOf({ id }: Finding, given: readonly string[]): string {
  const end = given.includes("--") ? given.indexOf("--") : given.length;
  const flags = given.slice(1, end);
  const isReplay = (word: string, index: number) => /^--replay(=|$)/.test(word) || flags[index - 1] === "--replay";
  const kept = flags.filter((word, index) => !isReplay(word, index));
  return ["wherry", "explore", "--replay", id, ...kept, ...given.slice(end)].map(shellQuoted).join(" ");
}

export function asJson(report: Report, given: readonly string[]): string {
  const findings = report.findings.map((finding) => ({ ...finding, replay: replayCommandOf(finding, given) }));
  return `${JSON.stringify({ ...report, findings }, null, 2)}\n`;
}

function shortened(lines: readonly string[], max: number): string[] {
  return lines.length > max ? [...lines.slice(0, max), `… and ${lines.length - max} more`] : [...lines];
}

/** Puts a count in place of a line's repeats. */
function folded(lines: readonly string[]): string[] {
  const starts = lines.flatMap((line, index) => (line === lines[index - 1] ? [] : index));
  return starts.map((start, index) => {
    const count = (starts[index + 1] ?? lines.length) - start;
    return `${lines[start]}${count > 1 ? `, ${count} times` : ""}`;
  });
}

/** Starts at the step of the fault, and no more than a few writes before it. */
function timelineLines(entries: readonly TimelineEntry[]): string[] {
  const fault = entries.findIndex(({ type }) => type === "fault");
  const start = Math.max(
    entries.findIndex(({ step }) => step === entries[fault]?.step),
    fault - WRITES_MAX / 2,
  );
  const lines = entries
    .slice(start)
    .map(({ step, type, message }) => `step ${step}  ${type === "fault" ? `>> ${message}` : message}`);
  return shortened(folded(lines), WRITES_MAX);
}

function findingLines(finding: Finding, steps: readonly Step[], given: readonly string[]): string[] {
  const section = (title: string, lines: string[]) => [`  ${title}`, ...lines.map((line) => `    ${line}`)];
  const differences = finding.differences.map(({ message }) => message);
  return [
    `${finding.fault}: ${finding.description}`,
    ...section(`After ${describeStep(steps, finding.step)}:`, shortened(differences, DIFFERENCES_MAX)),
    ...section("The operator's writes:", timelineLines(finding.writes)),
    ...section("To replay it:", [replayCommandOf(finding, given)]),
    "",
  ];
}

/** What a reader must know before taking "no findings" for a clean result. */
export function caveatsOf({ faults: { notReached, skipped, unconfirmed } }: Report): string[] {
  return [
    skipped && `The --budget ran out before ${counted(skipped, "fault")} could be tried or replayed.`,
    notReached && `Runs did not come to the point of ${counted(notReached, "fault")}.`,
    unconfirmed && `${counted(unconfirmed, "fault")} made a difference that a replay did not repeat.`,
  ].filter((line) => line !== 0);
}

export function asText(report: Report, steps: readonly Step[], given: readonly string[]): string {
  const { findings, runs, faults } = report;
  const found = findings.length > 0 ? counted(findings.length, "finding") : "No findings";
  const lines = [
    ...findings.flatMap((finding) => findingLines(finding, steps, given)),
    `${found} from ${counted(faults.tried, "fault")}, in ${counted(runs, "run")}.`,
    ...caveatsOf(report),
  ];
  return lines.map((line) => `${printableLine(line)}\n`).join("");
}

const phases = { learning: "Running without a fault", trying: "Trying faults", confirming: "Confirming by replay" };

/** Keeps one line of a terminal up to date. Without progress it clears that line. */
export function showProgress(progress?: Progress): void {
  if (!process.stderr.isTTY || process.env.TERM === "dumb") return;
  const text = progress ? `${phases[progress.phase]}: ${progress.done} of ${progress.total}` : "";
  process.stderr.write(`\r\x1b[K${text}`);
}
