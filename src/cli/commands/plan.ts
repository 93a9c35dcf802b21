import { writeFile } from "node:fs/promises";
import { UserError } from "../../model/meta/errors.ts";
import { RecordStream } from "../../model/telemetry/records.ts";
import { planRepository, type RepositoryPlan } from "../../plan/plan-repository.ts";
import { findingsOf } from "../../plan/report/summary.ts";
import { parseAssumed } from "../../plan/start/stand-ins.ts";
import { describeFailure } from "../../wire/terminal-text.ts";
import { behaviorsOf } from "../cluster-flags.ts";
import { COULD_NOT_PLAN, type PlanFlags } from "../plan-flags.ts";
import { asJson } from "../plan-output/json.ts";
import { asMarkdown } from "../plan-output/markdown.ts";
import { asSarif } from "../plan-output/sarif.ts";
import { asText } from "../plan-output/text.ts";
import { describeSkippedFiles, printError } from "../terminal.ts";
import { logRecords } from "../verbose-log.ts";

const failingSeverities = { error: ["error"], warning: ["error", "warning"], never: [] as string[] };

function pathsOf({ filename, from = [], render }: PlanFlags): readonly string[] {
  if (!filename && render === undefined) throw new UserError("name the manifests with -f, as in: wherry plan -f .");
  if ([...(filename ?? []), ...from].filter((path) => path === "-").length > 1)
    throw new UserError("standard input can be read only once");
  return filename ?? ["."];
}

async function print(plan: RepositoryPlan, { output, sarif, fromGit }: PlanFlags): Promise<void> {
  const isColoured = process.stdout.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  const render = {
    text: () => asText(plan, isColoured),
    markdown: () => asMarkdown(plan),
    json: () => asJson(plan),
    sarif: () => asSarif(plan, { top: plan.top, ref: fromGit }),
  };
  if (sarif !== undefined) await writeFile(sarif, render.sarif());
  process.stdout.write(render[output]());
  if (output === "json") for (const gap of plan.gaps) printError(gap);
}

export async function plan(flags: PlanFlags): Promise<void> {
  try {
    const records = new RecordStream();
    if (flags.verbose) logRecords(records, flags.verbose);
    const result = await planRepository({
      ...flags,
      paths: pathsOf(flags),
      kubeMinor: flags.kubeVersion,
      assumed: flags.assumeExists?.map(parseAssumed),
      behaviors: await behaviorsOf(flags),
      records,
      onSkipped: (count) => count > 0 && printError(describeSkippedFiles(count)),
    });
    await print(result, flags);
    const fails = findingsOf(result).some(({ finding }) => failingSeverities[flags.failOn].includes(finding.severity));
    process.exitCode = fails ? 1 : 0;
  } catch (error) {
    printError(describeFailure(error));
    process.exitCode = COULD_NOT_PLAN;
  }
}
