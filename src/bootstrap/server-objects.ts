// The objects in which the API server describes itself. Each start brings them up to date.

import { configMaps, endpointSlices, endpoints } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import { ignoring, isOutOfSpace, StatusError } from "../model/meta/errors.ts";
import type { Draft, KubeObject, ObjectName } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import { familyOf } from "../model/settings/service-range.ts";
import type { Json } from "../model/values/json.ts";
import { FRONT_PROXY_NAME } from "../outbound/outbound.ts";
import type { Identity } from "../pki/identity.ts";

export function ignoringRefusal(error: unknown): void {
  if (!(error instanceof StatusError) || isOutOfSpace(error)) throw error;
}

/**
 * As upstream, the server starts even if the write is refused: by a webhook that is down, or because the advertised
 * address is on loopback, where no endpoint may be.
 */
async function publish<T extends KubeObject>(
  client: Client,
  resource: Resource<T>,
  draft: Draft<T> & { readonly metadata: ObjectName },
): Promise<void> {
  try {
    const created = await client.create(resource, draft).catch(ignoring("AlreadyExists"));
    if (!created) await client.patch(resource, draft.metadata, { type: "merge", body: draft as object as Json });
  } catch (error) {
    ignoringRefusal(error);
  }
}

/** Tells aggregated API servers which certificates are users', and which may name a user in headers. */
export function publishAuthentication(
  client: Client,
  { clientCAs, signer }: Identity,
  isFrontProxy: boolean,
): Promise<void> {
  const metadata = { name: "extension-apiserver-authentication", namespace: "kube-system" };
  const frontProxy = {
    "requestheader-client-ca-file": signer.cert,
    "requestheader-allowed-names": JSON.stringify([FRONT_PROXY_NAME]),
    "requestheader-username-headers": '["X-Remote-User"]',
    "requestheader-group-headers": '["X-Remote-Group"]',
    "requestheader-extra-headers-prefix": '["X-Remote-Extra-"]',
  };
  const data = { ...(clientCAs && { "client-ca-file": clientCAs }), ...(isFrontProxy && frontProxy) };
  return publish(client, configMaps, { metadata, data });
}

/** Gives the Service `kubernetes` its one endpoint. */
export async function publishEndpoints(client: Client, ip: string, port: number): Promise<void> {
  const name = { name: "kubernetes", namespace: "default" };
  const ports = [{ name: "https", port, protocol: "TCP" as const }];
  await Promise.all([
    publish(client, endpoints, {
      metadata: { ...name, labels: { "endpointslice.kubernetes.io/skip-mirror": "true" } },
      subsets: [{ addresses: [{ ip }], ports }],
    }),
    publish(client, endpointSlices, {
      metadata: { ...name, labels: { "kubernetes.io/service-name": name.name } },
      addressType: familyOf(ip),
      endpoints: [{ addresses: [ip], conditions: { ready: true } }],
      ports,
    }),
  ]);
}
