import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { HttpTransport } from "../client/http-transport.ts";
import type { KubeContext } from "../client/kubeconfig.ts";
import { readKubeconfig } from "../client/kubeconfig.ts";
import { StatusError, UserError } from "../model/meta/errors.ts";
import { realClock } from "../time/real-clock.ts";
import { defaultDataFolder } from "./store-flags.ts";

export interface RunningClusterFlags {
  readonly kubeconfig?: string;
  readonly dataDir?: string;
}

/** Finds the kubeconfig to use. Returns undefined if the files that $KUBECONFIG lists are to be merged. */
function kubeconfigPathOf({ kubeconfig, dataDir }: RunningClusterFlags): string | undefined {
  const listed = kubeconfig || dataDir ? [] : (process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? []);
  if (listed.some(existsSync)) return undefined;
  const path = kubeconfig ?? listed[0] ?? join(dataDir ?? defaultDataFolder(), "kubeconfig");
  if (existsSync(path)) return path;
  throw new UserError(`there is no kubeconfig at ${path}: start \`wherry up\`, or pass its --data-dir or --kubeconfig`);
}

type Work<T> = (transport: HttpTransport, context: KubeContext) => Promise<T>;

/** Calls `work` with the Wherry that the flags name, or else $KUBECONFIG or the default data folder. */
export async function withRunningCluster<T>(flags: RunningClusterFlags, work: Work<T>): Promise<T> {
  return withWherryAt(await readKubeconfig(kubeconfigPathOf(flags)), work);
}

/** Connects to a running Wherry and calls `work`. It refuses any other cluster that the kubeconfig may name. */
export async function withWherryAt<T>(connection: KubeContext, work: Work<T>): Promise<T> {
  const transport = new HttpTransport(connection, realClock);
  try {
    const { compiler } = await transport.send<{ compiler?: string }>({ method: "GET", path: "/version" });
    if (compiler !== "wherry") throw new UserError(`${connection.server} is not a Wherry cluster`);
    return await work(transport, connection);
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    const advice = error.code === 503 ? "the cluster does not answer; is it running? " : "";
    throw new UserError(advice + error.message, { cause: error });
  } finally {
    transport.close();
  }
}
