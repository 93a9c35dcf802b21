// A plan's findings in SARIF 2.1.0, which code scanning shows on the lines of a pull request.

import { createHash } from "node:crypto";
import { type FileNaming, pathFromTop } from "../../plan/report/file-names.ts";
import type { Plan, Severity } from "../../plan/report/report.ts";
import { findingsOf, type PlacedFinding } from "../../plan/report/summary.ts";
import { printable } from "../../wire/terminal-text.ts";
import { fullRemedyOf, subjectOf } from "./phrases.ts";

export interface SarifOptions extends FileNaming {
  readonly tool?: string;
}

const levels: Record<Severity, string> = { error: "error", warning: "warning", info: "note" };

const uriOf = (file: string, naming: FileNaming) =>
  pathFromTop(file, naming).split("/").map(encodeURIComponent).join("/");

/** SARIF takes brackets in a message for a link, and braces for a placeholder. */
const escaped = (text: string) => text.replace(/[\\[\]]/g, "\\$&").replace(/[{}]/g, "$&$&");

function resultOf({ finding, object }: PlacedFinding, options: SarifOptions) {
  const { code, severity, message, field, file, line, existing, accepted } = finding;
  const uri = uriOf(file, options);
  const subject = object ? subjectOf(object) : uri;
  return {
    ruleId: code,
    level: levels[severity],
    message: { text: escaped(`${subject}: ${message} ${fullRemedyOf(finding)}`) },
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
