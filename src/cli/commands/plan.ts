import { UserError } from "../../model/meta/errors.ts";
import { RecordStream } from "../../model/telemetry/records.ts";
import { type PlanRequest, plan as planChange } from "../../plan/plan.ts";
import type { Plan } from "../../plan/report/report.ts";
import { parseAssumed } from "../../plan/sandbox/stand-ins.ts";
import { readInputsAt } from "../../plan/sources/git.ts";
import { readInputs } from "../../plan/sources/inputs.ts";
import { describeFailure } from "../../wire/terminal-text.ts";
import { behaviorsOf } from "../cluster-flags.ts";
import { COULD_NOT_PLAN, type PlanFlags } from "../plan-flags.ts";
import { asJson } from "../plan-output/json.ts";
import { asMarkdown } from "../plan-output/markdown.ts";
import { asText } from "../plan-output/text.ts";
import { describeSkippedFiles, printError } from "../terminal.ts";
import { logRecords } from "../verbose-log.ts";

const failingSeverities = { error: ["error"], warning: ["error", "warning"], never: [] as string[] };

async function readChange(flags: PlanFlags, onSkipped: (files: readonly string[]) => void): Promise<PlanRequest> {
  const { filename, from = [], fromGit, namespace = "default", release, values } = flags;
  if ([...filename, ...from].filter((path) => path === "-").length > 1)
    throw new UserError("standard input can be read only once");
  if (flags.live) return (await import("../../plan/live/request.ts")).readLiveChange(filename, { ...flags, onSkipped });
  const options = { namespace, release, values, kubeMinor: flags.kubeVersion };
  const isUpgrade = flags.mode === "helm" && (from.length > 0 || fromGit !== undefined);
  const manifests = await readInputs(filename, { ...options, isUpgrade, onSkipped });
  const history = await (fromGit === undefined ? readInputs(from, options) : readInputsAt(fromGit, filename, options));
  return { manifests, history, namespace };
}

function print(plan: Plan, format: PlanFlags["output"]): void {
  const isColoured = process.stdout.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";
  const render = { text: () => asText(plan, isColoured), markdown: () => asMarkdown(plan), json: () => asJson(plan) };
  process.stdout.write(render[format]());
  if (format === "json") for (const gap of plan.gaps) printError(gap);
}

export async function plan(flags: PlanFlags): Promise<void> {
  const { mode, prune, nodes, assumeExists = [], output, failOn } = flags;
  try {
    const assumed = assumeExists.map(parseAssumed);
    const behaviors = await behaviorsOf(flags);
    const skipped: string[] = [];
    const change = await readChange(flags, (files) => skipped.push(...files));
    if (skipped.length > 0) printError(describeSkippedFiles(skipped.length));
    // A failed `helm template | wherry plan -f -` gives empty input, which must not look like a harmless change.
    if (change.manifests.length === 0 && !((prune || mode === "helm") && change.history?.length))
      throw new UserError(`there are no objects in ${flags.filename.join(", ")}`);
    const records = new RecordStream();
    if (flags.verbose) logRecords(records, flags.verbose);
    const result = await planChange({
      ...change,
      kubeMinor: flags.kubeVersion,
      mode,
      prune,
      nodes,
      assumed,
      behaviors,
      records,
    });
    print(result, output);
    const findings = result.objects.flatMap((object) => object.findings);
    process.exitCode = findings.some(({ severity }) => failingSeverities[failOn].includes(severity)) ? 1 : 0;
  } catch (error) {
    printError(describeFailure(error));
    process.exitCode = COULD_NOT_PLAN;
  }
}
