import { readKubeconfig } from "../../client/kubeconfig.ts";
import { type Program, runRemoteComponents } from "../../cluster/remote-components.ts";
import { printable } from "../../wire/terminal-text.ts";
import { settingsFromFlags, type WorkloadFlags } from "../cluster-flags.ts";
import { stopSignal } from "../stop-signal.ts";
import { reportError } from "../terminal.ts";

const subjects = { "kube-controller-manager": "The controllers are", "kube-scheduler": "The scheduler is" };

export async function controllers({ kubeconfig, ...flags }: WorkloadFlags & { kubeconfig: string }): Promise<void> {
  const connection = await readKubeconfig(kubeconfig);
  const print = (line: string) => process.stdout.write(printable(`${line}\n`));
  const running = `running against ${connection.server}`;
  const onLeadership = (program: Program, isLeading: boolean) =>
    print(`${subjects[program]} ${isLeading ? running : `waiting for the Lease kube-system/${program}`}.`);
  const settings = await settingsFromFlags(flags);
  const { programs, stop } = await runRemoteComponents({ connection, settings, reportError, onLeadership });
  const stopped = stopSignal();
  if (programs.length === 0) print(`Simulated nodes are ${running}.`);
  print("Ctrl-C stops Wherry.");
  await stopped;
  await stop();
}
