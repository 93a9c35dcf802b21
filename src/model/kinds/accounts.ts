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
