import { setTimeout } from "node:timers/promises";
import { serviceAccounts } from "../model/generated/resources.ts";
import type { TokenRequest } from "../model/generated/types.ts";
import type { Client } from "../model/interfaces/client.ts";
import { UserError } from "../model/meta/errors.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import type { AccountCredential, ClusterKeys } from "../pki/cluster-keys.ts";
import { identityOf } from "../pki/identity.ts";
import { LOOPBACK, openApiPort } from "./api-port.ts";
import { serveApi } from "./api-routes.ts";
import type { Cluster } from "./cluster.ts";

/** No test runs for this long in real time, which is what tokens keep. */
const TOKEN_SECONDS = 30 * 86_400;

export interface OpenPort {
  readonly number: number;
  readonly url: string;
  close(): Promise<void>;
}

interface PortOptions {
  readonly cluster: Cluster;
  readonly keys: ClusterKeys;
  readonly reportError: ReportError;
}

/** Serves a cluster that is running already. */
export async function openPort({ cluster, keys, reportError }: PortOptions, port = 0): Promise<OpenPort> {
  const listener = await openApiPort({ identity: identityOf(keys), reportError, host: LOOPBACK, port });
  serveApi(listener, cluster);
  return {
    number: listener.port,
    url: `https://${LOOPBACK}:${listener.port}`,
    // Node releases the socket at the end of the event loop's turn. A test runner that looks sooner reports a leak.
    close: () => listener.close().then(() => setTimeout()),
  };
}

/** Requests a token for the ServiceAccount that is written `NAMESPACE/NAME` or `NAME`. */
export async function accountCredentialOf(client: Client, account: string): Promise<AccountCredential> {
  const [, namespace = "default", name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(account) ?? [];
  if (!name)
    throw new UserError("a ServiceAccount is named as NAMESPACE/NAME, or by its name in the namespace default");
  const target = { namespace, name, subresource: "token" };
  const body = { spec: { expirationSeconds: TOKEN_SECONDS } };
  const { status } = await client.subresource<TokenRequest>("create", serviceAccounts, target, body);
  return { namespace, name, token: status.token };
}
