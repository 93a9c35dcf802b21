import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { UserError } from "../../model/errors.ts";
import { nodes } from "../../model/generated/resources.ts";
import type { ClusterFlags } from "../cluster-flags.ts";
import type { HostFlags } from "../host-flags.ts";
import { launch } from "../launch.ts";
import { stopSignal } from "../stop-signal.ts";
import { printable, shellQuoted } from "../terminal.ts";

function defaultDataFolder(): string {
  const { XDG_DATA_HOME, LOCALAPPDATA } = process.env;
  if (XDG_DATA_HOME) return join(XDG_DATA_HOME, "wherry");
  if (process.platform === "win32" && LOCALAPPDATA) return join(LOCALAPPDATA, "wherry");
  return join(homedir(), process.platform === "darwin" ? "Library/Application Support" : ".local/share", "wherry");
}

type UpFlags = ClusterFlags & HostFlags & { readonly runtime: "simulated" | "cri" };

async function realNodeOf(flags: UpFlags, dataDir: string | undefined) {
  if (!dataDir)
    throw new UserError("--runtime cri needs a data folder, since containers outlive Wherry: leave out --memory");
  await (await import("./doctor.ts")).requireFitHost(flags);
  const { criSocket, cniConfDir } = flags;
  return { realNode: { criSocket, cniConfDir, folder: join(dataDir, "node") }, nodes: flags.nodes ?? 0 };
}

export async function up(flags: UpFlags): Promise<void> {
  const dataDir = flags.memory ? undefined : resolve(flags.dataDir ?? defaultDataFolder());
  const kubeconfig = flags.kubeconfig ?? (dataDir && join(dataDir, "kubeconfig"));
  const real = flags.runtime === "cri" ? await realNodeOf(flags, dataDir) : undefined;
  const { cluster, kubeconfigPath, applyFiles, stop } = await launch({ ...flags, ...real, dataDir, kubeconfig });
  const stopped = stopSignal();
  const print = (line: string) => process.stdout.write(`${line}\n`);
  try {
    const count = cluster.informers.size(nodes);
    const simulated = `${count} simulated ${count === 1 ? "node" : "nodes"}`;
    print(`Wherry is up at ${cluster.url} with ${real ? "this host as a node" : simulated}. Ctrl-C stops it.`);
    if (real)
      print("Its containers then keep running, until the next start adopts them or `wherry reset` removes them.");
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
