import { type Command, InvalidArgumentError, Option } from "commander";
import { type FaultType, faultTypes } from "../explore/report.ts";
import { parseSpanMs } from "../model/values/time.ts";
import { type ClusterFlags, kubeVersionOption, withWorkloadFlags } from "./cluster-flags.ts";
import { COULD_NOT_PLAN } from "./plan-flags.ts";

export interface ExploreFlags extends ClusterFlags {
  readonly steps: readonly string[];
  readonly as?: string;
  readonly faults: readonly FaultType[];
  readonly ignore?: readonly string[];
  /** These two are in milliseconds. */
  readonly quietAfter: number;
  readonly budget: number;
  readonly jobs?: number;
  readonly replay?: string;
  readonly output: "text" | "json";
  readonly failOn: "error" | "never";
}

const DAY_MS = 86_400_000;
const JOBS_MAX = 256;

function durationOption(flags: string, description: string, byDefault: string): Option {
  const parse = (text: string) => {
    const durationMs = parseSpanMs(text);
    if (durationMs !== undefined && durationMs >= 100 && durationMs <= DAY_MS) return durationMs;
    throw new InvalidArgumentError("It takes a duration from 100ms to 24h, such as 30s or 5m.");
  };
  return new Option(flags, description).argParser(parse).default(parse(byDefault), byDefault);
}

function parseFaults(text: string): FaultType[] {
  const names = text.split(",").map((name) => name.trim());
  const chosen = faultTypes.filter((type) => names.includes(type));
  if (chosen.length < new Set(names).size) throw new InvalidArgumentError(`It takes some of ${faultTypes}.`);
  return chosen;
}

function parseJobs(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= JOBS_MAX) return Number(text);
  throw new InvalidArgumentError(`It takes a whole number from 1 to ${JOBS_MAX}.`);
}

export function withExploreFlags(command: Command): Command {
  command
    .argument("<command...>", "the operator, after --. It must use the cluster that $KUBECONFIG names")
    .option("-f, --filename <path...>", "the set-up, such as CRDs and roles: files, folders, kustomizations or -")
    .requiredOption("--steps <step...>", "each is PATH to apply, delete:PATH, or advance:DURATION to wind the clock")
    .option("--as <namespace/name>", "run as this ServiceAccount (default: a user who may do anything)")
    .addOption(
      new Option("--faults <list>", "the faults to try").argParser(parseFaults).default(faultTypes, faultTypes.join()),
    )
    .option("--ignore <kind.field...>", "do not compare this kind or field, such as Website.status.message")
    .addOption(durationOption("--quiet-after <duration>", "the silence after which the operator counts as done", "2s"))
    .addOption(durationOption("--budget <duration>", "stop after this long", "10m"))
    .option("--jobs <n>", "runs side by side (default: 4 for each processor, up to 16)", parseJobs)
    .addOption(new Option("--replay <fault>", "try only a finding's fault, and show the operator's output"))
    .addOption(new Option("-o, --output <format>", "the report's format").choices(["text", "json"]).default("text"))
    .addOption(
      new Option("--fail-on <level>", "exit with 1 on a finding").choices(["error", "never"]).default("error"),
    );
  return withWorkloadFlags(command, "3")
    .addOption(kubeVersionOption())
    .exitOverride(({ exitCode }) => process.exit(exitCode && COULD_NOT_PLAN));
}
