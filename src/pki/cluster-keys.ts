import type { KeyPair } from "./certificates.ts";
import { createAuthority, createSigningKey, issueClientCertificate } from "./certificates.ts";

/** The keys that Wherry makes for a cluster, in the form in which a data folder, etcd and a backup store them. */
export interface ClusterKeys {
  readonly authority: KeyPair;
  readonly admin: KeyPair;
  /** The private key that signs service-account tokens. */
  readonly signingKey: string;
}

export function createClusterKeys(): ClusterKeys {
  const authority = createAuthority();
  const admin = issueClientCertificate(authority, { commonName: "wherry-admin", organization: "system:masters" });
  return { authority, admin, signingKey: createSigningKey() };
}

/** The administrator's kubeconfig. It is written as JSON, which every client reads as YAML. */
export function kubeconfigOf({ authority, admin }: ClusterKeys, server: string): string {
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "wherry",
    clusters: [{ name: "wherry", cluster: { server, "certificate-authority-data": btoa(authority.cert) } }],
    users: [
      {
        name: "wherry-admin",
        user: { "client-certificate-data": btoa(admin.cert), "client-key-data": btoa(admin.key) },
      },
    ],
    contexts: [{ name: "wherry", context: { cluster: "wherry", user: "wherry-admin" } }],
  };
  return `${JSON.stringify(config, null, 2)}\n`;
}
