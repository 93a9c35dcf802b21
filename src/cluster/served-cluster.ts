import { createHandler } from "../server/handler.ts";
import { type Listener, listen } from "../server/listener.ts";
import { issueServerCertificate } from "../server/tls/certificates.ts";
import { type Cluster, type ClusterOptions, createCluster } from "./cluster.ts";
import { createIdentity, kubeconfigOf } from "./identity.ts";

export interface ServeOptions extends Omit<ClusterOptions, "identity" | "store"> {
  /** In memory, if absent. */
  readonly dataFolder?: string;
}

export interface ServedCluster extends Cluster {
  readonly url: string;
  readonly kubeconfig: string;
}

const HOST = "127.0.0.1";
const serverNames = [
  HOST,
  "localhost",
  "10.96.0.1",
  "kubernetes",
  "kubernetes.default",
  "kubernetes.default.svc",
  "kubernetes.default.svc.cluster.local",
];

/** A cluster behind a port on loopback. With no port given, the data folder's own, or else a free one. */
export async function serveCluster(options: ServeOptions): Promise<ServedCluster> {
  const { reportError, dataFolder } = options;
  const folder = dataFolder ? await (await import("./data-folder.ts")).openDataFolder(dataFolder) : undefined;
  let listener: Listener | undefined;
  try {
    const identity = folder?.settings?.identity ?? createIdentity();
    listener = await listen({
      host: HOST,
      port: options.port ?? folder?.settings?.port ?? 0,
      serverKeys: issueServerCertificate(identity.authority, serverNames),
      authority: identity.authority.cert,
      reportError,
    });
    const { port, close } = listener;
    if (folder && folder.settings?.port !== port) folder.save({ identity, port });
    const cluster = await createCluster({ ...options, identity, port, store: folder?.store });
    listener.serve(createHandler(cluster, reportError));
    const url = `https://${HOST}:${port}`;
    const stop = async () => {
      await close();
      await cluster.stop();
    };
    return { ...cluster, url, kubeconfig: kubeconfigOf(identity, url), stop };
  } catch (error) {
    await listener?.close();
    await folder?.store.close();
    throw error;
  }
}
