import { X509Certificate } from "node:crypto";
import { certificateSigningRequests } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import { type Clock, sleep } from "../model/interfaces/clock.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { NODE_SIGNER, NODE_USER_PREFIX, NODES_GROUP } from "../model/kinds/joining.ts";
import { UserError } from "../model/meta/errors.ts";
import type { KeyPair } from "../pki/certificates.ts";
import { createSigningRequest } from "../pki/requests.ts";

const POLL_MS = 200;
/** The wait for a certificate is long enough for the servers to elect a leader. */
const SIGNING_WAIT_MS = 60_000;
const RENEWAL_RETRY_MS = 10_000;
const SHARE_OF_LIFE_USED = 0.7;

export const expiryOf = ({ cert }: KeyPair) => Date.parse(new X509Certificate(cert).validTo);

/** Gets a client certificate through a CertificateSigningRequest. The private key never leaves this process. */
export async function requestCertificate(
  client: Client,
  nodeName: string,
  clock: Clock,
  signal: AbortSignal,
): Promise<KeyPair> {
  const { key, request } = createSigningRequest({ commonName: NODE_USER_PREFIX + nodeName, organization: NODES_GROUP });
  const { metadata } = await client.create(certificateSigningRequests, {
    metadata: { generateName: "csr-" },
    spec: { request: btoa(request), signerName: NODE_SIGNER, usages: ["digital signature", "client auth"] },
  });
  for (
    const deadlineMs = clock.now() + SIGNING_WAIT_MS;
    clock.now() < deadlineMs;
    await sleep(clock, POLL_MS, signal)
  ) {
    signal.throwIfAborted();
    const { certificate, conditions } = (await client.get(certificateSigningRequests, metadata)).status;
    if (certificate) return { key, cert: atob(certificate) };
    const refusal = conditions?.find(({ type }) => type !== "Approved");
    const advice = refusal?.reason === "NodeExists" ? ": delete that Node, or choose another --node-name" : "";
    if (refusal)
      throw new UserError(`the cluster refused this node a certificate, because ${refusal.message}${advice}`);
  }
  throw new UserError(`the request for this node's certificate, ${metadata.name}, was not approved in time`);
}

/** Replaces the certificate and its key well before each expires, until the environment's signal aborts. */
export async function keepRenewed(
  client: Client,
  nodeName: string,
  first: KeyPair,
  { clock, signal, reportError }: Environment,
  onRenewed: (keys: KeyPair) => void,
): Promise<void> {
  for (let keys = first; ; await sleep(clock, RENEWAL_RETRY_MS, signal)) {
    const fromMs = Date.parse(new X509Certificate(keys.cert).validFrom);
    await sleep(clock, fromMs + (expiryOf(keys) - fromMs) * SHARE_OF_LIFE_USED - clock.now(), signal);
    if (signal.aborted) return;
    try {
      const renewed = await requestCertificate(client, nodeName, clock, signal);
      onRenewed(renewed);
      keys = renewed;
    } catch (error) {
      if (!signal.aborted) reportError("renewing this node's certificate", error);
    }
  }
}
