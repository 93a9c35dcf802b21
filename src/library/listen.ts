import { setTimeout } from "node:timers/promises";
import { LOOPBACK, openApiPort } from "../cluster/api-port.ts";
import { serveApi } from "../cluster/api-routes.ts";
import { kubeconfigOf } from "../pki/cluster-keys.ts";
import { identityOf } from "../pki/identity.ts";
import type { Harness } from "./harness.ts";

export interface OpenPort {
  readonly number: number;
  readonly kubeconfig: string;
  close(): Promise<void>;
}

export async function openPort({ cluster, keys, reportError }: Harness, port = 0): Promise<OpenPort> {
  const listener = await openApiPort({ identity: identityOf(keys), reportError, host: LOOPBACK, port });
  serveApi(listener, cluster);
  return {
    number: listener.port,
    kubeconfig: kubeconfigOf(keys, `https://${LOOPBACK}:${listener.port}`),
    // Node releases the socket at the end of the event loop's turn. A test runner that looks sooner reports a leak.
    close: () => listener.close().then(() => setTimeout()),
  };
}
