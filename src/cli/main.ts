import { Command, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { OLDEST_KNOWN_MINOR } from "../model/release/early-versions.ts";
import { describeFailure, printable, shellQuoted } from "../wire/terminal-text.ts";
import { kubeVersionOption, withClusterFlags, withWorkloadFlags } from "./cluster-flags.ts";
import { addDrillCommands } from "./drill-commands.ts";
import { withExploreFlags } from "./explore-flags.ts";
import { criSocketOption, evictionOption, runtimeOption, withHostFlags, withRangeFlags } from "./host-flags.ts";
import { addMachineCommands, withRunningClusterFlags } from "./machine-commands.ts";
import { withPlanFlags } from "./plan-flags.ts";
import { addSimCommands } from "./sim-commands.ts";
import { parseListenAddress, withStoreFlags } from "./store-flags.ts";
import { printError } from "./terminal.ts";

// Each command loads its code when it runs, so that `--help` and `--version` load no server.
const program = new Command("wherry")
  .description("Kubernetes' workload system, in one npm package")
  .version(manifest.version)
  .configureOutput({ outputError: (text, write) => write(printable(text)) })
  .addHelpText("after", "\nExample:\n  wherry up -f k8s/")
  .enablePositionalOptions();

function refuseBarePath(command: Command): void {
  const [path] = command.args;
  if (path !== undefined) command.error(`error: to apply a file or a folder, write: wherry up -f ${shellQuoted(path)}`);
}

withStoreFlags(withHostFlags(withClusterFlags(program.command("up"))))
  .addOption(runtimeOption())
  .addOption(evictionOption())
  .option("--listen <address>", "serve the API on this address, or HOST:PORT (default: 127.0.0.1)", parseListenAddress)
  .option("--no-dashboard", "serve no dashboard")
  .summary("run a cluster in the foreground")
  .description("Runs a cluster until Ctrl-C. Its state is kept in your data folder and is there at the next start.")
  .addHelpText("after", "\nExample:\n  wherry up -f k8s/ --nodes 5")
  .allowExcessArguments()
  .hook("preAction", refuseBarePath)
  .action(async (flags) => (await import("./commands/up.ts")).up(flags));

withClusterFlags(program.command("run"))
  .summary("run a command against a throw-away cluster")
  .description("Starts a cluster in memory, runs the command with KUBECONFIG set, and exits with its status.")
  .argument("<command...>")
  .passThroughOptions()
  .addHelpText("after", "\nExample:\n  wherry run -f k8s/ -- kubectl rollout status deployment/web")
  .action(async (command, flags) => (await import("./commands/run.ts")).run(command, flags));

withWorkloadFlags(program.command("envtest"), "0; nodes bring every controller and the add-ons")
  .addOption(kubeVersionOption())
  .summary("stand in for the etcd and kube-apiserver of Go and Java tests")
  .description("Prints the path of a folder for KUBEBUILDER_ASSETS, or runs the command with that folder in use.")
  .argument("[command...]")
  .passThroughOptions()
  .addHelpText("after", "\nExample:\n  wherry envtest -- go test ./...")
  .action(async (command, flags) => (await import("./commands/envtest.ts")).envtest(command, flags));

withRunningClusterFlags(program.command("why"))
  .summary("say which writes led to an object, and what it waits for")
  .description("Prints the chain from a person's write to an object of a running cluster, and what it waits for now.")
  .argument("<type/name...>", "an object, as kubectl names it")
  .option("-n, --namespace <namespace>", "the object's namespace (default: the kubeconfig's)")
  .addOption(new Option("-o, --output <format>", "the answer's form").choices(["text", "json"]).default("text"))
  .addHelpText("after", "\nExample:\n  wherry why pod/web-0")
  .action(async (words, flags) => (await import("./commands/why.ts")).why(words, flags));

program
  .command("dashboard")
  .summary("print the link to a running cluster's dashboard")
  .description("Prints the dashboard's link. Whoever has it acts as the administrator, so only administrators get it.")
  .option("--kubeconfig <file>", "its current context names the cluster (default: as for kubectl)")
  .addHelpText("after", "\nExample:\n  wherry dashboard")
  .action(async (flags) => (await import("./commands/dashboard.ts")).dashboard(flags));

addSimCommands(program);
withPlanFlags(program.command("plan"))
  .summary("say what a change will do to running workloads")
  .description("Applies manifests to a copy of a cluster on virtual time, and reports what its controllers do.")
  .addHelpText("after", "\nExample:\n  wherry plan -f . --from-git origin/main")
  .action(async (flags) => (await import("./commands/plan.ts")).plan(flags));

addDrillCommands(program);

withExploreFlags(program.command("explore"))
  .summary("find an operator's crash and stale-cache bugs")
  .description(
    "Runs an operator through the same steps many times, each with one fault, and reports what ends otherwise.",
  )
  .addHelpText("after", "\nExit status: 1 if there is a finding, 2 if the operator could not be explored.")
  .addHelpText("after", "\nExample:\n  wherry explore -f config/crd --steps create.yaml scale.yaml -- ./bin/manager")
  .action(async (command, flags) => (await import("./commands/explore.ts")).explore(command, flags));

program
  .command("migrate")
  .summary("move manifests and charts to current APIs")
  .description("Moves manifests from removed API versions to current ones, keeping comments and layout. Prints a diff.")
  .argument("<path...>", "files and folders, or - to filter stdin to stdout")
  .addOption(kubeVersionOption(undefined, OLDEST_KNOWN_MINOR))
  .option("--write", "replace the files")
  .addOption(new Option("--check", "change nothing, and exit with 1 if there is work").conflicts("write"))
  .addOption(
    new Option("--defaults <which>", "the old defaults to write out").choices(["safe", "all", "none"]).default("safe"),
  )
  .option("--live", "take selectors from the kubeconfig's cluster")
  .addOption(
    new Option("-o, --output <format>", "the report's form").choices(["text", "json", "sarif"]).default("text"),
  )
  .addHelpText("after", "\nExit status: 1 if something needs a person, 2 if a file could not be read.")
  .addHelpText("after", "\nExample:\n  wherry migrate k8s/ charts/ --write")
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .action(async (paths, flags) => (await import("./commands/migrate.ts")).migrate(paths, flags));

withWorkloadFlags(program.command("controllers"))
  .summary("run the controllers against another API server")
  .description(
    "Runs Wherry's controllers, scheduler and simulated nodes against an API server, once they hold upstream's Leases.",
  )
  .requiredOption("--kubeconfig <file>", "its current context names the server")
  .addHelpText("after", "\nExample:\n  wherry controllers --kubeconfig envtest.kubeconfig")
  .action(async (flags) => (await import("./commands/controllers.ts")).controllers(flags));

addMachineCommands(program);

withRangeFlags(withHostFlags(program.command("doctor")))
  .summary("check that this host can run real containers")
  .description("Tries what `up --runtime cri` will do, and says how to mend each fault. Changes nothing.")
  .addHelpText("after", "\nExample:\n  sudo wherry doctor")
  .action(async (flags) => (await import("./commands/doctor.ts")).doctor(flags));

withHostFlags(program.command("reset"))
  .summary("remove Wherry's containers, bridge and rules from this host")
  .description(
    "Removes the containers, bridge and rules that `up --runtime cri` made. Objects, images and claims stay.",
  )
  .addHelpText("after", "\nExample:\n  sudo wherry reset")
  .action(async (flags) => (await import("./commands/reset.ts")).reset(flags));

const imageExample = "\nExample:\n  sudo wherry image load app.tar";
program
  .command("image")
  .addHelpText("after", imageExample)
  .summary("manage the images of real containers")
  .command("load")
  .description("Imports an image archive, such as `docker save` writes, into containerd.")
  .argument("<file>")
  .addOption(criSocketOption())
  .addHelpText("after", imageExample)
  .action(async (file, flags) => (await import("./commands/image.ts")).loadImage(file, flags));

// Errors on a closed pipe, as in `wherry up | head -1`, are ignored so that the cluster keeps running.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

program.parseAsync().catch((error) => {
  printError(describeFailure(error));
  process.exit(1);
});
