import type { ListenAddress } from "../node/host/listen-address.ts";
import type { Persistence } from "../persistence/data-folder.ts";
import { createClusterKeys, kubeconfigOf } from "../pki/cluster-keys.ts";
import { identityOf } from "../pki/identity.ts";
import type { Listener } from "../server/listener.ts";
import type { EtcdOptions } from "../store/etcd/etcd-store.ts";
import { LOOPBACK, openApiPort } from "./api-port.ts";
import type { AdminOptions } from "./api-routes.ts";
import { serveApi } from "./api-routes.ts";
import type { Cluster, ClusterOptions } from "./cluster.ts";
import { createCluster } from "./cluster.ts";

export interface ServeOptions
  extends Omit<ClusterOptions, "identity" | "store" | "sharing" | "address">,
    Pick<AdminOptions, "dashboardLink"> {
  /** With neither this nor `etcd`, the cluster is kept in memory. */
  readonly dataFolder?: string | undefined;
  readonly etcd?: EtcdOptions | undefined;
  /** An address or a name of this machine. The default is loopback. */
  readonly host?: string | undefined;
  /** The default is the data folder's last port, or else a free one. */
  readonly port?: number | undefined;
}

export interface ServedCluster extends Cluster {
  readonly url: string;
  readonly kubeconfig: string;
  readonly lost: Persistence["lost"];
}

const loopback: ListenAddress = { bound: LOOPBACK, ip: LOOPBACK, names: [LOOPBACK] };
const serviceNames = [
  "kubernetes",
  "kubernetes.default",
  "kubernetes.default.svc",
  "kubernetes.default.svc.cluster.local",
];

async function openPersistence({ etcd, dataFolder, reportError }: ServeOptions): Promise<Persistence | undefined> {
  if (etcd) return (await import("../persistence/etcd.ts")).openEtcd(etcd, dataFolder, reportError);
  return dataFolder ? (await import("../persistence/data-folder.ts")).openDataFolder(dataFolder) : undefined;
}

/** Starts a cluster from its data folder or etcd, and serves it on a port. */
export async function serveCluster(options: ServeOptions): Promise<ServedCluster> {
  const { settings, reportError, host } = options;
  const { bound, ip, names } = host
    ? await (await import("../node/host/listen-address.ts")).resolveListenAddress(host)
    : loopback;
  const persistence = await openPersistence(options);
  let listener: Listener | undefined;
  try {
    const { identity: keys = createClusterKeys(), port: lastPort, isPortTentative } = persistence?.saved ?? {};
    const identity = identityOf(keys);
    const allNames = [...names, settings.serviceRange.apiServerIp, ...serviceNames];
    const listenAt = (port: number) => openApiPort({ identity, reportError, host: bound, port, names: allNames });
    listener = await listenAt(options.port ?? lastPort ?? 0).catch((error) => {
      if (isPortTentative && options.port === undefined) return listenAt(0);
      throw error;
    });
    const { port, close } = listener;
    if (lastPort !== port || isPortTentative) persistence?.save({ identity: keys, port });
    const url = `https://${names[0]}:${port}`;
    const sharing = persistence?.isShared ? (await import("./sharing.ts")).sharingAt(url) : undefined;
    const address = { host: ip, port };
    const cluster = await createCluster({ ...options, identity, address, store: persistence?.store, sharing });
    serveApi(listener, cluster, { keys, dashboardLink: options.dashboardLink });
    const stop = async () => {
      await close();
      await cluster.stop();
    };
    return { ...cluster, url, kubeconfig: kubeconfigOf(keys, url), lost: persistence?.lost, stop };
  } catch (error) {
    await listener?.close();
    await persistence?.store.close();
    throw error;
  }
}
