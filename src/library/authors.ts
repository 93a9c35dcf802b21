import type { Author } from "../store/cache.ts";

/** The user behind the methods of `Cluster`. */
export const TEST_USER = "test";

/** Built-in components go by their short names, such as `deployment-controller`. Anyone else goes by their username. */
export function authorOf({ user: { username } }: Author): string {
  return username === "system:node" ? "kubelet" : username.replace(/^system:serviceaccount:kube-system:/, "");
}
