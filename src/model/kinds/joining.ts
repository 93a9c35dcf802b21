// The names by which servers and the nodes that join them know each other.
import type { Node } from "../generated/types.ts";

export const NODES_GROUP = "system:nodes";
export const NODE_USER_PREFIX = "system:node:";
export const NODE_SIGNER = "kubernetes.io/kube-apiserver-client-kubelet";

/** Marks a Node that has an agent of its own, and names its runtime: `cri` or `simulated`. */
export const RUNTIME_ANNOTATION = "node.wherry/runtime";
/** The SHA-256 of the certificate with which a node serves logs and `exec`. Only the node itself can set it. */
export const FINGERPRINT_ANNOTATION = "node.wherry/gateway-fingerprint";

/** A ConfigMap with the URL of each server as a value. */
export const serverList = { namespace: "kube-public", name: "wherry-servers" };
export const dnsService = { namespace: "kube-system", name: "kube-dns" };

export const runtimeOf = ({ metadata }: Node) => metadata.annotations?.[RUNTIME_ANNOTATION];
export const fingerprintOf = ({ metadata }: Node) => metadata.annotations?.[FINGERPRINT_ANNOTATION];

export function nodeNameOf(user: { username: string; groups: readonly string[] }): string | undefined {
  const isNode = user.username.startsWith(NODE_USER_PREFIX) && user.groups.includes(NODES_GROUP);
  return isNode ? user.username.slice(NODE_USER_PREFIX.length) : undefined;
}

export const BOOTSTRAP_TOKEN_TYPE = "bootstrap.kubernetes.io/token";

export const bootstrapSecretName = (id: string) => ({ namespace: "kube-system", name: `bootstrap-token-${id}` });

export function parseBootstrapToken(token: string): { id: string; secret: string } | undefined {
  const [, id, secret] = /^([a-z0-9]{6})\.([a-z0-9]{16})$/.exec(token) ?? [];
  return id && secret ? { id, secret } : undefined;
}
