import type { ReportError } from "../model/telemetry/report-error.ts";
import type { Identity } from "../pki/identity.ts";
import { type Listener, listen } from "../server/listener.ts";

export const LOOPBACK = "127.0.0.1";

export interface ApiPortOptions {
  readonly identity: Identity;
  readonly reportError: ReportError;
  readonly host: string;
  /** 0 means any free port. */
  readonly port: number;
  /** Names and addresses for the serving certificate, beyond those of loopback. */
  readonly names?: readonly string[];
}

/** Opens the API's port. Requests wait there until `serveApi` is called, so the cluster can be told its port first. */
export function openApiPort({ identity, reportError, host, port, names = [] }: ApiPortOptions): Promise<Listener> {
  const serverKeys = identity.serving.keyPairFor([...new Set([...names, LOOPBACK, "localhost"])]);
  return listen({ host, port, serverKeys, clientCAs: identity.clientCAs, reportError });
}
