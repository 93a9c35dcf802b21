import { setTimeout } from "node:timers/promises";
import { LOOPBACK, openApiPort, serveApi } from "../cluster/api-port.ts";
import { kubeconfigOf } from "../pki/cluster-keys.ts";
import { identityOf } from "../pki/identity.ts";
import type { Engine } from "./engine.ts";

export interface Port {
  readonly number: number;
  readonly kubeconfig: string;
  close(): Promise<void>;
}

export async function openPort({ parts, keys, reportError }: Engine, port = 0): Promise<Port> {
  const listener = await openApiPort({ identity: identityOf(keys), reportError, host: LOOPBACK, port });
  serveApi(listener, parts);
  return {
    number: listener.port,
    kubeconfig: kubeconfigOf(keys, `https://${LOOPBACK}:${listener.port}`),
    // The handles go at the end of the event loop's turn, and a test runner that looks sooner would report a leak.
    close: () => listener.close().then(() => setTimeout()),
  };
}
