// How a node that knows only a hash comes to trust a server.
import { createHash, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:tls";
import { messageOf, UserError } from "../model/meta/errors.ts";

const CONNECT_TIMEOUT_MS = 10_000;

/** Every server's certificate has this name, so a node may reach one by any address, or through a load balancer. */
export const SERVER_NAME = "kubernetes";

/** The hash of a CA's public key, in the form that kubeadm prints. */
export function caHashOf(certificate: string | Buffer): string {
  const key = new X509Certificate(certificate).publicKey.export({ type: "spki", format: "der" });
  return `sha256:${createHash("sha256").update(key).digest("hex")}`;
}

/** Takes the CA from the chain that the server shows. Nothing is sent, since the server is not yet trusted. */
export async function fetchAuthority(server: string, caHash: string): Promise<string> {
  const { hostname: host, port } = new URL(server);
  const socket = connect({ host, port: Number(port || 443), servername: SERVER_NAME, rejectUnauthorized: false });
  try {
    await once(socket, "secureConnect", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) }).catch((cause) => {
      throw new UserError(`cannot reach ${server}: ${cause.name === "AbortError" ? "no answer" : messageOf(cause)}`, {
        cause,
      });
    });
    const issuer = socket.getPeerCertificate(true).issuerCertificate?.raw;
    if (issuer && caHashOf(issuer) === caHash) return new X509Certificate(issuer).toString();
    throw new UserError(`the CA of ${server} does not match --ca-hash, so the token was not sent to it`);
  } finally {
    socket.destroy();
  }
}
