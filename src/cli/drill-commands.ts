import { type Command, Option } from "commander";
import { kubeVersionOption } from "./cluster-flags.ts";
import { COULD_NOT_PLAN, withInputFlags, withReportFlags } from "./plan-flags.ts";

const drills = [
  ["drain", "drain each node in turn, as a managed upgrade does with one surge node"],
  ["zone", "lose each zone in turn"],
] as const;

export function addDrillCommands(program: Command): void {
  const drill = program
    .command("drill")
    .summary("rehearse a node upgrade or the loss of a zone")
    .description("Does harm to a copy of a cluster on virtual time, and reports each workload's lowest availability.")
    .addHelpText("after", "\nExample:\n  wherry drill drain -f k8s/")
    .exitOverride(({ exitCode }) => process.exit(exitCode && COULD_NOT_PLAN));
  for (const [name, description] of drills) {
    const command = drill
      .command(name)
      .description(description)
      .option("-f, --filename <path...>", "a repository, folders, files, - (stdin), kustomizations or charts")
      .addOption(
        new Option("--live", "copy the current kubeconfig context; only reads").conflicts([
          "filename",
          "render",
          "nodes",
        ]),
      )
      .option("--render <command>", "a command that prints the manifests")
      .option("-n, --namespace <namespace>", "for objects that name none; with --live, the only one to drill")
      .addOption(kubeVersionOption("with --live the cluster's own, or else as for `up`"));
    withReportFlags(withInputFlags(command))
      .addHelpText("after", `\nExample:\n  wherry drill ${name} --live`)
      .action(async (flags) => (await import("./commands/drill.ts")).drill(name, flags));
  }
}
