import { createPrivateKey } from "node:crypto";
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

/** fabric8 tells a key's algorithm by its PEM label, and takes any PKCS #8 key for RSA. */
const asSec1 = (key: string) => createPrivateKey(key).export({ type: "sec1", format: "pem" }).toString();

export interface AccountCredential {
  readonly namespace: string;
  readonly name: string;
  readonly token: string;
}

/** A kubeconfig for a ServiceAccount, or else for the administrator. It is written as JSON, which every client reads as YAML. */
export function kubeconfigOf({ authority, admin }: ClusterKeys, server: string, account?: AccountCredential): string {
  const name = account?.name ?? "wherry-admin";
  const user = account
    ? { token: account.token }
    : { "client-certificate-data": btoa(admin.cert), "client-key-data": btoa(asSec1(admin.key)) };
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "wherry",
    clusters: [{ name: "wherry", cluster: { server, "certificate-authority-data": btoa(authority.cert) } }],
    users: [{ name, user }],
    contexts: [{ name: "wherry", context: { cluster: "wherry", user: name, namespace: account?.namespace } }],
  };
  return `${JSON.stringify(config, null, 2)}\n`;
}
