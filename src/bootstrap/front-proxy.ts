import { configMaps } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import { FRONT_PROXY_NAME } from "../outbound/outbound.ts";
import type { Identity } from "../pki/identity.ts";

/** Publishes the ConfigMap that tells aggregated API servers which certificates may name a user in headers. */
export async function publishFrontProxy(client: Client, { clientCAs, signer }: Identity): Promise<void> {
  const metadata = { name: "extension-apiserver-authentication", namespace: "kube-system" };
  const data = {
    "client-ca-file": clientCAs,
    "requestheader-client-ca-file": signer.cert,
    "requestheader-allowed-names": JSON.stringify([FRONT_PROXY_NAME]),
    "requestheader-username-headers": '["X-Remote-User"]',
    "requestheader-group-headers": '["X-Remote-Group"]',
    "requestheader-extra-headers-prefix": '["X-Remote-Extra-"]',
  };
  const body = { apiVersion: "v1", kind: "ConfigMap", metadata, data };
  await client.patch(configMaps, metadata, { type: "apply", body }, { force: true });
}
