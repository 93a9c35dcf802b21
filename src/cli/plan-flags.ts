import { type Command, Option } from "commander";
import type { Mode } from "../plan/deployers/deployer.ts";
import { type KubeVersionFlag, kubeVersionOption, nodeCount, verboseOption } from "./cluster-flags.ts";

export interface PlanFlags extends KubeVersionFlag {
  readonly filename?: readonly string[];
  readonly from?: readonly string[];
  readonly fromGit?: string;
  readonly live?: boolean;
  readonly mode?: Mode;
  readonly render?: string;
  readonly config?: string;
  readonly sarif?: string;
  readonly assumeExists?: readonly string[];
  readonly prune?: boolean;
  readonly namespace?: string;
  readonly nodes?: number;
  readonly behaviors?: string;
  readonly release?: string;
  readonly values?: readonly string[];
  readonly verbose?: number;
  readonly output: "text" | "json" | "markdown" | "sarif";
  readonly failOn: "error" | "warning" | "never";
}

/** The exit status when no plan could be made. Status 1 is reserved for a plan that has findings. */
export const COULD_NOT_PLAN = 2;

const choice = (flags: string, description: string, choices: string[]) =>
  new Option(flags, description).choices(choices).default(choices[0]);

/** The flags that shape the simulated cluster and the charts, for a plan and for a drill. */
export function withInputFlags(command: Command): Command {
  return command
    .option("--nodes <n>", "simulated nodes (default: 3)", nodeCount)
    .option("--behaviors <file>", "how simulated containers act, by image or label")
    .option("--release <name>", "a chart's release name")
    .option("--values <file...>", "a chart's values");
}

export function withReportFlags(command: Command): Command {
  return command
    .addOption(choice("-o, --output <format>", "the report's format", ["text", "json", "markdown", "sarif"]))
    .option("--sarif <file>", "also write the findings to this file, as SARIF")
    .option("--config <file>", "the findings to accept (default: .wherry.yaml in the repository)")
    .addOption(choice("--fail-on <level>", "exit with 1 on a finding of this level", ["error", "warning", "never"]))
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : COULD_NOT_PLAN));
}

export function withPlanFlags(command: Command): Command {
  command
    .option("-f, --filename <new...>", "a repository, folders, files, - (stdin), kustomizations or charts")
    .addOption(
      new Option("--from <old...>", "start from these manifests (default: an empty cluster)").conflicts([
        "fromGit",
        "live",
      ]),
    )
    .addOption(new Option("--from-git <ref>", "start from the same paths at a commit").conflicts("live"))
    .addOption(
      new Option("--live", "start from a copy of the current kubeconfig context; only reads").conflicts("nodes"),
    )
    .option("--render <command>", "a command that prints the manifests; it runs at both ends")
    .addOption(
      new Option(
        "--mode <mode>",
        "merge as kubectl apply, server-side apply or helm upgrade (default: by the files)",
      ).choices(["client", "server", "helm"]),
    )
    .option("--assume-exists <kind/name...>", "a Secret or ConfigMap that something else makes")
    .option("--prune", "delete what is no longer in the manifests")
    .option("-n, --namespace <namespace>", "for objects that name none")
    .addOption(kubeVersionOption("with --live the cluster's own, or else as for `up`"));
  return withReportFlags(withInputFlags(command)).addOption(verboseOption());
}
