// A plan's findings in SARIF 2.1.0, which code scanning shows on the lines of a pull request.

import { createHash } from "node:crypto";
import { relative, resolve, sep } from "node:path";
import type { Plan, Severity } from "../../plan/report/report.ts";
import { findingsOf, type PlacedFinding } from "../../plan/report/summary.ts";
import { printable } from "../../wire/terminal-text.ts";
import { subjectOf } from "./phrases.ts";

export interface SarifOptions {
  /** The top of the repository. Without one, paths are relative to the current folder. */
  readonly top?: string | undefined;
  /** The commit of `--from-git`, with which the names of its files begin. */
  readonly ref?: string | undefined;
  readonly tool?: string;
}

const levels: Record<Severity, string> = { error: "error", warning: "warning", info: "note" };

function uriOf(file: string, { top = ".", ref }: SarifOptions): string {
  const isEarlier = ref !== undefined && file.startsWith(`${ref}:`);
  const segments = isEarlier ? file.slice(ref.length + 1).split("/") : relative(top, resolve(file)).split(sep);
  return segments.map(encodeURIComponent).join("/");
}

/** SARIF takes brackets in a message for a link, and braces for a placeholder. */
const escaped = (text: string) => text.replace(/[\\[\]]/g, "\\$&").replace(/[{}]/g, "$&$&");

function resultOf({ finding, object }: PlacedFinding, options: SarifOptions) {
  const { code, severity, message, remedy, field, file, line, existing, accepted } = finding;
  const uri = uriOf(file, options);
  const subject = object ? subjectOf(object) : uri;
  return {
    ruleId: code,
    level: levels[severity],
    message: { text: escaped(`${subject}: ${message} ${remedy}`) },
    locations: [
      { physicalLocation: { artifactLocation: { uri, uriBaseId: "%SRCROOT%" }, region: { startLine: line } } },
    ],
    partialFingerprints: {
      "wherryFinding/v1": createHash("sha256").update([code, subject, field].join("\n")).digest("hex"),
    },
    baselineState: existing ? "unchanged" : "new",
    suppressions: accepted === undefined ? undefined : [{ kind: "external", justification: accepted }],
  };
}

export function asSarif(plan: Plan, options: SarifOptions = {}): string {
  const results = findingsOf(plan).map((placed) => resultOf(placed, options));
  const rules = [...new Set(results.map(({ ruleId }) => ruleId))].map((id) => ({ id, shortDescription: { text: id } }));
  const toolExecutionNotifications = plan.gaps.map((gap) => ({ level: "note", message: { text: escaped(gap) } }));
  const run = {
    tool: { driver: { name: options.tool ?? "wherry plan", rules } },
    invocations: [{ executionSuccessful: true, toolExecutionNotifications }],
    results,
  };
  const log = { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
  return `${printable(JSON.stringify(log, null, 2))}\n`;
}
