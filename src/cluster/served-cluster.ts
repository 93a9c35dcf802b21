import type { User } from "../api/request.ts";
import type { ListenAddress } from "../node/host/listen-address.ts";
import type { Persistence } from "../persistence/data-folder.ts";
import { issueServerCertificate } from "../pki/certificates.ts";
import { createIdentity, kubeconfigOf } from "../pki/identity.ts";
import { createHandler } from "../server/handler.ts";
import { type Listener, listen } from "../server/listener.ts";
import type { EtcdOptions } from "../store/etcd/etcd-store.ts";
import { type Cluster, type ClusterOptions, createCluster } from "./cluster.ts";

export interface ServeOptions extends Omit<ClusterOptions, "identity" | "store" | "sharing" | "ip"> {
  /** In memory, if both this and `etcd` are absent. */
  readonly dataFolder?: string;
  readonly etcd?: EtcdOptions;
  /** An address or a name of this machine. Loopback, if absent. */
  readonly host?: string;
}

export interface ServedCluster extends Cluster {
  readonly url: string;
  readonly kubeconfig: string;
  readonly lost: Persistence["lost"];
}

export const BACKUP_PATH = "/wherry/backup";

const LOOPBACK = "127.0.0.1";
const loopback: ListenAddress = { bound: LOOPBACK, ip: LOOPBACK, names: [LOOPBACK] };
const serverNames = [
  LOOPBACK,
  "localhost",
  "10.96.0.1",
  "kubernetes",
  "kubernetes.default",
  "kubernetes.default.svc",
  "kubernetes.default.svc.cluster.local",
];

async function openHome({ etcd, dataFolder }: ServeOptions): Promise<Persistence | undefined> {
  if (etcd) return (await import("../persistence/etcd.ts")).openEtcd(etcd, dataFolder);
  return dataFolder ? (await import("../persistence/data-folder.ts")).openDataFolder(dataFolder) : undefined;
}

/** A cluster behind a port. With none given, the data folder's own, or else a free one. */
export async function serveCluster(options: ServeOptions): Promise<ServedCluster> {
  const { reportError, host } = options;
  const { bound, ip, names } = host
    ? await (await import("../node/host/listen-address.ts")).resolveListenAddress(host)
    : loopback;
  const home = await openHome(options);
  let listener: Listener | undefined;
  try {
    const { identity = createIdentity(), port: lastPort, isPortTentative } = home?.settings ?? {};
    const serverKeys = issueServerCertificate(identity.authority, [...new Set([...names, ...serverNames])]);
    const listenAt = (port: number) =>
      listen({ host: bound, port, serverKeys, authority: identity.authority.cert, reportError });
    listener = await listenAt(options.port ?? lastPort ?? 0).catch((error) => {
      if (isPortTentative && options.port === undefined) return listenAt(0);
      throw error;
    });
    const { port, close } = listener;
    if (lastPort !== port || isPortTentative) home?.save({ identity, port });
    const url = `https://${names[0]}:${port}`;
    const sharing = home?.isShared ? (await import("./sharing.ts")).sharingAt(url) : undefined;
    const cluster = await createCluster({ ...options, identity, ip, port, store: home?.store, sharing });
    const backup = async (user: User) =>
      (await import("../backup/route.ts")).serveBackup(user, cluster.store, identity, port);
    listener.serve(createHandler(cluster, reportError, new Map([[BACKUP_PATH, backup]])));
    const stop = async () => {
      await close();
      await cluster.stop();
    };
    return { ...cluster, url, kubeconfig: kubeconfigOf(identity, url), lost: home?.lost, stop };
  } catch (error) {
    await listener?.close();
    await home?.store.close();
    throw error;
  }
}
