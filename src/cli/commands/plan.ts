import { UserError } from "../../model/meta/errors.ts";
import { RecordStream } from "../../model/telemetry/records.ts";
import { planRepository, type RepositoryPlan } from "../../plan/plan-repository.ts";
import { parseAssumed } from "../../plan/start/stand-ins.ts";
import { behaviorsOf } from "../cluster-flags.ts";
import type { PlanFlags } from "../plan-flags.ts";
import { asJson } from "../plan-output/json.ts";
import { asMarkdown } from "../plan-output/markdown.ts";
import { report } from "../plan-output/print.ts";
import { asSarif } from "../plan-output/sarif.ts";
import { asText } from "../plan-output/text.ts";
import { describeSkippedFiles, printError } from "../terminal.ts";
import { logRecords } from "../verbose-log.ts";

function pathsOf({ filename, from = [], render }: PlanFlags): readonly string[] {
  if (!filename && render === undefined) throw new UserError("name the manifests with -f, as in: wherry plan -f .");
  if ([...(filename ?? []), ...from].filter((path) => path === "-").length > 1)
    throw new UserError("standard input can be read only once");
  return filename ?? ["."];
}

export function plan(flags: PlanFlags): Promise<void> {
  const sarif = (result: RepositoryPlan) => asSarif(result, { top: result.top, ref: flags.fromGit });
  return report(flags, { text: asText, markdown: asMarkdown, json: asJson, sarif }, async () => {
    const records = new RecordStream();
    if (flags.verbose) logRecords(records, flags.verbose);
    return planRepository({
      ...flags,
      paths: pathsOf(flags),
      kubeMinor: flags.kubeVersion,
      assumed: flags.assumeExists?.map(parseAssumed),
      behaviors: await behaviorsOf(flags),
      records,
      onSkipped: (count) => count > 0 && printError(describeSkippedFiles(count)),
    });
  });
}
