import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { nodes } from "../../model/generated/resources.ts";
import type { ClusterFlags } from "../cluster-flags.ts";
import { launch } from "../launch.ts";
import { stopSignal } from "../stop-signal.ts";
import { printable, shellQuoted } from "../terminal.ts";

function defaultDataFolder(): string {
  const { XDG_DATA_HOME, LOCALAPPDATA } = process.env;
  if (XDG_DATA_HOME) return join(XDG_DATA_HOME, "wherry");
  if (process.platform === "win32" && LOCALAPPDATA) return join(LOCALAPPDATA, "wherry");
  return join(homedir(), process.platform === "darwin" ? "Library/Application Support" : ".local/share", "wherry");
}

export async function up(flags: ClusterFlags): Promise<void> {
  const dataDir = flags.memory ? undefined : resolve(flags.dataDir ?? defaultDataFolder());
  const kubeconfig = flags.kubeconfig ?? (dataDir && join(dataDir, "kubeconfig"));
  const { cluster, kubeconfigPath, applyFiles, stop } = await launch({ ...flags, dataDir, kubeconfig });
  const stopped = stopSignal();
  const print = (line: string) => process.stdout.write(`${line}\n`);
  try {
    const count = cluster.informers.size(nodes);
    print(`Wherry is up at ${cluster.url} with ${count} simulated ${count === 1 ? "node" : "nodes"}. Ctrl-C stops it.`);
    print(printable(`Its state is kept in ${dataDir ?? "memory"}. To use it from another terminal:\n`));
    print(printable(`export KUBECONFIG=${shellQuoted(kubeconfigPath)}\n`));
    const { objects } = await applyFiles(print);
    const hide =
      objects.length > 0 && (await import("../workload-tree/display.ts")).showWorkloads(cluster.informers, objects);
    await stopped;
    if (hide) hide();
  } finally {
    await stop();
  }
}
