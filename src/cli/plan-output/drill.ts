// A drill in each of plan's formats. A table of workloads takes the place of the changes.

import type { RepositoryDrill } from "../../drill/drill-repository.ts";
import type { DrillReport, WorkloadReport } from "../../drill/report.ts";
import { counted } from "../../model/values/wording.ts";
import { findingCountsOf, findingsOf } from "../../plan/report/summary.ts";
import { findingOf, jsonText } from "./json.ts";
import { clipped, markdownReport } from "./markdown.ts";
import { code, prose, row, tableHead } from "./markdown-text.ts";
import { oneLine, subjectOf } from "./phrases.ts";
import type { Formats } from "./print.ts";
import { asSarif } from "./sarif.ts";
import { textReport } from "./text.ts";

const columns = ["Workload", "Ready", "Lowest", "At the end", "During"];
const verdicts = { error: "The drill found errors", warning: "The drill found warnings", info: "No problem" };

const verdictOf = (drill: DrillReport) => verdicts[findingsOf(drill)[0]?.finding.severity ?? "info"];
const summaryOf = (drill: DrillReport) => `${counted(drill.workloads.length, "workload")}. ${findingCountsOf(drill)}.`;
const worstFirst = ({ workloads }: DrillReport) => workloads.toSorted((a, b) => a.minAvailable - b.minAvailable);
const countsOf = ({ available, minAvailable, endAvailable }: WorkloadReport) => [available, minAvailable, endAvailable];

function tableLines(drill: DrillReport): string[] {
  const workloads = worstFirst(drill);
  const rows = workloads.map((each) =>
    [subjectOf(each), ...countsOf(each), each.during ?? ""].map(String).map(oneLine),
  );
  const widths = columns.map((title, at) =>
    rows.reduce((most, cells) => Math.max(most, cells[at]?.length ?? 0), title.length),
  );
  const aligned = (cells: readonly string[]) =>
    cells
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd();
  const lines = rows.flatMap((cells, index) => {
    const blocker = workloads[index]?.blocker;
    return [aligned(cells), ...(blocker ? [`    ${oneLine(blocker)}`] : [])];
  });
  return lines.length > 0 ? ["", aligned(columns), ...lines] : [];
}

function markdownRow(workload: WorkloadReport): string {
  const { during, blocker = "" } = workload;
  return row([
    code(clipped(subjectOf(workload))),
    ...countsOf(workload),
    during ? code(during) : "",
    prose(clipped(blocker)),
  ]);
}

function asJson(drill: DrillReport): string {
  const findings = findingsOf(drill).map(({ finding, object }) => {
    const { environment, kind, namespace, name } = object ?? {};
    return { ...findingOf(finding), environment, kind, namespace, name };
  });
  return jsonText({ workloads: drill.workloads, findings, gaps: drill.gaps });
}

export const drillFormats: Formats<RepositoryDrill> = {
  text: (drill, isColoured) =>
    textReport(drill, `${verdictOf(drill)}. ${summaryOf(drill)}`, () => tableLines(drill), isColoured),
  markdown: (drill) =>
    markdownReport(drill, `## ${verdictOf(drill)}\n\n${summaryOf(drill)}\n`, [
      { head: `${tableHead([...columns, "What blocks"])}\n`, items: worstFirst(drill).map(markdownRow), share: 0.8 },
    ]),
  json: asJson,
  sarif: (drill) => asSarif(drill, { top: drill.top, tool: "wherry drill" }),
};
