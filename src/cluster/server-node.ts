import { serveGateway } from "../join/gateway-server.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { hostNodeName } from "../node/host/registration.ts";
import { findHostIp } from "../node/network/bridge.ts";
import { type RealNode, type RealNodeOptions, runRealNode } from "../node/real-node.ts";
import type { NodeView } from "../node/scoped-view.ts";
import type { KeyPair } from "../pki/certificates.ts";

interface Server {
  readonly signer: KeyPair;
  readonly address: { readonly host: string; readonly port: number };
  readonly isShared: boolean;
}

/** Makes a server's own host a node. It listens for other servers only if there can be some. */
export async function runServerNode(
  options: RealNodeOptions,
  { signer, address, isShared }: Server,
  { client, informers, environment }: NodeView & { readonly environment: Environment },
): Promise<RealNode> {
  return runRealNode(options, {
    client,
    informers,
    environment,
    name: hostNodeName(),
    ip: address.host.startsWith("127.") ? await findHostIp() : address.host,
    apiAddress: () => address,
    listsEndpoints: true,
    serveGateway: isShared ? (offer) => serveGateway(offer, signer.cert, environment) : undefined,
  });
}
