import { join, resolve } from "node:path";
import type { Dashboard } from "../../dashboard/listener.ts";
import { nodes } from "../../model/generated/resources.ts";
import { UserError } from "../../model/meta/errors.ts";
import { isSimulatedNode } from "../../model/simulation/annotations.ts";
import { printable, shellQuoted } from "../../wire/terminal-text.ts";
import type { ClusterFlags } from "../cluster-flags.ts";
import type { EvictionFlags } from "../host-flags.ts";
import { type HostFlags, rangesOf } from "../host-flags.ts";
import { launch } from "../launch.ts";
import { stopSignal } from "../stop-signal.ts";
import { defaultDataFolder, etcdOptionsOf, type StoreFlags } from "../store-flags.ts";
import { printError, reportError } from "../terminal.ts";

interface UpFlags extends ClusterFlags, HostFlags, EvictionFlags, StoreFlags {
  readonly dashboard: boolean;
  readonly runtime: "simulated" | "cri";
  readonly listen?: { readonly host: string; readonly port: number | undefined };
}

async function realNodeOf(flags: UpFlags, dataDir: string | undefined) {
  if (!dataDir)
    throw new UserError("--runtime cri needs a data folder, since containers outlive Wherry: leave out --memory");
  await (await import("./doctor.ts")).requireContainerHost(flags, rangesOf(flags));
  const { criSocket, cniConfDir, evictionHard, allowedUnsafeSysctls } = flags;
  const realNode = { criSocket, cniConfDir, evictionHard, allowedUnsafeSysctls, folder: join(dataDir, "node") };
  return { realNode, nodes: flags.nodes ?? 0 };
}

/** Runs the cluster until the user stops it, or its store is lost. */
async function serve(flags: UpFlags) {
  const { host, port = flags.port } = flags.listen ?? {};
  if (port !== (flags.port ?? port)) throw new UserError("--listen and --port name different ports");
  const etcd = await etcdOptionsOf(flags);
  const dataDir = flags.memory ? undefined : resolve(flags.dataDir ?? defaultDataFolder());
  const kubeconfig = flags.kubeconfig ?? (dataDir && join(dataDir, "kubeconfig"));
  const real = flags.runtime === "cri" ? await realNodeOf(flags, dataDir) : undefined;
  let dashboard: Promise<Dashboard> | undefined;
  const dashboardLink = async () => (await dashboard)?.link;
  const { cluster, kubeconfigPath, applyFiles, stop } = await launch({
    ...flags,
    ...real,
    etcd,
    host,
    port,
    dataDir,
    kubeconfig,
    dashboardLink,
  });
  const stopped = stopSignal();
  const print = (line: string) => process.stdout.write(`${line}\n`);
  try {
    if (flags.dashboard)
      dashboard = import("../../dashboard/listener.ts").then(({ serveDashboard }) =>
        serveDashboard(cluster, reportError),
      );
    const link = await dashboardLink();
    const { items } = await cluster.client.list(nodes);
    const count = `${items.length} ${items.every(isSimulatedNode) ? "simulated " : ""}${items.length === 1 ? "node" : "nodes"}`;
    print(`Wherry is up at ${cluster.url} with ${real ? "this host as a node" : count}. Ctrl-C stops it.`);
    if (items.length === 0 && flags.nodes === undefined && !real)
      print("`wherry token create` invites real nodes, and --nodes adds simulated ones.");
    if (real)
      print("Its containers then keep running, until the next start adopts them or `wherry reset` removes them.");
    print(
      printable(`Its state is kept in ${etcd ? "etcd" : (dataDir ?? "memory")}. To use it from another terminal:\n`),
    );
    print(printable(`export KUBECONFIG=${shellQuoted(kubeconfigPath)}\n`));
    // The link is an administrator's credential, and output that is no terminal ends up in logs.
    if (link)
      print(process.stdout.isTTY ? `Dashboard: ${link}\n` : "`wherry dashboard` then prints the dashboard's link.\n");
    const { objects } = await applyFiles(print);
    const hide =
      objects.length > 0 &&
      (await import("../workload-tree/display.ts")).showWorkloads(cluster.informers, objects, cluster.clock);
    const loss = await Promise.race([stopped, cluster.lost ?? stopped]);
    if (hide) hide();
    return loss;
  } finally {
    await (await dashboard?.catch(() => undefined))?.close();
    await stop();
  }
}

export async function up(flags: UpFlags): Promise<void> {
  let loss = await serve(flags);
  while (loss === "compacted") {
    printError("etcd has forgotten changes that this server missed, so it starts again");
    loss = await serve({ ...flags, filename: undefined });
  }
  if (loss) throw new UserError("etcd no longer holds the cluster that this server was serving");
}
