import { createAuthority, createSigningKey, issueClientCertificate, type KeyPair } from "./certificates.ts";

/** The keys that make a cluster itself, from one start to the next. */
export interface Identity {
  readonly authority: KeyPair;
  readonly admin: KeyPair;
  /** Signs service-account tokens. */
  readonly signingKey: string;
}

export function createIdentity(): Identity {
  const authority = createAuthority();
  const admin = issueClientCertificate(authority, { commonName: "wherry-admin", organization: "system:masters" });
  return { authority, admin, signingKey: createSigningKey() };
}

/** JSON is YAML, and every client reads it. */
export function kubeconfigOf({ authority, admin }: Identity, server: string): string {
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
