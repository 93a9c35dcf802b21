import type { Command } from "commander";
import { evictionOption, runtimeOption, sysctlsOption, withHostFlags } from "./host-flags.ts";
import { withStoreFlags } from "./store-flags.ts";

export function withRunningClusterFlags(command: Command): Command {
  return command
    .option("--kubeconfig <file>", "the cluster's kubeconfig (default: $KUBECONFIG, or the data folder's)")
    .option("--data-dir <dir>", "use the kubeconfig in this data folder");
}

/** Adds the commands `backup`, `restore`, `token create` and `join`. */
export function addMachineCommands(program: Command): void {
  withRunningClusterFlags(program.command("backup"))
    .summary("copy a running cluster to a file")
    .description("Writes every object of a running cluster as it was at one revision, with the cluster's keys.")
    .argument("<file>")
    .addHelpText("after", "\nExample:\n  wherry backup cluster.backup")
    .action(async (file, flags) => (await import("./commands/backup.ts")).backup(file, flags));

  withStoreFlags(program.command("restore"))
    .summary("load a backup into an empty store")
    .description("Loads a backup into an empty data folder or etcd, on which `wherry up` then starts the cluster.")
    .argument("<file>")
    .option("--data-dir <dir>", "the data folder to fill")
    .addHelpText("after", "\nExample:\n  wherry restore cluster.backup --store etcd --etcd-endpoints 127.0.0.1:2379")
    .action(async (file, flags) => (await import("./commands/restore.ts")).restore(file, flags));

  const tokenExample = "\nExample:\n  wherry token create --ttl 1h";
  const token = program
    .command("token")
    .summary("invite nodes to a running cluster")
    .addHelpText("after", tokenExample);
  withRunningClusterFlags(token.command("create"))
    .description("Prints a `wherry join` line, with a token that expires.")
    .option("--ttl <duration>", "how long the token is good for", "24h")
    .addHelpText("after", tokenExample)
    .action(async (flags) => (await import("./commands/token.ts")).createToken(flags));

  withHostFlags(program.command("join"))
    .summary("run a node of a cluster that is served elsewhere")
    .description("Runs a node until Ctrl-C. Once it has joined, it starts again without a token.")
    .argument("<url>", "any of the cluster's servers")
    .option("--token <token>", "from `wherry token create`")
    .option("--ca-hash <hash>", "from `wherry token create`")
    .addOption(runtimeOption())
    .addOption(evictionOption())
    .addOption(sysctlsOption())
    .option("--node-name <name>", "the Node's name (default: as before, or the host's)")
    .option("--data-dir <dir>", "keep the node's certificate and its pods' volumes in this folder")
    .addHelpText("after", "\nExample:\n  wherry join https://192.0.2.1:6443 --token TOKEN --ca-hash HASH --runtime cri")
    .action(async (url, flags) => (await import("./commands/join.ts")).join(url, flags));
}
