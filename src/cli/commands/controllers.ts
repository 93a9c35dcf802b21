import { readKubeconfig } from "../../client/kubeconfig.ts";
import { runRemoteComponents } from "../../cluster/remote-components.ts";
import { settingsFromFlags, type WorkloadFlags } from "../cluster-flags.ts";
import { stopSignal } from "../stop-signal.ts";
import { printable, reportError } from "../terminal.ts";

export async function controllers({ kubeconfig, ...flags }: WorkloadFlags & { kubeconfig: string }): Promise<void> {
  const connection = await readKubeconfig(kubeconfig);
  const stop = await runRemoteComponents(connection, await settingsFromFlags(flags), reportError);
  const stopped = stopSignal();
  process.stdout.write(
    printable(`Controllers and simulated nodes are running against ${connection.server}. Ctrl-C stops them.\n`),
  );
  await stopped;
  stop();
}
