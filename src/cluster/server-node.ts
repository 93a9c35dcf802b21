import { serveGateway } from "../join/gateway-server.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { hostNodeName } from "../node/host/registration.ts";
import { findHostIp } from "../node/network/bridge.ts";
import { type RealNode, type RealNodeOptions, runRealNode } from "../node/real-node.ts";
import type { NodeView } from "../node/scoped-view.ts";
import type { Identity } from "../pki/identity.ts";

interface Server {
  readonly identity: Identity;
  readonly ip?: string;
  readonly port?: number;
  readonly sharing?: object | undefined;
}

/** Makes a server's own host a node. It listens for other servers only if there can be some. */
export async function runServersNode(
  options: RealNodeOptions,
  { identity, ip: host = "127.0.0.1", port = 6443, sharing }: Server,
  { client, informers, environment }: NodeView & { readonly environment: Environment },
): Promise<RealNode> {
  return runRealNode(options, {
    client,
    informers,
    environment,
    name: hostNodeName(),
    ip: host.startsWith("127.") ? await findHostIp() : host,
    apiAddress: () => ({ host, port }),
    listsEndpoints: true,
    serveGateway: sharing && ((offer) => serveGateway(offer, identity.authority.cert, environment)),
  });
}
