import { rememberingText } from "../values/memoize.ts";

export type User = {
  readonly username: string;
  readonly uid?: string;
  readonly groups: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
};

export const MASTERS = "system:masters";
export const AUTHENTICATED = "system:authenticated";

export function serviceAccountUsername(namespace: string | undefined, name: string): string {
  return `system:serviceaccount:${namespace}:${name}`;
}

export function serviceAccountOf(username: string): { namespace: string; name: string } | undefined {
  const [, namespace, name] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(username) ?? [];
  return namespace && name ? { namespace, name } : undefined;
}

export function serviceAccountGroups(namespace: string): string[] {
  return ["system:serviceaccounts", `system:serviceaccounts:${namespace}`];
}

/** Built-in components go by their short names, such as `deployment-controller`. Anyone else goes by their username. */
export const shortUsername = rememberingText((username) =>
  username === "system:node" ? "kubelet" : username.replace(/^system:serviceaccount:kube-system:/, ""),
);
