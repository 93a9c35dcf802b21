// Prints the report of a plan or a drill, and sets the exit status.

import { writeFile } from "node:fs/promises";
import type { RepositoryPlan } from "../../plan/plan-repository.ts";
import { findingsOf } from "../../plan/report/summary.ts";
import { describeFailure } from "../../wire/terminal-text.ts";
import { COULD_NOT_PLAN, type PlanFlags } from "../plan-flags.ts";
import { printError } from "../terminal.ts";

export type Formats<Report> = Record<Exclude<PlanFlags["output"], "text">, (report: Report) => string> & {
  text(report: Report, isColoured: boolean): string;
};

const failingSeverities = { error: ["error"], warning: ["error", "warning"], never: [] as string[] };

export async function report<Report extends RepositoryPlan>(
  { output, sarif, failOn }: PlanFlags,
  formats: Formats<Report>,
  make: () => Promise<Report>,
): Promise<void> {
  try {
    const result = await make();
    const isColoured = process.stdout.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";
    if (sarif !== undefined) await writeFile(sarif, formats.sarif(result));
    process.stdout.write(output === "text" ? formats.text(result, isColoured) : formats[output](result));
    if (output === "json") for (const gap of result.gaps) printError(gap);
    const fails = findingsOf(result).some(({ finding }) => failingSeverities[failOn].includes(finding.severity));
    process.exitCode = fails ? 1 : 0;
  } catch (error) {
    printError(describeFailure(error));
    process.exitCode = COULD_NOT_PLAN;
  }
}
