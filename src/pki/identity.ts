import type { User } from "../model/kinds/accounts.ts";
import type { KeyPair } from "./certificates.ts";
import { issueServerCertificate } from "./certificates.ts";
import type { ClusterKeys } from "./cluster-keys.ts";
import { createClusterKeys } from "./cluster-keys.ts";

/** The keys with which the API proves itself to clients. */
export interface ServingKeys {
  /** The CA bundle with which clients verify the API, in PEM. Pods get it as `ca.crt`. */
  readonly caBundle: string;
  /** `hosts` are the DNS names and IPv4 addresses at which the API is reached. */
  keyPairFor(hosts: readonly string[]): KeyPair;
}

/** A cluster's keys by their use. The parts are independent, as they are in kube-apiserver's flags. */
export interface Identity {
  readonly serving: ServingKeys;
  /** The CAs whose client certificates authenticate users, as one PEM bundle. If it is empty, certificates are not asked for. */
  readonly clientCAs: string;
  /** The private key of service-account tokens, in PEM. */
  readonly tokenKey: string;
  /** The keys or certificates, in PEM, that verify service-account tokens. The default is `tokenKey` alone. */
  readonly trustedTokenKeys?: readonly string[];
  /** Fixed bearer tokens, and whom each stands for. */
  readonly staticTokens?: ReadonlyMap<string, User>;
  /** The CAs, in PEM, that verify a webhook which names none. The default is the CAs that Node trusts. */
  readonly systemCAs?: () => string;
  /** The CA that issues the cluster's own client certificates: those of nodes and of the front proxy. */
  readonly signer: KeyPair;
}

/** Wherry's own keys use one CA for every purpose. */
export function identityOf({ authority, signingKey }: ClusterKeys): Identity {
  return {
    serving: { caBundle: authority.cert, keyPairFor: (hosts) => issueServerCertificate(authority, hosts) },
    clientCAs: authority.cert,
    tokenKey: signingKey,
    signer: authority,
  };
}

/** An identity for a cluster whose keys are neither stored nor put in a kubeconfig. */
export const createIdentity = (): Identity => identityOf(createClusterKeys());
