import { availableParallelism } from "node:os";
import { explore as exploreOperator } from "../../explore/explore.ts";
import { manifestsIn, readStep } from "../../explore/inputs.ts";
import { IgnoredFields } from "../../explore/outcome/ignored-fields.ts";
import type { Step } from "../../explore/steps.ts";
import { parseTrial } from "../../explore/trials/trial.ts";
import { UserError } from "../../model/meta/errors.ts";
import { describeFailure, printable } from "../../wire/terminal-text.ts";
import { settingsFromFlags } from "../cluster-flags.ts";
import type { ExploreFlags } from "../explore-flags.ts";
import { asJson, asText, caveatsOf, showProgress } from "../explore-output.ts";
import { forwardedSignals } from "../forward-signals.ts";
import { COULD_NOT_PLAN } from "../plan-flags.ts";
import { statusOfSignal } from "../run-command.ts";
import { printError, reportError } from "../terminal.ts";

/** A run spends most of its time waiting for silence, so there can be more of them than processors. */
const defaultJobs = () => Math.min(4 * availableParallelism(), 16);

function note(message: string): void {
  showProgress();
  printError(message);
}

async function exploreAndReport(command: readonly string[], flags: ExploreFlags, signal: AbortSignal): Promise<number> {
  if (process.platform === "win32") throw new UserError("explore needs process groups: run it in WSL");
  if (!command[0]) throw new UserError("the command to run is empty");
  const setUp = flags.filename ? await manifestsIn(flags.filename) : [];
  const steps: Step[] = [];
  for (const text of flags.steps) steps.push(await readStep(text));
  const report = await exploreOperator({
    settings: await settingsFromFlags(flags),
    setUp,
    steps,
    command,
    account: flags.as,
    faults: flags.faults,
    replay: flags.replay === undefined ? undefined : parseTrial(flags.replay, steps),
    ignored: new IgnoredFields(flags.ignore ?? []),
    quietMs: flags.quietAfter,
    budgetMs: flags.budget,
    jobs: flags.jobs ?? defaultJobs(),
    signal,
    reportError,
    onProgress: showProgress,
    onNote: note,
    onOutput: (text) => process.stderr.write(printable(text.replaceAll("\t", " "))),
  }).finally(showProgress);
  signal.throwIfAborted();
  const given = process.argv.slice(2);
  process.stdout.write(flags.output === "json" ? asJson(report, given) : asText(report, steps, given));
  if (flags.output === "json") caveatsOf(report).forEach(printError);
  const { planned, tried } = report.faults;
  if (planned > 0 && tried === 0) throw new UserError("no fault could be tried");
  return report.findings.length > 0 && flags.failOn === "error" ? 1 : 0;
}

export async function explore(command: readonly string[], flags: ExploreFlags): Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  for (const name of forwardedSignals) process.on(name, () => stopping.abort(name));
  process.exitCode = await exploreAndReport(command, flags, signal).catch((error) => {
    if (signal.aborted) return statusOfSignal(signal.reason);
    printError(describeFailure(error));
    return COULD_NOT_PLAN;
  });
}
