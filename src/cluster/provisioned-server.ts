import type { Identity } from "../pki/identity.ts";
import { openApiPort } from "./api-port.ts";
import type { ApiAddress, ClusterOptions } from "./cluster.ts";

export interface ProvisionedServerOptions
  extends Pick<ClusterOptions, "settings" | "reportError" | "records" | "store"> {
  readonly identity: Identity;
  readonly address: ApiAddress;
}

/** Serves a cluster whose keys, port and store the caller has chosen, for as long as the process lives. */
export async function serveProvisioned(options: ProvisionedServerOptions): Promise<void> {
  // The port is opened before the server's code is loaded, so that a client which polls waits there and not in a sleep.
  const listener = await openApiPort({ ...options, ...options.address });
  const [{ createCluster }, { serveApi }] = await Promise.all([import("./cluster.ts"), import("./api-routes.ts")]);
  serveApi(listener, await createCluster(options));
}
