import type { Command } from "commander";

const nodeActions = [
  ["fail", "Cuts a simulated node's power."],
  ["revive", "Restores a failed node's power."],
  ["add", "Adds a simulated node."],
] as const;

const load = () => import("./commands/sim.ts");

function addSubcommand(parent: Command, name: string, description: string, example: string): Command {
  return parent
    .command(name)
    .description(description)
    .option("--kubeconfig <file>", "its current context names the cluster (default: as for kubectl)")
    .addHelpText("after", `\nExample:\n  wherry sim ${parent.name()} ${name} ${example}`);
}

export function addSimCommands(program: Command): void {
  const clockExample = "  wherry sim clock advance 10m";
  const nodeExample = "  wherry sim node fail node-0";
  const sim = program
    .command("sim")
    .summary("wind the clock of a running simulated cluster, or fail its nodes")
    .description("Acts on a running simulated cluster. Only its administrators may.")
    .addHelpText("after", `\nExamples:\n${clockExample}\n${nodeExample}`);
  const clock = sim
    .command("clock")
    .description("Winds the cluster's clock.")
    .addHelpText("after", `\nExample:\n${clockExample}`);
  addSubcommand(
    clock,
    "advance",
    "Fires every timer on the way, in order. The timers of outside processes do not move.",
    "10m",
  )
    .argument("<duration>", "such as 90s, 10m, 1h30m or 2d")
    .action(async (duration, flags) => (await load()).advanceClock(duration, flags));
  const node = sim
    .command("node")
    .description("Adds, fails and revives nodes.")
    .addHelpText("after", `\nExample:\n${nodeExample}`);
  for (const [action, description] of nodeActions) {
    addSubcommand(node, action, description, action === "add" ? "spare" : "node-0")
      .argument("<name>")
      .action(async (name, flags) => (await load()).changeNode(action, name, flags));
  }
}
