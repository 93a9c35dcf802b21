import type { Command } from "commander";
import { faultCodes, faultNames } from "../model/simulation/faults.ts";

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
    .addHelpText("after", `\nExample:\n  wherry sim ${parent.name()} ${name} ${example}`.trimEnd());
}

function addFaultCommands(sim: Command, example: string): void {
  const fault = sim
    .command("fault")
    .description("Makes requests and watches fail.")
    .addHelpText("after", `\nExample:\n${example}`);
  addSubcommand(fault, "add", "Injects a fault, and prints its id.", "lost-reply --verb create --kind Secret")
    .argument("[error]", `${[...faultCodes, ...faultNames].join(", ")}; may be left out with --delay`)
    .option("--verb <verb>", "get, list, watch, create, update, patch, delete or deletecollection")
    .option("--kind <kind>", "such as Deployment")
    .option("--api-version <version>", "picks the group, if two have the kind")
    .option("--subresource <name>", "such as status (default: only the object itself)")
    .option("-n, --namespace <namespace>", "only requests in this namespace")
    .option("--name <name>", "only requests for this object")
    .option("--author <user>", "only this user's requests (default: anyone's, also the controllers')")
    .option("--nth <n>", "the first matching request that fails (default: 1)", Number)
    .option("--times <n>", "how many requests fail, or Infinity (default: 1)", Number)
    .option("--delay <duration>", "how long a request waits, such as 200ms")
    .option("--resource-version <revision>", "for stale: the revision at which lists are served")
    .action(async (error, flags) => (await load()).addFault(error, flags));
  addSubcommand(fault, "list", "Prints the faults as JSON, each with its number of hits.", "").action(async (flags) =>
    (await load()).listFaults(flags),
  );
  addSubcommand(fault, "clear", "Clears one fault, or all. Events that were held back then arrive.", "1")
    .argument("[id]")
    .action(async (id, flags) => (await load()).clearFaults(id, flags));
}

export function addSimCommands(program: Command): void {
  const clockExample = "  wherry sim clock advance 10m";
  const nodeExample = "  wherry sim node fail node-0";
  const faultExample = "  wherry sim fault add 409 --verb update --kind Deployment";
  const sim = program
    .command("sim")
    .summary("wind the clock of a running simulated cluster, fail its nodes, or inject faults")
    .description("Acts on a running simulated cluster. Only its administrators may.")
    .addHelpText("after", `\nExamples:\n${clockExample}\n${nodeExample}\n${faultExample}`);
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
  addFaultCommands(sim, faultExample);
}
